"""A measure that predicts listeners' ratings of melodies as they were played."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.checks import (
    check_choice,
    check_non_negative,
    check_whole_number,
    generator,
)
from melsim_core._support.statistics import assign_folds
from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import MelsimError, notify
from melsim_core.melody import Melody

from .base import Measure, distinct_pairs
from .heard_parts import PARTS, Listener, Prepared

# Fitted to three studies by benchmarks/check_heard.py.
WEIGHTS = {
    "tune": 0.411,
    "patterns": 0.179,
    "register": 0.124,
    "pace": 0.05,
    "spread": 0.032,
    "length": 0.043,
    "scale": 0.082,
    "intervals": 0.054,
    "rhythm": 0.025,
}

_PRIOR_PAIRS = 20  # how many rated pairs the starting weights are worth, in a fit


class Heard(Measure):
    """How different two melodies sound to listeners who rate them, as they were played.

    It is a weighted sum of nine differences. The largest weight is on `NoisyCopy`, without its
    toll. The others are on the extra bits for one melody once the other is learnt, register, pace,
    spread of pitch, length, and how often each pitch class, size of interval and ratio of note
    values occurs. So key and tempo count, unlike in `NoisyCopy`. Pace is in seconds if both
    melodies have a tempo or were performed, and otherwise in crotchets.

    It is symmetric, 0 for a melody and itself, and at most about 1. It ignores a delay, and needs
    three notes. The measure is melsim's own.

    Parameters
    ----------
    weights : mapping, optional
        Other weights for some of the parts: "tune", "patterns", "register", "pace", "spread",
        "length", "scale", "intervals" and "rhythm". None may be negative.

    Attributes
    ----------
    weights : dict
        Each part's weight. ``Heard(weights)`` makes the same measure again.
    scores : pandas.DataFrame or None
        How well `fit` did, if it made this measure.

    Examples
    --------
    >>> tune = Melody([60, 62, 64, 60, 64, 65, 67], [0, 1, 2, 3, 4, 5, 6])
    >>> Heard()(tune, tune)
    0.0
    >>> Heard()(tune.transpose(12), tune) > 0
    True
    """

    symmetric = True
    invariances = frozenset({"delay"})
    min_notes = 3

    def __init__(self, weights: Mapping[str, float] | pd.Series | None = None) -> None:
        if not isinstance(weights, Mapping | pd.Series | None):
            raise MelsimError(
                f"Heard takes a mapping of weights, not {weights!r:.60}. To compare melodies, "
                "write ms.measures.Heard()(x, y)."
            )
        self.weights = dict(WEIGHTS)
        for name, weight in ({} if weights is None else dict(weights)).items():
            part = check_choice("part of Heard", name, PARTS)
            self.weights[part] = check_non_negative(f"The weight of {part!r}", weight)
        self.scores: pd.DataFrame | None = None
        self._listener = Listener()
        self.name = "Heard"
        if self.weights != WEIGHTS:
            listed = ", ".join(f"{part} {weight:.3g}" for part, weight in self.weights.items())
            self.name = f"Heard ({listed})"

    def prepare(self, melodies: Sequence[Melody]) -> Prepared:
        return self._listener.prepare(melodies)

    def compare(self, xs: Prepared, ys: Prepared, i: Ints, j: Ints) -> Floats:
        return self._listener.differences(xs, ys, i, j) @ list(self.weights.values())

    def differences(self, xs: Melodies, ys: Melodies) -> pd.DataFrame:
        """Find each part's difference for many pairs, before it is weighted.

        Parameters
        ----------
        xs, ys : Collection or list of Melody
            Equally many melodies, at least one of each.

        Returns
        -------
        pandas.DataFrame
            A row for each pair, and a column for each part, from 0 to about 1.
        """
        melodies, i, j = distinct_pairs(xs, ys)
        if not melodies:
            raise MelsimError("Give at least one pair of melodies.")
        prepared = self.prepare(self.checked(melodies))
        return pd.DataFrame(
            self._listener.differences(prepared, prepared, i, j), columns=list(PARTS)
        )

    def explain(self, x: Melody, y: Melody) -> pd.DataFrame:
        """Show how much each part adds to a distance.

        Parameters
        ----------
        x, y : Melody
            The two melodies.

        Returns
        -------
        pandas.DataFrame
            A row for each part: what it ``compares``, the ``difference``, its ``weight``, and
            their product, ``distance``, which sums to the whole distance.
        """
        table = pd.DataFrame(
            {
                "compares": PARTS,
                "difference": self.differences([x], [y]).iloc[0],
                "weight": self.weights,
            },
            pd.Index(list(PARTS), name="part"),
        )
        table["distance"] = table["difference"] * table["weight"]
        table.attrs["measure"] = self.name
        return table

    def fit(self, tunes: Melodies, truth: Any, *, folds: int = 5, seed: int = 0) -> "Heard":
        """Fit the weights to your own ratings, starting from this measure's.

        Parameters
        ----------
        tunes : Collection or list of Melody
            The melodies that the ratings name.
        truth : Ratings or anything that `read_truth` takes
            At least two rated pairs for each fold. With few, the weights change little.
        folds : int, default 5
            How many more fits to make for cross-validation, each leaving some pairs out.
        seed : int, default 0
            Fixes the folds.

        Returns
        -------
        Heard
            A new measure. Its ``scores`` has the rows "before", "cross-validated" and "in sample",
            and the column ``pearson``, which is negative for a good distance.
        """
        tunes = as_collection(tunes)
        folds = check_whole_number("folds", folds, 2)
        from melsim_core.judgements import read_ratings  # slow to import, and needed only here

        rated = read_ratings(truth, tunes)
        rated.check_correlates()
        means = rated.means
        # The two orders of a pair share a label, and so a fold.
        labels = [repr(sorted(pair)) for pair in zip(means["first"], means["second"], strict=True)]
        if len(set(labels)) < 2 * folds:
            raise MelsimError(
                f"{rated.source}: fitting needs at least {2 * folds} rated pairs, and there are "
                f"{len(set(labels))}. Add more, or use the default weights."
            )
        parts = self.differences(*rated.melodies(tunes)).to_numpy()
        ratings = means["rating"].to_numpy()
        start = np.array(list(self.weights.values()))
        fold = assign_folds(labels, folds, generator(seed))
        held_out = np.empty(len(ratings))
        for k in range(folds):
            weights = fit_weights([(parts[fold != k], ratings[fold != k])], start)
            held_out[fold == k] = parts[fold == k] @ weights
        weights = fit_weights([(parts, ratings)], start)

        scores = np.corrcoef(ratings, [parts @ start, held_out, parts @ weights])[0, 1:]
        if not scores[1] < scores[0]:
            notify("On data left out, fitting did no better than the weights that it started from.")
        fitted = Heard(dict(zip(PARTS, weights.tolist(), strict=True)))
        stages = pd.Index(["before", "cross-validated", "in sample"], name="weights")
        fitted.scores = pd.DataFrame({"pearson": scores}, stages)
        return fitted


def fit_weights(studies: Sequence[tuple[Floats, Floats]], start: Floats) -> Floats:
    """Weights that sum to 1, for studies of ``(differences[pair, part], ratings)``.

    Each study has its own straight line from distance to rating. The fit maximises the likelihood
    of the ratings, and a Dirichlet prior draws the weights towards `start`.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax, softmax

    prior = _PRIOR_PAIRS * (start + 1e-3) / (start + 1e-3).sum()

    def loss(logits: Floats) -> float:
        total = -prior @ log_softmax(logits)
        for parts, ratings in studies:
            with np.errstate(all="ignore"):  # distances or ratings that never vary explain nothing
                r = np.nan_to_num(np.corrcoef(parts @ softmax(logits), ratings)[0, 1])
            total += len(ratings) / 2 * np.log(1.001 + r * abs(r))
        return float(total)

    return softmax(minimize(loss, np.log(prior), method="L-BFGS-B").x)
