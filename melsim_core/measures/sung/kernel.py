"""Following a singer through a tune, by dynamic programming over their notes.

Each path carries running estimates of the singer's key and tempo, so both may drift. A step
matches one sung note with one or more of the tune's, or several sung notes with one. It may also
leave a sung note unmatched, or skip a passage of the tune. A path starts and ends anywhere.
"""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled

MOST_JOINED = 4  # notes of one melody that can stand for one of the other
# What is known of a note. The last 1, 2 ... notes take the times in TOTAL, whose logs are in SPAN.
PITCH, MOVES, WEIGHT, KEY_GAIN, TEMPO_GAIN, TOTAL = range(6)
SPAN = TOTAL + MOST_JOINED
COLUMNS = SPAN + MOST_JOINED


class Costs(NamedTuple):
    """What each departure from the tune costs. A semitone's error on a usual note costs about 1."""

    in_tune: float  # semitones of error that cost only half as much
    wrong_pitch: float  # the most that an error of pitch can cost
    octave: float  # an octave slip
    timing: float  # for each doubling of a note's time
    wrong_timing: float  # the most doublings that count
    split: float  # singing one note as two
    merge: float  # singing two notes as one, if they have the same pitch
    slur: float  # the same, if they do not
    added: float  # a usual note that matches nothing
    skip: float  # leaving out a passage of the tune
    late_start: float  # starting after the tune's first note
    key_drift: float  # the least share of a pitch error by which the key follows it
    key_step: float  # the most semitones of an error that the key follows
    tempo_drift: float  # the least share of a timing error by which the tempo follows it
    emphasis: float  # the power of its duration by which a note is weighted


class _Paths(NamedTuple):
    """The best path to each pair of notes, ``[i % rows, j]``.

    It has used i notes of x, and ends with note j - 1 of y. Every step takes a note of x, so a
    whole row is worked out at once, in loops that the compiler vectorises.
    """

    costs: Floats
    keys: Floats  # NaN until a note is matched
    tempos: Floats
    steps: np.ndarray  # the last: 0 for an added note, k for k notes of x, and -k for k notes of y
    scratch: Floats  # [3, j]


