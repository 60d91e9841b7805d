"""The melodies nearest to a query."""

from typing import Any

import numpy as np
import pandas as pd

from ..collection import Melodies, as_collection
from ..errors import whole_number
from ..melody import Melody
from .base import MeasureLike, as_measure
from .matrix import blocks, pairwise, require_memory


def search(
    x: Melody,
    candidates: Melodies,
    *,
    measure: MeasureLike | None = None,
    k: int = 10,
    executor: Any = None,
) -> pd.DataFrame:
    """The `k` candidates with the least ``measure(x, candidate)``: columns id and distance.

    Ties keep the candidates' order. The result's ``attrs["measure"]`` names the measure.
    """
    k = whole_number("k", k, 1)
    distances = pairwise([x], candidates, measure=measure, executor=executor)
    nearest = distances.iloc[0].sort_values(kind="stable").head(k)
    table = pd.DataFrame({"id": nearest.index, "distance": nearest.to_numpy()})
    table.attrs = distances.attrs
    return table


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
        better = np.flatnonzero(~(block >= distances[rows, -1:]).all(axis=1)) if k else []
        changed = rows.start + np.array(better, dtype=np.int64)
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
