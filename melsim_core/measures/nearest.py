"""The melodies nearest to a query."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..collection import Collection, Melodies, as_collection
from ..errors import whole_number
from ..melody import Melody
from .base import MeasureLike, as_measure
from .index import Index, nearest_table
from .matrix import blocks, pairwise, require_memory
from .noisy import NoisyCopy

_INDEXES: WeakKeyDictionary[Collection, Index] = WeakKeyDictionary()


def search(
    x: Melody,
    candidates: Melodies,
    *,
    measure: MeasureLike | None = None,
    k: int = 10,
    exact: bool = False,
    executor: Any = None,
) -> pd.DataFrame:
    """The `k` candidates with the least ``measure(x, candidate)``: columns id and distance.

    Ties keep the candidates' order. The result's ``attrs["measure"]`` names the measure.

    With `NoisyCopy`, a `Collection` keeps its `Index` for the next search. Above 10,000 candidates
    that takes a short cut, which can miss a tune, unless `exact` is true. An `executor`, as in
    `pairwise`, measures every candidate.
    """
    k, measure, tunes = whole_number("k", k, 1), as_measure(measure), as_collection(candidates)
    if isinstance(measure, NoisyCopy) and executor is None and len(tunes):
        index = _INDEXES.get(tunes)
        if index is None or index.measure.name != measure.name:  # the name tells weights apart
            index = _INDEXES[tunes] = Index(tunes, measure=measure)
        return index.search(x, k=k, exact=exact)
    distances = pairwise([x], tunes, measure=measure, executor=executor)
    return nearest_table(distances.columns, distances.to_numpy()[0], k, measure.name)


def neighbours(
    tunes: Melodies, *, measure: MeasureLike | None = None, k: int = 10, executor: Any = None
) -> pd.DataFrame:
    """Every tune's `k` nearest others: columns id, rank (from 1), neighbour and distance.

    The distance is ``measure(tune, neighbour)``. The result is exact, and ties keep the tunes'
    order. The matrix is never held whole, so memory grows only with the number of tunes.

    >>> tunes = [Melody([60, 62, top], [0, 1, 2], id=f"to {top}") for top in (64, 65, 72)]
    >>> gap = lambda x, y: abs(x.pitches[-1] - y.pitches[-1])
    >>> neighbours(tunes, measure=gap, k=1)["neighbour"].tolist()
    ['to 65', 'to 64', 'to 65']
    """
    measure = as_measure(measure)
    melodies = measure.checked(as_collection(tunes))
    count = len(melodies)
    k = min(whole_number("k", k, 1), max(count - 1, 0))
    require_memory(100 * count * k, f"{k:,} neighbours of {count:,} tunes", "Ask for a smaller k.")
    distances = np.full((count, k), np.nan)  # NaN sorts last
    found = np.zeros((count, k), dtype=np.int64)
    for rows, columns, block in blocks(measure, melodies, melodies, executor):
        if rows == columns:
            block = np.where(np.eye(len(block), dtype=bool), np.nan, block)
        better = np.flatnonzero(~(block >= distances[rows, -1:]).all(axis=1))
        changed = rows.start + better
        values = np.hstack([distances[changed], block[better]])
        others = np.tile(np.arange(columns.start, columns.stop), (len(changed), 1))
        order = np.argsort(values, axis=1, kind="stable")[:, :k]
        distances[changed] = np.take_along_axis(values, order, axis=1)
        found[changed] = np.take_along_axis(np.hstack([found[changed], others]), order, axis=1)
    ids = pd.Index([melody.id for melody in melodies], dtype="str")
    table = pd.DataFrame(
        {
            "id": ids.repeat(k),
            "rank": np.tile(np.arange(1, k + 1), count),
            "neighbour": ids[found.ravel()],
            "distance": distances.ravel(),
        }
    )
    table.attrs["measure"] = measure.name
    return table