_ROWS = MOST_JOINED + 1
_SKIP = MOST_JOINED + 1  # a step of this much or more is a skip, and the rest says from where
_inner = compiled(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@compiled(forceinline=True)
def _smaller(a: float, b: float) -> float:
    return a if a < b else b  # unlike min, this is one vector instruction


@compiled(forceinline=True)
def _clipped(value: float, limit: float) -> float:
    return -_smaller(-_smaller(value, limit), limit)


@compiled(forceinline=True)
def _pitch_cost(error: float, costs: Costs) -> float:
    size = abs(error)
    near = size - _smaller(size, costs.in_tune) * np.float32(0.5)
    return _smaller(_smaller(near, costs.wrong_pitch), costs.octave + abs(size - np.float32(12)))


@_inner
def _try_step(
    x: Floats, y: Floats, i: int, own: int, theirs: int, costs: Costs, paths: _Paths
) -> None:
    """Extend the paths by a step of `own` notes of x and `theirs` of y, where that is better."""
    count = np.uint64(y.shape[1] + 1 - theirs)
    before = (i - own) % len(paths.costs)
    row = i % len(paths.costs)
    keys = paths.scratch[0]
    tempos = paths.scratch[1]
    totals = paths.scratch[2]
    pitch = x[PITCH, i - 1]
    span = x[SPAN + own - 1, i - 1]
    pitches = y[PITCH, theirs - 1 :]
    spans = y[SPAN + theirs - 1, theirs - 1 :]

    timing = costs.timing if i < x.shape[1] else np.float32(0)  # the last note's time is unknown
    joining = costs.split * np.float32(own - 1) + costs.merge * np.float32(theirs - 1)
    last_costs = paths.costs[before]
    last_keys = paths.keys[before]
    last_tempos = paths.tempos[before]
    for j in range(count):
        is_first = np.isnan(last_keys[j])
        keys[j] = pitch - pitches[j] if is_first else last_keys[j]
        tempos[j] = span - spans[j] if is_first else last_tempos[j]
        late = _smaller(abs(span - spans[j] - tempos[j]), costs.wrong_timing)
        totals[j] = last_costs[j] + joining + timing * late

    # The pitch error of each pair of notes counts by its share of the step.
    lengths = y[TOTAL + theirs - 1, theirs - 1 :]
    for k in range(i - own, i):
        sung = x[PITCH, k]
        weight = x[WEIGHT, k]
        for offset in range(theirs):
            written = y[PITCH, offset:]
            length = y[TOTAL, offset:]
            slur = costs.slur if offset else np.float32(0)
            moves = y[MOVES, offset:]
            for j in range(count):
                error = _pitch_cost(sung - written[j] - keys[j], costs)
                totals[j] += weight * error * length[j] / lengths[j] + slur * moves[j]

    key_gain = max(x[KEY_GAIN, i - 1], costs.key_drift)
    tempo_gain = max(x[TEMPO_GAIN, i - 1], costs.tempo_drift)
    for j in range(count):
        keys[j] += key_gain * _clipped(pitch - pitches[j] - keys[j], costs.key_step)
        tempos[j] += tempo_gain * _clipped(span - spans[j] - tempos[j], costs.wrong_timing)
    step = np.float32(own if theirs == 1 else -theirs)
    best = paths.costs[row, theirs:]
    steps = paths.steps[row, theirs:]
    best_keys = paths.keys[row, theirs:]
    best_tempos = paths.tempos[row, theirs:]
    for j in range(count):
        is_better = totals[j] < best[j]
        best_keys[j] = keys[j] if is_better else best_keys[j]
        best_tempos[j] = tempos[j] if is_better else best_tempos[j]
    for j in range(count):
        is_better = totals[j] < best[j]
        steps[j] = step if is_better else steps[j]
        best[j] = totals[j] if is_better else best[j]


@_inner
def _try_skips(row: int, ends: int, costs: Costs, paths: _Paths) -> None:
    """Move the best path so far to each later note of y, where that is better."""
    best = paths.costs[row]
    origin = 0
    for j in range(1, ends):
        if best[j] < best[origin]:
            origin = j
        elif best[origin] + costs.skip < best[j]:
            best[j] = best[origin] + costs.skip
            paths.keys[row, j] = paths.keys[row, origin]
            paths.tempos[row, j] = paths.tempos[row, origin]
            paths.steps[row, j] = _SKIP + origin


@compiled(_nrt=False)
def _follow(x: Floats, y: Floats, costs: Costs, paths: _Paths) -> int:
    """Fill in the paths of x through y, and return where in y the best of all ends."""
    ends = y.shape[1] + 1
    rows = len(paths.costs)
    for j in range(ends):
        paths.costs[0, j] = costs.late_start if j else 0.0
        paths.keys[0, j] = np.nan
    for i in range(1, x.shape[1] + 1):
        row = i % rows
        above = (i - 1) % rows
        for j in range(ends):
            paths.costs[row, j] = paths.costs[above, j] + costs.added * x[WEIGHT, i - 1]
            paths.keys[row, j] = paths.keys[above, j]
            paths.tempos[row, j] = paths.tempos[above, j]
            paths.steps[row, j] = 0
        one = np.int64(1)
        for theirs in range(1, min(MOST_JOINED + 1, ends)):
            _try_step(x, y, i, one, theirs, costs, paths)
        for own in range(2, min(MOST_JOINED, i) + 1):
            _try_step(x, y, i, own, one, costs, paths)
        _try_skips(row, ends, costs, paths)
    last = paths.costs[x.shape[1] % rows]
    end = 0
    for j in range(ends):
        if last[j] < last[end]:
            end = j
    return end


def _allocate(rows: int, notes: int) -> _Paths:
    costs, keys, tempos, steps = np.zeros((4, rows, notes + 1), np.float32)
    return _Paths(costs, keys, tempos, steps, np.zeros((3, notes + 1), np.float32))


@compiled(forceinline=True)
def _melody(notes: Sequences, k: int) -> Floats:
    values = sequence_at(notes, k)
    return values.reshape((COLUMNS, len(values) // COLUMNS))


@compiled()
def _least_costs(
    xs: Sequences, ys: Sequences, i: Ints, j: Ints, costs: Costs, paths: _Paths
) -> Floats:
    found = np.empty(len(i))
    for k in range(len(i)):
        x = _melody(xs, i[k])
        end = _follow(x, _melody(ys, j[k]), costs, paths)
        found[k] = paths.costs[x.shape[1] % _ROWS, end] / x.shape[1]
    return found


def least_costs(xs: Sequences, ys: Sequences, i: Ints, j: Ints, costs: Costs) -> Floats:
    """The cost of the best path of each x through its y, for each of x's notes."""
    paths = _allocate(_ROWS, ys.lengths.max() // COLUMNS)
    return _least_costs(xs, ys, i, j, _single(costs), paths)


def _single(costs: Costs) -> Costs:
    return Costs._make(np.array(costs, np.float32))


def best_steps(x: Floats, y: Floats, costs: Costs) -> list[tuple[range, range]]:
    """The notes of x and of y that each step of the best path takes."""
    x = x.reshape(COLUMNS, -1)
    y = y.reshape(COLUMNS, -1)
    i = x.shape[1]
    paths = _allocate(i + 1, y.shape[1])
    j = _follow(x, y, _single(costs), paths)
    found = []
    while i:
        step = int(paths.steps[i, j])
        if step >= _SKIP:
            j = step - _SKIP
            continue
        own = max(step, 1)
        theirs = 1 if step > 0 else -step
        found.append((range(i - own, i), range(j - theirs, j)))
        i -= own
        j -= theirs
    return found[::-1]


def describe(
    pitches: Floats, gaps: Floats, shares: Floats, starts: Ints, emphasis: float
) -> Sequences:
    """For each melody, its `COLUMNS` one after another.

    `gaps` has, for each note, the time until the next. `shares` is the part of that for which it
    sounds. Pitches are made relative to the melody's first, and times and weights to their means.
    """
    counts = np.diff(starts)
    firsts = np.repeat(starts[:-1], counts)

    def relative(values: Floats) -> Floats:
        return values / np.repeat(np.add.reduceat(values, starts[:-1]) / counts, counts)

    def share_so_far(values: Floats) -> Floats:
        sums = np.cumsum(values)
        return values / (sums - (sums - values)[firsts])

    lengths = relative(gaps)
    weights = relative((lengths * shares) ** emphasis)
    # A total that reaches into another melody is never used.
    totals = np.cumsum([np.roll(lengths, back) for back in range(MOST_JOINED)], axis=0)
    moves = np.diff(pitches, prepend=0) != 0
    gains = [share_so_far(weights), share_so_far(lengths)]
    columns = [pitches - pitches[firsts], moves, weights, *gains, *totals, *np.log2(totals)]
    values = np.empty(COLUMNS * len(pitches), np.float32)
    places = np.arange(len(pitches)) + (COLUMNS - 1) * firsts
    strides = np.repeat(counts, counts)
    for k, column in enumerate(columns):
        values[places + k * strides] = column
    return Sequences(values, COLUMNS * starts)
