"""Urbano's ShapeH: an alignment of three-note shapes, in which rare shapes count for more."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core.collection import Melodies, melodies_in
from melsim_core.errors import MelsimError
from melsim_core.measures.batching import over_pairs
from melsim_core.measures.pair_alignment import (
    AligningMeasure,
    Link,
    Moves,
    empty_moves,
    links_of,
    retrace,
)
from melsim_core.melody import Melody
from melsim_core.viewpoints import INVARIANCES

_INTERVALS = 255  # from -127 to 127. A span is two intervals, numbered in this base.


def _shape_tables() -> tuple[Any, Floats]:
    """The directions of each span, numbered 0–8, and the score of unequal spans by directions."""
    first, second = np.indices((3, 3)).reshape(2, -1) - 1  # the signs of a span's two intervals
    valley = (first <= 0) & (second >= 0)
    peak = (first >= 0) & (second <= 0)
    rise = (first >= 0) & (second >= 0)
    fall = (first <= 0) & (second <= 0)
    fits = np.array([valley, peak, rise, fall])
    fits_opposite = np.array([peak, valley, fall, rise])
    shape = fits.argmax(axis=0)  # a repeated note fits several shapes, and the first counts
    scores = np.select([fits[shape], fits_opposite[shape]], [-0.5, -8.0], -1.0)
    signs = np.sign(np.arange(_INTERVALS) - 127) + 1
    directions = np.add.outer(3 * signs, signs).ravel().astype(np.uint8)
    return directions, scores


_TABLES = _shape_tables()


@compiled()
def _align(
    x: Ints, y: Ints, counts: Ints, total: int, tables: Any, moves: Moves | None
) -> tuple[float, int, int]:
    """The highest score in the table, and its cell. With no total, the pair is the corpus."""
    directions, unequal = tables
    pair_alone = total == 0
    if pair_alone:
        _tally(counts, x, y, 1)
        total = len(x) + len(y)
    row = np.zeros(len(y) + 1)
    y_rarity = np.empty(len(y))
    y_direction = np.empty_like(y)
    for j in range(len(y)):
        y_rarity[j] = 1 - counts[y[j]] / total
        y_direction[j] = directions[y[j]]
        row[j + 1] = row[j] - y_rarity[j]
    highest = -np.inf
    end_x = 0
    end_y = 0
    for i in range(len(x)):
        rarity = 1 - counts[x[i]] / total
        scores = unequal[directions[x[i]]]
        corner = row[0]
        left = corner - rarity
        row[0] = left
        for j in range(len(y)):
            paired = corner + (rarity if x[i] == y[j] else scores[y_direction[j]])
            corner = row[j + 1]
            left = max(max(paired, corner - rarity), left - y_rarity[j])
            row[j + 1] = left
            if left > highest:
                highest = left
                end_x = i + 1
                end_y = j + 1
            if moves is not None and left != paired:
                moves[i + 1, j + 1] = (1, 0) if left == corner - rarity else (0, 1)
    if pair_alone:
        _tally(counts, x, y, -1)
    return highest, end_x, end_y


@compiled(forceinline=True)
def _tally(counts: Ints, x: Ints, y: Ints, change: int) -> None:
    for spans in (x, y):
        for span in spans:
            counts[span] += change


@compiled()
def _scores(
    xs: Sequences, ys: Sequences, i: Ints, j: Ints, counts: Ints, total: int, tables: Any
) -> Floats:
    scores = np.empty(len(i))
    counts = counts.copy()
    for k in range(len(i)):
        x = sequence_at(xs, i[k])
        y = sequence_at(ys, j[k])
        scores[k], _, _ = _align(x, y, counts, total, tables, None)
    return scores


class ShapeH(AligningMeasure):
    """One minus Urbano's (2013) ShapeH score, which aligns overlapping spans of three notes.

    With φ a span's relative frequency, equal spans score 1 − φ and a gap −(1 − φ). Unequal spans
    score −0.5 for the same shape (valley, peak, rise or fall), −8 for the opposite and otherwise
    −1. Beginnings must match and endings are free; the best total is divided by the smaller
    number of spans. The distance is above 0 even for a melody and itself, and may exceed 1. It is
    asymmetric where notes repeat, ignores key, tempo and delay, and needs three notes.

    Parameters
    ----------
    corpus : Collection or list of Melody, optional
        The melodies in which φ is counted. A span that they lack is of the rarest kind. By default
        φ is counted in the pair. Scores never depend on the order in which pairs are compared.

    Examples
    --------
    >>> x, y = Melody([60, 62, 64, 62, 60], range(5)), Melody([60, 62, 64, 63, 60], range(5))
    >>> round(1 - ShapeH()(x, y), 4), round(1 - ShapeH([x, y])(x, x), 4)
    (0.2222, 0.7778)
    """

    name = "ShapeH"
    invariances = INVARIANCES
    min_notes = 3

    def __init__(self, corpus: Melodies | None = None) -> None:
        spans = np.empty(0, dtype=np.int64)
        if corpus is not None:
            melodies = melodies_in(corpus)
            if all(len(melody) < self.min_notes for melody in melodies):
                raise MelsimError("ShapeH's corpus needs a melody of at least 3 notes.")
            spans = self.prepare(melodies).values
            self.name = f"ShapeH (frequencies from {len(melodies)} melodies)"
        self._counts = np.bincount(spans, minlength=_INTERVALS**2)
        self._total = len(spans)

    def prepare(self, melodies: Sequence[Melody]) -> Sequences:
        intervals = (m.pitches[1:] - m.pitches[:-1] + 127 for m in melodies)
        return Sequences.of([own[:-1] * _INTERVALS + own[1:] for own in intervals])

    def compare(self, xs: Sequences, ys: Sequences, i: Ints, j: Ints) -> Floats:
        scores = over_pairs(_scores, xs, ys, i, j, self._counts, self._total, _TABLES)
        return 1 - scores / np.minimum(xs.lengths[i], ys.lengths[j])

    def links(self, x: Melody, y: Melody) -> Iterator[Link]:
        a, b = self.prepare([x, y]).split()
        moves = empty_moves(a, b)
        _, i, j = _align(a, b, self._counts.copy(), self._total, _TABLES, moves)
        endings = [(len(a) - i, 0, False), (0, len(b) - j, False)]
        return links_of(retrace(moves, a[:i], b[:j]) + endings, lead=2)
