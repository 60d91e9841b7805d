"""Measures that can say which note of one melody corresponds to which of the other."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

import pandas as pd

from ..errors import MelsimError
from ..melody import Melody
from .base import Measure

MAX_ALIGNED_CELLS = 25_000_000  # two melodies of 5,000 notes

Link = tuple[int | None, int | None, str]  # a note of x, a note of y, and the operation


class AligningMeasure(Measure):
    """A measure whose value comes from an alignment, which `align` shows."""

    @abstractmethod
    def links(self, x: Melody, y: Melody) -> Iterable[Link]:
        """The rows of `align`, in order."""

    def align(self, x: Melody, y: Melody) -> pd.DataFrame:
        """The best alignment: columns ``x_note``, ``y_note`` (counting from 0) and ``operation``.

        It reads as the story of how y became x. The operation is "match" or "substitute" for two
        notes that correspond, "insert" for a note that only x has, "delete" for one that only y
        has, "split" where one note of y is several of x, and "merge" where several are one. Every
        note appears, in order.
        """
        x, y = self.checked([x, y])
        if len(x) * len(y) > MAX_ALIGNED_CELLS:
            raise MelsimError(
                f"{x.id!r} and {y.id!r} are too long to align note by note: their lengths may "
                f"multiply to {MAX_ALIGNED_CELLS:,} at most. Take parts, with melody.excerpt()."
            )
        table = pd.DataFrame(list(self.links(x, y)), columns=["x_note", "y_note", "operation"])
        table = table.astype({"x_note": "Int64", "y_note": "Int64"})
        table.attrs["measure"] = self.name
        return table


def links_of(steps: Iterable[tuple[int, int, bool]], lead: int = 0) -> Iterator[Link]:
    """Links from steps of (notes taken from x, notes taken from y, whether they are the same).

    The first `lead` notes, which come before either melody's first symbol, match each other.
    """
    yield from ((note, note, "match") for note in range(lead))
    i = j = lead
    for down, across, same in steps:
        if not across:
            yield from ((i + k, None, "insert") for k in range(down))
        elif not down:
            yield from ((None, j + k, "delete") for k in range(across))
        elif down > 1:
            yield from ((i + k, j, "split") for k in range(down))
        elif across > 1:
            yield from ((i, j + k, "merge") for k in range(across))
        else:
            yield i, j, "match" if same else "substitute"
        i, j = i + down, j + across
