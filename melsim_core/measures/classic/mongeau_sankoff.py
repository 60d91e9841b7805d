"""Mongeau and Sankoff's edit distance, in which notes can also be split and merged."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.checks import check_non_negative
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core.estimation import keys_of
from melsim_core.keys import Key
from melsim_core.measures.batching import over_pairs
from melsim_core.measures.pair_alignment import (
    AligningMeasure,
    Link,
    Moves,
    empty_moves,
    links_of,
    retrace,
)
from melsim_core.melody import TICKS, Melody, to_ticks

MAX_GROUP = 64  # the most events that one can be split into; it keeps time and memory in bounds

# The cost of an interval, by its size in scale steps and in semitones, over any number of octaves.
_BY_STEPS = np.tile([0, 0.9, 0.2, 0.5, 0.1, 0.35, 0.8], 24)
_BY_SEMITONES = np.tile([0.6, 2.6, 2.3, 1, 1, 1.6, 1.8, 0.8, 1.3, 1.3, 2.2, 2.5], 24)
_AGAINST_REST = 0.1

# An event is a row of three: semitones and scale steps above a tonic, and its length in ticks.
_SEMITONES, _STEPS, _TICKS = range(3)
_NONE = -1  # the semitones of a rest, and the steps of a note outside the scale


class Events(NamedTuple):
    """Each melody's notes and rests."""

    rows: Sequences
    heights: Floats  # each melody's mean semitones above its tonic


