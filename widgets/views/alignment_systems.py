"""Where to break two linked melodies into systems, so that linked notes stay together."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from melsim_core._support import Floats
from melsim_core.melody import Melody
from melsim_widgets.engraving.verovio_svg import Engraving
from melsim_widgets.engraving.wrapping import opening

from .staff_parts import WIDTH

_FULL_SYSTEM = 4  # filling a system is worth parting this many linked notes
_LEAST_FILLED = 0.6  # or else tunes whose links cross would be cut into single bars


class _Line(NamedTuple):
    """A melody as it lies on one line."""

    edges: dict[int, float]  # the x of each bar, by its first note; and of the end, by the length
    room: float  # the width that a system has for notes

    @classmethod
    def of(cls, melody: Melody, engraving: Engraving) -> "_Line":
        edges = {bar.notes.start: bar.left for bar in engraving.bars if bar.notes}
        edges[0] = opening(melody).width
        edges[len(melody)] = engraving.width
        return cls(edges, WIDTH - edges[0])

    def stops(self, start: int) -> dict[int, float]:
        """Where a system could stop, and how full it would be. One bar is always allowed."""
        shares = {
            note: (x - self.edges[start]) / self.room
            for note, x in self.edges.items()
            if note >= start
        }
        return {note: share for k, (note, share) in enumerate(shares.items()) if k < 2 or share < 1}


def systems(
    melodies: Sequence[Melody], engravings: Sequence[Engraving], links: Floats
) -> Iterator[tuple[range, range]]:
    """The notes of the upper and the lower melody on each system. One of the two may be empty.

    `engravings` are of each on one line. A row of `links` is the two notes and a strength.
    """
    upper, lower = map(_Line.of, melodies, engravings)
    ends = tuple(map(len, melodies))
    start = (0, 0)
    while start != ends:
        stop = _best_stop(upper.stops(start[0]), lower.stops(start[1]), links)
        if ends[0] in upper.stops(start[0]) and ends[1] in lower.stops(start[1]):
            stop = ends[0], ends[1]
        yield range(start[0], stop[0]), range(start[1], stop[1])
        start = stop


def _best_stop(upper: dict[int, float], lower: dict[int, float], links: Floats) -> tuple[int, int]:
    """The stops that best fill a system, while parting the fewest linked notes."""
    _, *advances = itertools.product(upper, lower)
    well_filled = [(i, j) for i, j in advances if max(upper[i], lower[j]) >= _LEAST_FILLED]
    advances = well_filled or advances
    stops = np.array(advances)
    is_parted = (links[:, 0] < stops[:, :1]) != (links[:, 1] < stops[:, 1:])
    fullness = np.array([upper[i] + lower[j] for i, j in advances]) / 2
    return advances[np.argmax(_FULL_SYSTEM * fullness - is_parted @ links[:, 2])]
