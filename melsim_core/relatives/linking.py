"""The strength of the links between tunes, worked out a little at a time."""

from collections.abc import Generator
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..collection import Collection
from ..interpretation import evenly
from ..measures import Measure, neighbours
from .candidates import by_way_of, distinct, shortlists

NEIGHBOURS = 25
_CROWD = 48  # tunes that show what a usual distance is
_COPY = (6, 12)  # an exact copy's strength is kept in this range, however strangers are spread
_LEADS = 8  # a tune's nearest few, whose own nearest are tried next
_PROMISING = 3  # the strength of a link that is worth following
_AT_ONCE = 2048  # pairs

T = TypeVar("T")
Steps = Generator[float, None, T]  # yields the share of the whole job that is done


class Linker:
    """Measures pairs of `tunes`, which are known by their positions."""

    def __init__(self, tunes: Collection, measure: Measure) -> None:
        self.tunes, self.measure, self.ids = tunes, measure, pd.Index(tunes.ids)
        self._prepared: Any = measure.prepare(measure.checked(tunes))

    def links(self, exact: bool) -> Steps[list[tuple[str, str, float]]]:
        """The links of any strength above 0, strongest first."""
        usual = yield from self._usual(0, 0.45)
        pairs = yield from self._candidates(exact, 0.45, 0.5)
        found = yield from self._strengths(pairs, usual, 0.5, 0.95)
        if not exact:
            leads = _nearest(found, _LEADS).query("strength >= @_PROMISING")
            more = pd.MultiIndex.from_arrays(
                by_way_of(leads[["a", "b"]].to_numpy(), len(self.ids)).T
            )
            more = more.difference(pd.MultiIndex.from_arrays(pairs.T)).to_frame().to_numpy(np.int64)
            found = pd.concat([found, (yield from self._strengths(more, usual, 0.95, 1))])
        kept = _nearest(found, NEIGHBOURS).query("strength > 0")
        kept = kept.sort_values("strength", ascending=False, kind="stable")
        return list(zip(self.ids[kept["a"]], self.ids[kept["b"]], kept["strength"], strict=True))

    def _distances(self, i: Ints, j: Ints, start: float, stop: float) -> Steps[Floats]:
        values = np.empty(len(i))
        for first in range(0, len(i), _AT_ONCE):
            yield start + (stop - start) * first / len(i)
            some = slice(first, first + _AT_ONCE)
            values[some] = self.measure.compare(self._prepared, self._prepared, i[some], j[some])
        return values

    def _usual(self, start: float, stop: float) -> Steps[tuple[Floats, Floats]]:
        """The centre and spread of each tune's distances, which a few relatives do not disturb."""
        each, crowd = np.arange(len(self.ids)), self.ids.get_indexer(evenly(self.tunes, _CROWD).ids)
        others = np.column_stack([each, np.tile(crowd, (len(each), 1))])
        values = yield from self._distances(
            each.repeat(len(crowd) + 1), others.ravel(), start, stop
        )
        itself, distances = np.hsplit(values.reshape(others.shape), [1])
        centre = np.median(distances, axis=1)
        spread = 1.4826 * np.median(np.abs(distances - centre[:, None]), axis=1)
        to_itself = centre - itself[:, 0]
        spread = np.clip(spread, to_itself / max(_COPY), to_itself / min(_COPY))
        return centre, np.where(to_itself > 1e-9, spread, np.inf)

    def _candidates(self, exact: bool, start: float, stop: float) -> Steps[Ints]:
        if exact:
            near = neighbours(self.tunes, k=NEIGHBOURS, measure=self.measure)
            sides = [self.ids.get_indexer(near[side]) for side in ("id", "neighbour")]
            return distinct(np.column_stack(sides))
        parts = []
        for part in shortlists(list(self.tunes)):
            parts.append(part)
            yield start + (stop - start) * part[-1, 0] / len(self.ids)
        return distinct(np.concatenate(parts))

    def _strengths(
        self, pairs: Ints, usual: tuple[Floats, Floats], start: float, stop: float
    ) -> Steps[pd.DataFrame]:
        """Two rows for each pair, one each way: ``a``, ``b``, a's ``distance`` and ``strength``."""
        (centre, spread), (a, b) = usual, np.concatenate([pairs, pairs[:, ::-1]]).T.copy()
        needed = len(pairs) if self.measure.symmetric else len(a)
        distances = np.resize(
            (yield from self._distances(a[:needed], b[:needed], start, stop)), len(a)
        )
        scores = (centre[a] - distances) / spread[a]
        strength = np.minimum(scores, np.roll(scores, len(pairs)))
        return pd.DataFrame({"a": a, "b": b, "distance": distances, "strength": strength})


def _nearest(found: pd.DataFrame, most: int) -> pd.DataFrame:
    """The rows for each tune's `most` nearest."""
    return found.sort_values(["a", "distance", "b"]).groupby("a").head(most)
