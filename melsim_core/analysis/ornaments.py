"""The chart that holds every way of reducing a melody by dropping its ornaments."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Ints
from melsim_core._support.runtime import compiled
from melsim_core.chords import chord_tones
from melsim_core.collection import melodies_in
from melsim_core.estimation import metres_of
from melsim_core.melody import Melody, Metre

from .spans import bar_ticks

ORNAMENTS = ("repetition", "neighbour", "passing", "chord")
REACH = 16  # the most written intervals that one interval of a reading may stand for
_REPETITION, _NEIGHBOUR, _PASSING, _CHORD = range(len(ORNAMENTS))
_NONE = -1
_TONE = 2  # semitones
_FOURTH = 5


def _triad_shapes() -> Ints:
    """1 at ``[a, b]`` if moving up a and then b semitones stays in a major or minor triad."""
    shapes = np.zeros((12, 12), dtype=np.int64)
    for triad in ("C", "Cm"):
        for first, second, third in product(chord_tones(triad), repeat=3):
            shapes[(second - first) % 12, (third - second) % 12] = 1
    return shapes


_TRIAD_SHAPES = _triad_shapes()


@compiled(forceinline=True)
def _ornament(arrival: int, departure: int) -> int:
    """Which of `ORNAMENTS` a note is, from the intervals that reach it and leave it."""
    if arrival == 0 or departure == 0:
        return _REPETITION
    turns_back = arrival * departure < 0
    if turns_back and abs(departure) <= _TONE:
        return _NEIGHBOUR
    if not turns_back and abs(arrival + departure) <= _FOURTH:
        return _PASSING
    if _TRIAD_SHAPES[arrival % 12, departure % 12]:
        return _CHORD
    return _NONE


@compiled()
def _parse(pitches: Ints, onsets: Ints, bar: int, splits: Ints, kinds: Ints) -> None:
    """Fill the cells of a `Chart`, each from two narrower ones."""
    for right in range(1, len(pitches)):
        splits[right, 1] = right
        for width in range(2, min(right, REACH) + 1):
            left = right - width
            if onsets[right] - onsets[left] > bar:
                break
            longest = -1
            for note in range(left + 1, right):
                if splits[note, note - left] == _NONE or splits[right, right - note] == _NONE:
                    continue
                kind = _ornament(pitches[note] - pitches[left], pitches[right] - pitches[note])
                length = onsets[note + 1] - onsets[note]
                if kind != _NONE and length > longest:
                    longest = length
                    splits[right, width] = note
                    kinds[right, width] = kind


class Ornament(NamedTuple):
    """A note that is dropped, and the two notes that stand beside it by then."""

    note: int
    kind: str
    left: int
    right: int


class Chart(NamedTuple):
    """Which two notes of a melody can become adjacent. A reading is a path through these cells.

    Cell ``[right, width]`` joins the notes ``right - width`` and ``right``.
    """

    splits: Ints  # the last note to be dropped; `right` for a written interval; else -1
    kinds: Ints  # which of `ORNAMENTS` that note is

    @classmethod
    def of(cls, melody: Melody, metre: Metre) -> "Chart":
        """Parse a melody. Where several notes could be dropped last, the longest is."""
        chart = cls(*np.full((2, len(melody), REACH + 1), _NONE))
        _parse(
            np.array(melody.pitches), np.array(melody.onset_ticks), bar_ticks(melody, metre), *chart
        )
        return chart

    def links(self) -> tuple[Ints, Ints]:
        """The left and the right note of each filled cell, by right note and then by width."""
        rights, widths = np.nonzero(self.splits != _NONE)
        return rights - widths, rights

    def ornaments(self, left: int, right: int) -> Iterator[Ornament]:
        """The notes that are dropped between two linked notes, in the order of the melody."""
        width = right - left
        if width > 1:
            note = int(self.splits[right, width])
            yield from self.ornaments(left, note)
            yield Ornament(note, ORNAMENTS[self.kinds[right, width]], left, right)
            yield from self.ornaments(note, right)


def count_readings(melody: Melody) -> int:
    """Count the sets of notes that can be left by dropping a melody's ornaments, one at a time.

    These are the readings among which `ms.measures.Schenker` chooses. Its docstring has the rules.

    Parameters
    ----------
    melody : Melody
        The melody. A missing metre is estimated, with a notice.

    Returns
    -------
    int
        The exact number. The melody as written counts as one.

    Examples
    --------
    C D E C can lose its passing note D, and then its chord note E.

    >>> count_readings(ms.Melody([60, 62, 64, 60], [0, 1, 2, 3], metre="4/4"))
    3
    """
    (melody,) = melodies_in([melody])
    (metre,) = metres_of([melody])
    lefts, rights = Chart.of(melody, metre).links()
    paths = [1] + [0] * (len(melody) - 1)
    for left, right in zip(lefts.tolist(), rights.tolist(), strict=True):
        paths[right] += paths[left]
    return paths[-1]
