"""How many notes of context the compression model needs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..collection import Melodies, as_collection
from ..compression import DISTANCES, Compression, viewpoints_of
from ..compression.viewpoints import ViewpointName
from ..errors import whole_number
from ..melody import Melody
from .correlating import logged
from .scoring import Bootstrap, with_interval
from .selection import fit_systems
from .sources import TruthLike, read_ratings

NEAR_ENOUGH = 0.02  # in r


def bounds_to(most: int) -> dict[str, int | None]:
    """Order bounds from 0 to `most` and then no bound, by the names that tables give them."""
    orders = [*range(whole_number("most", most) + 1), None]
    return {str(order).lower(): order for order in orders}


def _listed(viewpoints: Iterable[ViewpointName]) -> list[ViewpointName]:
    return [viewpoints] if isinstance(viewpoints, str) else list(viewpoints)


class ContextCurve(NamedTuple):
    """What `context_curve` finds. Intervals are 95%, from resampling the pairs.

    Attributes
    ----------
    curve
        A row for each ``distance`` and ``order``: the ``system``; ``r``, between log distance and
        mean rating (negative is good); and ``loss``, how much worse that is than with no bound.
        Both have ``_low`` and ``_high``; the loss is paired, and so is the better guide.
    enough
        For each distance: the ``system``, its ``r`` with no bound, and the ``order`` from which no
        larger bound loses more than .02, with its interval ``low`` to ``high``.
    """

    curve: pd.DataFrame
    enough: pd.DataFrame


def context_curve(
    tunes: Melodies,
    ratings: TruthLike,
    viewpoints: Iterable[ViewpointName] | None = None,
    *,
    most: int = 8,
    resamples: int = 1000,
    seed: int = 0,
) -> ContextCurve:
    """The fit to ratings at each order bound: Pearce and Müllensiefen's Figure 1, for any data.

    Without `viewpoints`, each distance takes the system that fits best with no bound, as in the
    paper. That choice is made on the same ratings, so it favours "none" and the intervals do not
    allow for it.
    """
    tunes, bounds = as_collection(tunes), bounds_to(most)
    ratings, names = read_ratings(ratings, tunes), list(bounds)
    if viewpoints is None:
        best = fit_systems(tunes, ratings, seed=seed).best["system"]
        systems = {kind: viewpoints_of(best[kind]) for kind in DISTANCES}
    else:
        systems = dict.fromkeys(DISTANCES, _listed(viewpoints))
    ratings.check_correlates()
    (xs, ys), curves, enough = ratings.melodies(tunes), [], {}
    for kind, system in systems.items():
        measures = {name: Compression(system, kind, order) for name, order in bounds.items()}
        found = {name: measure.pairs(xs, ys) for name, measure in measures.items()}
        observed = {name: np.column_stack([logged(d), d]) for name, d in found.items()}
        count = whole_number("resamples", resamples, 1)
        r = Bootstrap.of(observed, ratings, count, seed).scores[..., 0]
        loss = np.nan_to_num(r) - r[:, -1:]  # a measure that tells no pairs apart explains nothing
        label = ", ".join(measures["none"].viewpoints)
        columns = {"distance": kind, "system": label, "order": names}
        curves.append(pd.DataFrame(columns | with_interval("r", r) | with_interval("loss", loss)))
        first = (np.arange(1, len(names) + 1) * (loss > NEAR_ENOUGH)).max(axis=1)
        low, high = np.percentile(first[1:], [2.5, 97.5], method="nearest")
        enough[kind] = (label, r[0, -1], names[first[0]], names[low], names[high])
    index = pd.Index(list(enough), name="distance")
    summary = pd.DataFrame(enough.values(), index, ["system", "r", "order", "low", "high"])
    return ContextCurve(pd.concat(curves, ignore_index=True), summary)


def costs_by_order(
    x: Melody, y: Melody, viewpoints: Iterable[ViewpointName] = ("pitch",), *, most: int = 8
) -> pd.DataFrame:
    """The bits for each note of x (a row) given y, under each order bound (a column).

    >>> tune = Melody([60, 62, 60, 64, 60, 62, 60, 64], range(8))
    >>> costs_by_order(tune, tune, most=2).sum().round(1).to_dict()
    {'0': 12.2, '1': 8.7, '2': 6.5, 'none': 6.5}
    """
    system = _listed(viewpoints)
    return pd.DataFrame(
        {
            name: Compression(system, "D1", order).explain(x, y)["bits"]
            for name, order in bounds_to(most).items()
        }
    )