def _events(melody: Melody, key: Key) -> Ints:
    """The melody's notes and the rests between them."""
    lowest = melody.pitches.min()
    semitones = melody.pitches - lowest + (lowest - key.tonic) % 12
    scale = np.sort((7 * (key.sharps + np.arange(-1, 6)) - key.tonic) % 12)
    degrees = np.full(12, _NONE)
    degrees[scale] = np.arange(7)
    degree = degrees[semitones % 12]
    lengths = np.maximum(to_ticks(melody.durations), 1)
    until_next = np.append(melody.ioi_ticks[1:], lengths[-1])

    # Every note is followed by a rest, which is dropped if it has no length.
    events = np.full((2 * len(melody), 3), _NONE)
    notes = events[0::2]
    notes[:, _SEMITONES] = semitones
    notes[:, _STEPS] = np.where(degree == _NONE, _NONE, degree + semitones // 12 * 7)
    notes[:, _TICKS] = np.minimum(lengths, until_next)
    events[1::2, _TICKS] = until_next - lengths
    return events[events[:, _TICKS] > 0]


@compiled(forceinline=True)
def _pitch_cost(x: Ints, i: int, y: Ints, j: int, octaves: int) -> float:
    if x[i, _SEMITONES] == _NONE or y[j, _SEMITONES] == _NONE:
        return 0.0 if x[i, _SEMITONES] == y[j, _SEMITONES] else _AGAINST_REST
    semitones = abs(x[i, _SEMITONES] - y[j, _SEMITONES] - 12 * octaves)
    if semitones == 0:
        return 0.0
    if x[i, _STEPS] == _NONE or y[j, _STEPS] == _NONE:
        return _BY_SEMITONES[semitones]
    return _BY_STEPS[abs(x[i, _STEPS] - y[j, _STEPS] - 7 * octaves)]


@compiled()
def _cost(x: Ints, y: Ints, rise: float, per_tick: float, moves: Moves | None) -> float:
    """The least total cost, with y raised by the octaves nearest to `rise` semitones.

    A group stops growing once it is as long as its partner: a further note is no dearer inserted.
    """
    octaves = round(rise / 12)
    # Both tables keep only their latest rows, in a ring.
    kept = min(len(x), MAX_GROUP) + 1
    table = np.zeros((kept, len(y) + 1))
    pitch_costs = np.empty((kept, len(y)))
    for j in range(len(y)):
        table[0, j + 1] = table[0, j] + per_tick * y[j, _TICKS]
    for i in range(len(x)):
        above = i % kept
        here = (i + 1) % kept
        x_ticks = x[i, _TICKS]
        table[here, 0] = table[above, 0] + per_tick * x_ticks
        for j in range(len(y)):
            y_ticks = y[j, _TICKS]
            pitch_cost = _pitch_cost(x, i, y, j, octaves)
            pitch_costs[above, j] = pitch_cost
            best = table[above, j] + (pitch_cost + per_tick * abs(x_ticks - y_ticks))
            move = (1, 1)

            # One event of x against several of y.
            group = 1
            group_cost = pitch_cost
            spare = x_ticks - y_ticks
            while spare > 0 and group <= j and group < MAX_GROUP:
                group_cost += pitch_costs[above, j - group]
                spare -= y[j - group, _TICKS]
                cost = table[above, j - group] + (group_cost + per_tick * abs(spare))
                group += 1
                if cost < best:
                    best = cost
                    move = (1, group)

            # Several events of x against one of y.
            group = 1
            group_cost = pitch_cost
            spare = y_ticks - x_ticks
            row = above
            while spare > 0 and group <= i and group < MAX_GROUP:
                row = row - 1 if row else kept - 1
                group_cost += pitch_costs[row, j]
                spare -= x[i - group, _TICKS]
                cost = table[row, j] + (group_cost + per_tick * abs(spare))
                group += 1
                if cost < best:
                    best = cost
                    move = (group, 1)

            x_alone = table[above, j + 1] + per_tick * x_ticks
            y_alone = table[here, j] + per_tick * y_ticks
            table[here, j + 1] = min(min(best, x_alone), y_alone)
            if moves is not None:
                if min(x_alone, y_alone) < best:
                    move = (1, 0) if x_alone <= y_alone else (0, 1)
                moves[i + 1, j + 1] = move
    return table[len(x) % kept, len(y)]


@compiled()
def _costs(xs: Events, ys: Events, i: Ints, j: Ints, per_tick: float) -> Floats:
    costs = np.empty(len(i))
    for k in range(len(i)):
        rise = xs.heights[i[k]] - ys.heights[j[k]]
        x = sequence_at(xs.rows, i[k])
        y = sequence_at(ys.rows, j[k])
        costs[k] = _cost(x, y, rise, per_tick, None)
    return costs


class MongeauSankoff(AligningMeasure):
    """The cheapest way to edit one melody into the other, splitting and merging notes too.

    Replacing a note costs more the more dissonant the interval, plus `k` for each semiquaver
    gained or lost (Mongeau & Sankoff 1990). Equal pitches cost nothing, nor do two rests. A note
    splits into at most 64. Pitches count from each melody's tonic, in the octaves that bring the
    mean pitches closest. Minor is natural minor, and a missing key is estimated, with a notice.

    The total is 0 or more, and is not divided by length. It is symmetric, ignores key and delay
    but not tempo, and needs one note.

    Parameters
    ----------
    k : float, default 0.348
        The cost of a semiquaver's difference in length.

    Examples
    --------
    >>> x = Melody([60, 60, 65, 67], [0, 1, 2, 3], key="C")
    >>> y = Melody([60, 64, 67], [0, 2, 3], key="C")
    >>> MongeauSankoff()(x, y), MongeauSankoff().align(x, y).operation.tolist()
    (0.9, ['split', 'split', 'substitute', 'match'])
    """

    symmetric = True
    invariances = frozenset({"transposition", "delay"})
    block_size = 128

    def __init__(self, *, k: float = 0.348) -> None:
        self._per_tick = check_non_negative("k", k) * 4 / TICKS
        self.name = f"Mongeau–Sankoff (k {k:g})"

    def prepare(self, melodies: Sequence[Melody]) -> Events:
        each = list(map(_events, melodies, keys_of(melodies)))
        heights = [events[events[:, _SEMITONES] != _NONE, _SEMITONES].mean() for events in each]
        return Events(Sequences.of(each), np.array(heights))

    def compare(self, xs: Events, ys: Events, i: Ints, j: Ints) -> Floats:
        return over_pairs(_costs, xs, ys, i, j, self._per_tick)

    def links(self, x: Melody, y: Melody) -> Iterator[Link]:
        rows, heights = self.prepare([x, y])
        a, b = rows.split()
        moves = empty_moves(a, b)
        rise = heights[0] - heights[1]
        _cost(a, b, rise, self._per_tick, moves)
        sounds = [_SEMITONES, _TICKS]
        raised = b[:, sounds] + [12 * round(rise / 12), 0]
        # The steps count events, and the links count notes alone.
        x_is_note = iter((a[:, _SEMITONES] != _NONE).tolist())
        y_is_note = iter((b[:, _SEMITONES] != _NONE).tolist())
        return links_of(
            (sum(islice(x_is_note, down)), sum(islice(y_is_note, across)), is_same)
            for down, across, is_same in retrace(moves, a[:, sounds], raised)
        )
