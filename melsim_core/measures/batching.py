"""Running a measure over many pairs: in threads, and a block of a matrix at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import pairwise, product, starmap
from typing import Any, NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.runtime import in_threads, progress
from melsim_core.errors import MelsimError
from melsim_core.melody import Melody

from .base import Measure

_MOST_WAITING = 256  # blocks that an executor is given at once, which bounds memory
_ORDINARY_NOTES = 128  # a longer melody counts as more than one in a block

Job = tuple[Any, Any, tuple[int, int]]  # the arguments of `Measure.block`


class _Batch(NamedTuple):
    """Consecutive melodies, prepared together."""

    start: int
    stop: int
    prepared: Any

    @property
    def size(self) -> int:
        return self.stop - self.start


def _batches(measure: Measure, melodies: Sequence[Melody]) -> list[_Batch]:
    """Prepare the melodies about `block_size` at a time, or fewer where they are long."""
    ends = np.cumsum([max(len(melody), _ORDINARY_NOTES) for melody in melodies], dtype=np.int64)
    batch_numbers = (ends - 1) // (measure.block_size * _ORDINARY_NOTES)
    starts = np.unique(batch_numbers, return_index=True)[1].tolist()
    return [
        _Batch(start, stop, measure.prepare(melodies[start:stop]))
        for start, stop in pairwise([*starts, len(melodies)])
    ]


def _run_elsewhere(measure: Measure, jobs: Iterable[Job], executor: Any) -> Iterator[Floats]:
    """Each job's block, in order, as an executor computes them."""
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
    x_batches = _batches(measure, xs)
    y_batches = x_batches if ys is xs else _batches(measure, ys)
    pairs = list(product(x_batches, y_batches))
    is_mirrored = measure.symmetric and ys is xs
    if is_mirrored:
        pairs = [(x, y) for x, y in pairs if x.start <= y.start]

    jobs = ((x.prepared, y.prepared, (x.size, y.size)) for x, y in pairs)
    if executor is None:
        results: Iterator[Floats] = starmap(measure.block, jobs)
    else:
        results = _run_elsewhere(measure, jobs, executor)

    for values, (x, y) in zip(progress(results, "Comparing", len(pairs)), pairs, strict=True):
        rows = slice(x.start, x.stop)
        columns = slice(y.start, y.stop)
        yield rows, columns, values
        if is_mirrored and rows != columns:
            yield columns, rows, values.T


def distance_matrix(
    measure: Measure, xs: Sequence[Melody], ys: Sequence[Melody], executor: Any = None
) -> Floats:
    """The distance of each x (a row) given each y (a column)."""
    matrix = np.empty((len(xs), len(ys)))
    for rows, columns, values in blocks(measure, xs, ys, executor):
        if values.shape == matrix.shape:
            return np.require(values, float, ["C_CONTIGUOUS", "WRITEABLE"])
        matrix[rows, columns] = values
    return matrix


def over_pairs(
    kernel: Callable[..., Floats], xs: Any, ys: Any, i: Ints, j: Ints, *settings: Any
) -> Floats:
    """``kernel(xs, ys, i, j, *settings)``, which gives a number for each pair, in threads."""
    # With contiguous positions, the kernel is compiled only once.
    i = np.ascontiguousarray(i)
    j = np.ascontiguousarray(j)
    parts = in_threads(lambda some: kernel(xs, ys, i[some], j[some], *settings), len(i))
    return np.concatenate(parts)
