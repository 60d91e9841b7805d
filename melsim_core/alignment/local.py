"""Local alignment of two melodies, scored in bits, in any key and at any tempo.

An alignment is a chain of pairs of notes that agree in pitch under one transposition. A step from
one pair to the next earns the bits that a stranger would need to guess it. A step may pass over a
few notes that are changed, added or missing, and pays for them.
"""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.runtime import compiled
from melsim_core.melody import Melody

from .reference import (
    SYMBOLS,
    Reference,
    gaps_before,
    interval_symbols,
    rhythm_symbols,
    run_codes,
)

# The bits for a step of a + 1 notes in one melody and b + 1 in the other, at [a, b].
_STEPS = np.array(
    [
        [-0.2, -2.5, -4.5, -6.0],
        [-2.5, -2.0, -4.5, -6.0],
        [-4.5, -4.5, -4.0, -6.0],
        [-6.0, -6.0, -6.0, -6.0],
    ]
)
_REACH = len(_STEPS)
_IN_TIME = 0.5  # the bits for passing over notes, and arriving on time
_OUT_OF_TIME = -1.5
_SAME_TEMPO = 1.15  # the largest ratio between two tempos that agree
_MOST_LOST = 14.0  # an alignment ends once it has fallen so many bits below its best
_MOST_BITS = 7.0  # for one interval or one note value
_SMOOTHING = 8.0  # the weight of the more general estimate, in notes


class Line(NamedTuple):
    """A melody as the alignment takes it."""

    pitches: Ints
    onsets: Floats
    interval_bits: Floats
    rhythm_bits: Floats

    def part(self, start: int, stop: int) -> "Line":
        return Line._make(values[start:stop] for values in self)


class Match(NamedTuple):
    """Two stretches of notes that align, as slices."""

    bits: float
    x_start: int
    x_stop: int
    y_start: int
    y_stop: int


def _probabilities(symbols: Ints) -> Floats:
    """The probability of each symbol after each two, by `run_codes`, smoothed by shorter runs."""
    found = np.full(SYMBOLS, 1 / SYMBOLS)
    for length in (1, 2, 3):
        counts = np.bincount(run_codes(symbols, length), minlength=SYMBOLS**length)
        counts = counts.reshape((SYMBOLS,) * length)
        found = (counts + _SMOOTHING * found) / (counts.sum(axis=-1, keepdims=True) + _SMOOTHING)
    return found.ravel()


def _bits(symbols: Ints, probabilities: Floats) -> Floats:
    """How surprising each symbol is, in the reference and among the melody's other notes."""
    general = probabilities[run_codes(symbols, 3)]
    pairs = run_codes(symbols, 2)
    contexts = pairs // SYMBOLS
    alike = np.bincount(pairs)[pairs] - 1
    chances = np.bincount(contexts)[contexts] - 1
    own = (alike + _SMOOTHING * general) / (chances + _SMOOTHING)
    return np.minimum(-np.log2((general + own) / 2), _MOST_BITS)


class Rarity:
    """How rare each interval and note value is in a reference, after the two before it."""

    def __init__(self, reference: Reference) -> None:
        self._intervals = _probabilities(reference.intervals[reference.places > 0])
        self._rhythms = _probabilities(reference.rhythms[reference.places > 1])

    def line(self, melody: Melody) -> Line:
        return Line(
            melody.pitches.copy(),
            melody.onsets.copy(),
            _bits(interval_symbols(melody.pitches), self._intervals),
            _bits(rhythm_symbols(gaps_before(melody)), self._rhythms),
        )


@compiled(forceinline=True)
def _agree(tempo: float, other: float) -> bool:
    return tempo < _SAME_TEMPO * other and other < _SAME_TEMPO * tempo


@compiled()
def best_match(x: Line, y: Line, x_used: Ints, y_used: Ints) -> tuple[float, int, int, int, int]:
    """The fields of the strongest `Match`. It pairs no used note of x with a used note of y."""
    shape = (_REACH + 1, len(y.pitches))  # only the last few rows are kept
    bits = np.zeros(shape)
    peaks = np.zeros(shape)
    last_tempos = np.zeros(shape)  # y's time over x's in the last step; 0 before any step
    held_tempos = np.zeros(shape)  # the last tempo that two steps agreed on
    x_starts = np.zeros(shape, np.int64)
    y_starts = np.zeros(shape, np.int64)
    best = (0.0, 0, 0, 0, 0)
    for i in range(len(x.pitches)):
        row = i % (_REACH + 1)
        for j in range(len(y.pitches)):
            bits[row, j] = peaks[row, j] = last_tempos[row, j] = held_tempos[row, j] = 0.0
            x_starts[row, j] = i
            y_starts[row, j] = j
            if x_used[i] and y_used[j]:
                bits[row, j] = -np.inf
                continue
            shift = y.pitches[j] - x.pitches[i]
            for a in range(min(_REACH, i)):
                i0 = i - a - 1
                row0 = i0 % (_REACH + 1)
                for b in range(min(_REACH, j)):
                    j0 = j - b - 1
                    if y.pitches[j0] - x.pitches[i0] != shift:
                        continue
                    is_next = a == 0 and b == 0
                    if not is_next and bits[row0, j0] <= 0:
                        continue
                    total = bits[row0, j0] + _STEPS[a, b]
                    if is_next:
                        total += min(x.interval_bits[i], y.interval_bits[j])
                    tempo = (y.onsets[j] - y.onsets[j0]) / (x.onsets[i] - x.onsets[i0])
                    held = held_tempos[row0, j0]
                    if _agree(tempo, last_tempos[row0, j0]) or _agree(tempo, held):
                        held = tempo
                        total += min(x.rhythm_bits[i], y.rhythm_bits[j]) if is_next else _IN_TIME
                    elif last_tempos[row0, j0] > 0:
                        total += _OUT_OF_TIME
                    if total > bits[row, j] and total > peaks[row0, j0] - _MOST_LOST:
                        bits[row, j] = total
                        peaks[row, j] = max(total, peaks[row0, j0])
                        last_tempos[row, j] = tempo
                        held_tempos[row, j] = held
                        x_starts[row, j] = x_starts[row0, j0]
                        y_starts[row, j] = y_starts[row0, j0]
            if bits[row, j] > best[0]:
                best = (bits[row, j], x_starts[row, j], i + 1, y_starts[row, j], j + 1)
    return best


def matches(x: Line, y: Line, least_bits: float) -> list[Match]:
    """The strongest match, and then each next strongest that brings new notes of x or of y."""
    x_used = np.zeros(len(x.pitches), np.int64)
    y_used = np.zeros(len(y.pitches), np.int64)
    found = []
    while (match := Match(*best_match(x, y, x_used, y_used))).bits > least_bits:
        found.append(match)
        x_used[match.x_start : match.x_stop] = 1
        y_used[match.y_start : match.y_stop] = 1
    return found


@compiled()
def bits_within(passage: Line, pitches: Ints, onsets: Floats, starts: Ints, stops: Ints) -> Floats:
    """The bits of a passage's best match in each stretch of other notes, by its own rarity."""
    found = np.zeros(len(starts))
    unused = np.zeros(max(len(pitches), len(passage.pitches)), np.int64)
    for k in range(len(starts)):
        start = starts[k]
        stop = stops[k]
        unknown = np.full(stop - start, _MOST_BITS)
        other = Line(pitches[start:stop], onsets[start:stop], unknown, unknown)
        found[k] = best_match(passage, other, unused, unused)[0]
    return found
