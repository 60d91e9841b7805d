"""What NoisyCopy knows of each note, all of it worked out from pitches and onsets."""

from typing import Any

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.runtime import compiled

FEATURES = ("interval", "rhythm", "length", "accent", "phrase", "height", "pitch")
INTERVAL, RHYTHM, LENGTH, ACCENT, PHRASE, HEIGHT, PITCH = range(len(FEATURES))
SIZES = (13, 13, 14, 9, 9, 13, 12)  # how many symbols each feature has
USUAL = (6, 6, 5, 4, 4, 6, 0)  # the symbol for a repeated pitch, an even rhythm, and so on
UNKNOWN = 14  # such as the interval to the first note, or the length of the last

_PULSE = 720  # time is counted in these parts of the median time between onsets
_INTERVAL_CLASSES = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 5, 5, 6)  # unison, second ... octave or more
_PERIODS = (2, 3, 4, 6, 8, 12)  # in pulses


@compiled()
def _median(values: Ints) -> int:
    """The upper median, and at least 1. It bisects, since numba takes seconds to compile a sort."""
    low = 1
    high = 1
    for value in values:
        high = max(high, value)
    while low < high:
        middle = (low + high) // 2
        at_most_middle = 0
        for value in values:
            if value <= middle:
                at_most_middle += 1
        if at_most_middle > len(values) // 2:
            high = middle
        else:
            low = middle + 1
    return low


@compiled()
def _times(ioi_ticks: Ints) -> Ints:
    """Onsets as whole numbers that are the same at every tempo."""
    times = np.zeros(len(ioi_ticks), np.int64)
    pulse = _median(ioi_ticks)
    for i in range(1, len(times)):
        # Rounding at .37 keeps every simple ratio well away from a tie.
        times[i] = times[i - 1] + max(int(_PULSE * min(ioi_ticks[i] / pulse, 64.0) + 0.37), 1)
    return times


@compiled()
def _above_neighbours(values: Floats, reach: int) -> Floats:
    """Each value less the mean of those within `reach` places."""
    result = np.empty(len(values))
    for i in range(len(values)):
        start = max(i - reach, 0)
        stop = min(i + reach + 1, len(values))
        total = 0.0
        for k in range(start, stop):
            total += values[k]
        result[i] = values[i] - total / (stop - start)
    return result


@compiled()
def _accents(times: Ints) -> Floats:
    """Metrical weight, in standard deviations: how long the notes are at like places nearby.

    No one metre is chosen. Every period counts, up to four times over in each direction.
    """
    n = len(times)
    slack = _PULSE // 10
    lengths = np.zeros(n)
    found = np.zeros(n)
    tried = np.full(n, 1e-9)
    for i in range(n - 1):
        lengths[i] = min((times[i + 1] - times[i]) / _PULSE, 4.0)
        lengths[n - 1] = max(lengths[n - 1], lengths[i])
    for period in _PERIODS:
        for step in (-4, -3, -2, -1, 1, 2, 3, 4):
            k = 0
            for i in range(n):
                place = times[i] + step * period * _PULSE
                if -slack <= place <= times[-1] + slack:
                    while times[k] < place - slack:
                        k += 1
                    tried[i] += 1
                    if times[k] < place + slack:
                        found[i] += lengths[k]
    mean = square = 0.0
    for i in range(n):
        found[i] /= tried[i]
        mean = mean + found[i] / n
        square = square + found[i] ** 2 / n
    spread = np.sqrt(max(square - mean**2, 0.0)) + 0.05 * mean + 1e-9
    for i in range(n):
        found[i] = (found[i] - mean) / spread
    return found


@compiled()
def _ends_phrase(times: Ints, i: int) -> bool:
    """Whether note i is the last, or a long note and the longest for some way around."""
    if i == len(times) - 1:
        return True
    length = times[i + 1] - times[i]
    mean = times[-1] / (len(times) - 1)
    is_long = length > 1.3 * mean
    is_near_an_end = times[i] <= 2.8 * mean or times[-1] - times[i] <= 4 * mean
    if not is_long or is_near_an_end:
        return False
    for step in (-1, 1):
        k = i + step
        while 0 <= k < len(times) - 1 and abs(times[k] - times[i]) < 4 * mean:
            if times[k + 1] - times[k] > length * (1 - 0.01 * step):  # of equals, the later ends it
                return False
            k += step
    return True


@compiled()
def _symbol(feature: int, value: float) -> int:
    """The nearest symbol to a value, where 0 is the feature's usual symbol."""
    return min(max(int(np.floor(value + 0.5)) + USUAL[feature], 0), SIZES[feature] - 1)


@compiled()
def read_notes(pitches: Ints, ioi_ticks: Ints, symbols: Any) -> tuple[Floats, Floats]:
    """Fill ``symbols[note, feature]``, which start as `UNKNOWN`; return lengths and accents.

    A length is the base-2 logarithm of the time to the next note, relative to the notes around.
    """
    n = len(pitches)
    lengths = np.full(n, 1.5)
    relative = np.empty(n)
    for i in range(n):
        relative[i] = pitches[i] - pitches[0]
        symbols[i, PITCH] = (pitches[i] - pitches[0]) % 12
    if n == 1:
        return lengths, np.zeros(n)
    times = _times(ioi_ticks)
    logs = np.empty(n - 1)
    for i in range(n - 1):
        logs[i] = np.log2((times[i + 1] - times[i]) / _PULSE)
    longer = _above_neighbours(logs, 12)
    higher = _above_neighbours(relative, 20)
    accents = _accents(times)
    start = 0
    for i in range(n):
        symbols[i, ACCENT] = _symbol(ACCENT, 2 * accents[i])
        symbols[i, HEIGHT] = _symbol(HEIGHT, higher[i] / 1.5)
        if i:
            step = pitches[i] - pitches[i - 1]
            size = _INTERVAL_CLASSES[min(abs(step), 12)]
            symbols[i, INTERVAL] = USUAL[INTERVAL] + (size if step > 0 else -size)
        if i < n - 1:
            lengths[i] = min(max(longer[i], -2.0), 2.0)
            symbols[i, LENGTH] = _symbol(LENGTH, 3 * longer[i])
        if 0 < i < n - 1:
            symbols[i, RHYTHM] = _symbol(RHYTHM, 2 * (logs[i] - logs[i - 1]))
        if _ends_phrase(times, i):
            for k in range(start, i + 1):
                to_come = (times[i] - times[k]) / max(times[i] - times[start], 1)
                symbols[k, PHRASE] = _symbol(PHRASE, 4 - 8 * to_come)
            start = i + 1
    return lengths, accents
