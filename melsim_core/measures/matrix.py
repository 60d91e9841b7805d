"""Distance matrices, computed a block at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..collection import Melodies, as_collection
from ..errors import MelsimError
from ..melody import Melody
from ..runtime import progress
from .base import Measure, MeasureLike, as_measure

MAX_CELLS = 400_000_000  # 3.2 GB: 20,000 melodies against each other
_ORDINARY_NOTES = 128


def _runs(melodies: Sequence[Melody], size: int) -> list[slice]:
    """Consecutive runs of about `size` melodies, or fewer where they are long."""
    ends = np.cumsum([max(len(melody), _ORDINARY_NOTES) for melody in melodies], dtype=np.int64)
    cuts = np.unique((ends - 1) // (size * _ORDINARY_NOTES), return_index=True)[1].tolist()
    return [slice(*run) for run in zip(cuts, [*cuts[1:], len(melodies)], strict=False)]


def blocks(
    measure: Measure, xs: Sequence[Melody], ys: Sequence[Melody]
) -> Iterator[tuple[slice, slice, Floats]]:
    """The matrix of xs given ys as ``(rows, columns, values)``, each cell exactly once."""
    rows = [(run, measure.prepare(xs[run])) for run in _runs(xs, measure.block_size)]
    columns = rows
    if ys is not xs:
        columns = [(run, measure.prepare(ys[run])) for run in _runs(ys, measure.block_size)]
    mirrored = measure.symmetric and ys is xs
    jobs = [(a, b) for a in rows for b in columns if not mirrored or a[0].start <= b[0].start]
    for (down, x), (across, y) in progress(jobs, "Comparing"):
        values = measure.block(x, y, (down.stop - down.start, across.stop - across.start))
        yield down, across, values
        if mirrored and down != across:
            yield across, down, values.T


def pairwise(
    queries: Melodies, candidates: Melodies | None = None, *, measure: MeasureLike | None = None
) -> pd.DataFrame:
    """The distance of each query (a row) given each candidate (a column).

    Without `candidates`, the queries are compared with each other. `measure` is a measure, its
    name in `MEASURES` or a function of two melodies; the result's ``attrs["measure"]`` names it.
    """
    measure = as_measure(measure)
    xs = measure.checked(as_collection(queries))
    ys = xs if candidates is None else measure.checked(as_collection(candidates))
    if len(xs) * len(ys) > MAX_CELLS:
        raise MelsimError(
            f"A matrix of {len(xs):,} by {len(ys):,} distances would take "
            f"{8e-9 * len(xs) * len(ys):.1f} GB. Use ms.search, or compare fewer at a time."
        )
    values = np.empty((len(xs), len(ys)))
    for rows, columns, block in blocks(measure, xs, ys):
        values[rows, columns] = block
    index = pd.Index([x.id for x in xs], name="id")
    table = pd.DataFrame(values, index, [y.id for y in ys], copy=False)
    table.attrs["measure"] = measure.name
    return table
