"""Distance matrices, computed a block at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import psutil

from ..arrays import Floats
from ..collection import Melodies, as_collection
from ..errors import MelsimError
from ..melody import Melody
from ..runtime import progress
from .base import Measure, MeasureLike, as_measure

_SMALL = 10_000_000  # bytes that any computer can spare
_MOST_OF_MEMORY = 0.5  # sorting, plotting or saving a result makes a copy of it
_MOST_WAITING = 256  # blocks
_ORDINARY_NOTES = 128

Job = tuple[Any, Any, tuple[int, int]]  # the arguments of `Measure.block`


def _runs(melodies: Sequence[Melody], size: int) -> list[slice]:
    """Consecutive runs of about `size` melodies, or fewer where they are long."""
    ends = np.cumsum([max(len(melody), _ORDINARY_NOTES) for melody in melodies], dtype=np.int64)
    cuts = np.unique((ends - 1) // (size * _ORDINARY_NOTES), return_index=True)[1].tolist()
    return [slice(*run) for run in zip(cuts, [*cuts[1:], len(melodies)], strict=False)]


def _computed(measure: Measure, jobs: Iterable[Job], executor: Any) -> Iterator[Floats]:
    """Each job's block, in order. An executor is given only so many at once, to bound memory."""
    if executor is None:
        yield from (measure.block(*job) for job in jobs)
        return
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise MelsimError(
            f"{executor!r:.60} is not an executor. Give a dask.distributed.Client or an executor "
            "from concurrent.futures, or leave it out to use this computer's cores."
        )
    waiting: deque[Future[Floats]] = deque()
    try:
        for job in jobs:
            waiting.append(executor.submit(partial(measure.block, *job)))
            if len(waiting) == _MOST_WAITING:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def blocks(
    measure: Measure, xs: Sequence[Melody], ys: Sequence[Melody], executor: Any = None
) -> Iterator[tuple[slice, slice, Floats]]:
    """The matrix of xs given ys as ``(rows, columns, values)``, each cell exactly once.

    The blocks of any one row come from left to right.
    """
    rows = [(run, measure.prepare(xs[run])) for run in _runs(xs, measure.block_size)]
    columns = rows
    if ys is not xs:
        columns = [(run, measure.prepare(ys[run])) for run in _runs(ys, measure.block_size)]
    mirrored = measure.symmetric and ys is xs
    places = [(a, b) for a in rows for b in columns if not mirrored or a[0].start <= b[0].start]
    jobs = ((x, y, (a.stop - a.start, b.stop - b.start)) for (a, x), (b, y) in places)
    results = progress(_computed(measure, jobs, executor), "Comparing", len(places))
    for values, ((down, _), (across, _)) in zip(results, places, strict=True):
        yield down, across, values
        if mirrored and down != across:
            yield across, down, values.T


def require_memory(size: int, what: str, advice: str) -> None:
    """Refuse a result of `size` bytes that would leave this computer short of memory."""
    if size > _SMALL and size > _MOST_OF_MEMORY * (free := psutil.virtual_memory().available):
        raise MelsimError(
            f"{what} would take {size / 1e9:.1f} GB, and this computer has {free / 1e9:.1f} GB "
            f"free, of which one result may take half. {advice}"
        )


def pairwise(
    queries: Melodies,
    candidates: Melodies | None = None,
    *,
    measure: MeasureLike | None = None,
    executor: Any = None,
) -> pd.DataFrame:
    """The distance of each query (a row) given each candidate (a column).

    Without `candidates`, the queries are compared with each other. `measure` is a measure, its
    name in `MEASURES` or a function of two melodies; the result's ``attrs["measure"]`` names it.
    `executor`, a Dask client or one from `concurrent.futures`, computes the same blocks elsewhere.
    """
    measure = as_measure(measure)
    xs = measure.checked(as_collection(queries))
    ys = xs if candidates is None else measure.checked(as_collection(candidates))
    require_memory(
        8 * len(xs) * len(ys),
        f"A matrix of {len(xs):,} by {len(ys):,} distances",
        "Use ms.neighbours or ms.search, which keep only the nearest, or compare fewer at a time.",
    )
    values = np.empty((len(xs), len(ys)))
    for rows, columns, block in blocks(measure, xs, ys, executor):
        values[rows, columns] = block
    index = pd.Index([x.id for x in xs], name="id")
    table = pd.DataFrame(values, index, [y.id for y in ys], copy=False)
    table.attrs["measure"] = measure.name
    return table
