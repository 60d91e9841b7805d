"""Scoring measures against ground truth, with bootstrap intervals and paired comparisons."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..collection import Melodies, as_collection
from ..errors import MelsimError, listing, notify, one_of, whole_number
from ..measures import Measure, MeasureLike, as_measure
from ..runtime import progress
from .ratings import Ratings
from .sources import TruthLike, read_truth
from .truth import Truth

Measures = MeasureLike | Iterable[MeasureLike] | Mapping[str, MeasureLike] | None

T = TypeVar("T")

_CELLS_AT_ONCE = 250_000


def named_measures(measures: Measures) -> dict[str, Measure]:
    """One measure, several or a mapping, each under the name that it was given by."""
    if isinstance(measures, Mapping):
        found = {str(name): as_measure(measure) for name, measure in measures.items()}
    else:
        found = {}
        is_many = isinstance(measures, Iterable) and not isinstance(measures, str)
        for given in measures if is_many else [measures]:  # type: ignore[union-attr]
            measure = as_measure(given)  # type: ignore[arg-type]
            name = given if isinstance(given, str) else measure.name
            found[f"{name} ({len(found) + 1})" if name in found else name] = measure
    if not found:
        raise MelsimError("Give at least one measure, or ms.MEASURES for all of them.")
    return found


def usable(measures: Mapping[str, Measure], work: Callable[[Measure], T]) -> dict[str, T]:
    """`work` done with each measure. Of several, any that refuse are left out, with a notice."""
    found, refusals = {}, {}
    for name, measure in progress(measures.items(), "Measures"):
        try:
            found[name] = work(measure)
        except MelsimError as error:
            refusals[name] = error
    if not found:
        raise next(iter(refusals.values()))
    for name, refusal in refusals.items():
        notify(f"{name} was not scored. {refusal}")
    return found


class Bootstrap(NamedTuple):
    """Scores ``[sample, measure, metric]``. Sample 0 is the data itself."""

    scores: Floats
    names: list[str]
    truth: Truth
    units: int

    @classmethod
    def of(
        cls, observed: Mapping[str, Floats], truth: Truth, resamples: int, seed: int
    ) -> "Bootstrap":
        """Draw the units with replacement, the same draws for every measure."""
        resamples, stacked = whole_number("resamples", resamples), np.array([*observed.values()])
        random, units = np.random.default_rng(whole_number("seed", seed)), stacked.shape[1]
        scores, step = [truth.scores(stacked, np.ones((1, units)))], _CELLS_AT_ONCE // units + 1
        for done in progress(range(0, resamples if units > 1 else 0, step), "Resampling"):
            drawn = random.integers(units, size=(min(step, resamples - done), units))
            drawn += units * np.arange(len(drawn))[:, None]
            weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
            scores.append(truth.scores(stacked, weights.astype(float)))
        return cls(np.concatenate(scores), list(observed), truth, units)

    def table(self) -> pd.DataFrame:
        """The table that `evaluate` describes."""
        columns: dict[str, Floats] = {}
        for k, metric in enumerate(self.truth.metrics):
            columns |= with_interval(metric, self.scores[..., k])
        merit = self.truth.better * self.scores[..., 0]
        if flat := [name for name, m in zip(self.names, merit[0], strict=True) if np.isnan(m)]:
            notify(f"{listing(flat)} gave every pair the same distance, so has no correlation.")
        if len(self.names) > 1:
            behind = merit[:, [np.nan_to_num(merit[0], nan=-np.inf).argmax()]] - merit
            columns |= with_interval("behind", behind) | {"p": _p_values(behind)}
        table = pd.DataFrame(columns, pd.Index(self.names, name="measure"))
        table.attrs = {"metric": self.truth.metrics[0], "resampled": self.truth.unit}
        return table

    def comparisons(self, metric: str | None = None) -> pd.DataFrame:
        """The table that `compare` describes."""
        metrics = self.truth.metrics
        metric = one_of("metric", metric or metrics[0], metrics)
        merit = self.truth.better * self.scores[..., metrics.index(metric)]
        if len(self.names) < 2:
            raise MelsimError("A comparison needs at least two measures.")
        better, worse = np.transpose(list(combinations(np.argsort(-merit[0], kind="stable"), 2)))
        lead, names = merit[:, better] - merit[:, worse], np.array(self.names)
        table = pd.DataFrame({"better": names[better], "worse": names[worse]})
        table = table.assign(**with_interval("lead", lead), p=_p_values(lead))
        rising = table["p"].dropna().sort_values()
        table["p_holm"] = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
        table.attrs = {"metric": metric, "resampled": self.truth.unit}
        return table


def with_interval(name: str, samples: Floats) -> dict[str, Floats]:
    """The value on the data, and the middle 95% of the resamples in which it is defined."""
    low, high = np.full((2, samples.shape[1]), np.nan)
    if len(samples) > 1:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            low, high = np.nanpercentile(samples[1:], [2.5, 97.5], axis=0)
    return {name: samples[0], f"{name}_low": low, f"{name}_high": high}


def _p_values(differences: Floats) -> Floats:
    """Two-sided: twice the share of resamples on the rarer side of 0."""
    drawn = differences[1:].round(12)
    rarer = np.minimum((drawn <= 0).sum(axis=0), (drawn >= 0).sum(axis=0))
    defined = np.isfinite(drawn).sum(axis=0)
    return np.where(defined > 0, np.minimum(2 * (rarer + 1) / (defined + 1), 1), np.nan)


def evaluate(
    measures: Measures, tunes: Melodies, truth: TruthLike, *, resamples: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Score measures against judgements: a row for each measure, in the order given.

    Parameters
    ----------
    measures
        One measure or name, a list of them, or a mapping such as `MEASURES`.
    tunes
        The melodies that the judgements name.
    truth
        `Ratings`, `Families`, `Groups`, `Triads` or `Preferences`, or anything that `read_truth`
        makes one of.
    resamples, seed
        For the bootstrap, which draws pairs, families, queries or questions; ``n`` counts them.

    Returns
    -------
    Each metric, with the ends of its 95% interval in ``METRIC_low`` and ``METRIC_high``. The
    metrics are ``pearson`` and ``spearman`` for ratings (negative is good; ``logged`` says whether
    the distance's logarithm was taken); ``map`` and ``nearest`` for families; ``adr``, ``nrgb``,
    ``ap`` and ``pnd`` for groups; ``agreement`` for triads and preferences.

    With several measures, ``behind`` is how far each trails the best on the first metric, with a
    paired interval and ``p``. Neither allows for the best having been picked; `compare` corrects
    for the number of comparisons.

    Examples
    --------
    >>> from melsim_core import Melody
    >>> tunes = [Melody([p, p + 1], [0, 1], id=str(p)) for p in (60, 61, 70, 72)]
    >>> def height(x, y):
    ...     return abs(x.pitches[0] - y.pitches[0])
    >>> scores = evaluate(height, tunes, {60: "low", 61: "low", 70: "high", 72: "high"})
    >>> float(scores.loc["height", "map"])
    1.0
    """
    named = named_measures(measures)
    found = _bootstrap(named, tunes, truth, resamples, seed)
    table = found.table().reindex(list(named)).assign(n=found.units)
    if isinstance(found.truth, Ratings):
        table["logged"] = [measure.logged for measure in named.values()]
    return table


def _bootstrap(
    measures: Mapping[str, Measure], tunes: Melodies, truth: TruthLike, resamples: int, seed: int
) -> Bootstrap:
    collection = as_collection(tunes)
    matched = read_truth(truth, collection)
    observed = usable(measures, lambda measure: matched.observe(measure, collection))
    return Bootstrap.of(observed, matched, resamples, seed)


def compare(
    measures: Measures,
    tunes: Melodies,
    truth: TruthLike,
    *,
    metric: str | None = None,
    resamples: int = 10_000,
    seed: int = 0,
) -> pd.DataFrame:
    """A paired comparison of every two measures, on the same resamples; arguments as `evaluate`.

    Columns: ``better`` and ``worse``; the ``lead`` on `metric` (by default the first), with its 95%
    interval; ``p``; and ``p_holm``, corrected for the number of rows.
    """
    return _bootstrap(named_measures(measures), tunes, truth, resamples, seed).comparisons(metric)
