"""A collection made ready for many searches."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..collection import Melodies, as_collection
from ..errors import MelsimError, whole_number
from ..melody import Melody
from ..runtime import progress
from .base import MeasureLike, as_measure
from .noisy import NoisyCopy
from .noisy.model import Prepared

ALWAYS_EXACT = 10_000  # tunes
_SHORTLIST = 0.03  # the least share of a larger collection that is measured in both directions
_AT_ONCE = 8192  # tunes between chances to interrupt


def nearest_table(ids: pd.Index, distances: Floats, k: int, measure: str) -> pd.DataFrame:
    """The `k` least distances and their ids. Ties keep their order."""
    order = np.argsort(distances, kind="stable")[:k]
    table = pd.DataFrame({"id": ids[order], "distance": distances[order]})
    table.attrs["measure"] = measure
    return table


def _in_parts(work: Callable[[Ints, Ints], Floats], tunes: Ints) -> Floats:
    """``work(the query's position, tunes)``, some tunes at a time."""
    parts = np.array_split(tunes, len(tunes) // _AT_ONCE + 1)
    return np.concatenate([work(0 * part, part) for part in progress(parts, "Searching")])


class Index:
    """Tunes prepared once for `NoisyCopy`. `search` makes and keeps one for each `Collection`.

    Above 10,000 tunes, the symmetric measure is first estimated from one direction, and only the
    best are measured in both. Every distance reported is exact, but a tune could be missed.

    >>> tunes = [Melody([60, 62, top], [0, 1, 2], id=f"to {top}") for top in (59, 64)]
    >>> Index(tunes).search(Melody([65, 67, 69], [0, 2, 4]), k=1)
          id  distance
    0  to 64       0.0
    """

    def __init__(self, tunes: Melodies, *, measure: MeasureLike | None = None) -> None:
        if not isinstance(chosen := as_measure(measure), NoisyCopy):
            raise MelsimError(f"Only NoisyCopy has an index. For {chosen.name}, use ms.search.")
        tunes = as_collection(tunes)
        if not len(tunes):
            raise MelsimError("There are no tunes to index. Load some with ms.load(path).")
        self.measure, self._ids = chosen, pd.Index(tunes.ids)
        melodies, firsts = list(tunes), progress(range(0, len(tunes), _AT_ONCE), "Indexing")
        self._prepared = Prepared.joined(
            [chosen.prepare(melodies[k : k + _AT_ONCE]) for k in firsts]
        )

    def search(self, x: Melody, *, k: int = 10, exact: bool = False) -> pd.DataFrame:
        """What `ms.search` gives for these tunes."""
        k, measure, ys = whole_number("k", k, 1), self.measure, self._prepared
        query, tunes = measure.prepare(measure.checked([x])), np.arange(len(self))
        wanted = int(_SHORTLIST * len(self)) + 50 * k
        if not exact and measure.symmetric and len(self) > max(ALWAYS_EXACT, 2 * wanted):
            # A tune much shorter than the query is judged mostly as a copy of the query.
            is_short, saved = ys.lengths < 0.7 * len(x), np.empty(len(self))
            saved[is_short] = _in_parts(
                lambda i, j: measure.savings(ys, query, j, i), tunes[is_short]
            )
            saved[~is_short] = _in_parts(
                lambda i, j: measure.savings(query, ys, i, j), tunes[~is_short]
            )
            estimates = measure.distances(query, ys, 0 * tunes, tunes, saved, saved)
            tunes = np.sort(np.argsort(estimates, kind="stable")[:wanted])
        distances = _in_parts(lambda i, j: measure.compare(query, ys, i, j), tunes)
        return nearest_table(self._ids[tunes], distances, k, measure.name)

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} melodies, for {self.measure.name}>"
