"""From ticks and decimals to written rhythm.

Times that already lie on a subdivision of their crotchet are kept, however fine it is. The rest
go to the coarsest grid that fits them and keeps all notes apart.
"""

import itertools
import math
from collections.abc import Sequence

from .score import Note

_PLAIN = (1, 2, 3, 4, 6, 8, 5, 7)
_FINE = (9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24, 28, 32, 48, 64)
# Rival grids, in steps to the crotchet, and how far from them a performer strays, in crotchets.
_PERFORMED = (((1,), 0.11), ((2,), 0.11), ((4, 3), 0.085), ((8, 6), 0.07), ((16, 12), 0.05))
_EARLY = _PERFORMED[0][1]


def _snapped(times: Sequence[float], steps: int) -> list[float]:
    return [round(time * steps) / steps for time in times]


def _error(times: Sequence[float], steps: int) -> float:
    return max(abs(time * steps - round(time * steps)) for time in times) / steps


def _rise(times: Sequence[float], after: float = -math.inf) -> bool:
    return all(a < b for a, b in itertools.pairwise([after, *times]))


def _written(times: list[float], quickest: float, resolution: float) -> list[float] | None:
    # A fine grid fits by chance, unless the notes are as quick or the times far more precise.
    fine = (steps for steps in _FINE if steps * quickest < 3.1 or steps * resolution < 0.03)
    for steps in itertools.chain(_PLAIN, fine):
        if _error(times, steps) < resolution and _rise(snapped := _snapped(times, steps)):
            return snapped
    return None


def _performed(times: list[float], after: float, tiers: int) -> list[float] | None:
    for rivals, tolerance in _PERFORMED[:tiers]:
        for steps in sorted(rivals, key=lambda steps: _error(times, steps)):
            if _error(times, steps) <= tolerance and _rise(new := _snapped(times, steps), after):
                return new
    return None


def _kept_apart(times: list[float], after: float) -> list[float]:
    """The last resort, for notes too close together for any ordinary grid."""
    placed = [after]
    for time in _snapped(times, 32):
        placed.append(max(time, placed[-1] + 1 / 64))
    return placed[1:]


def quantise(onsets: list[float], resolution: float) -> list[float]:
    """Rising onsets as written rhythm. `resolution` is the error of a time that was written.

    >>> quantise([0.02, 0.97, 1.52, 2.0], resolution=1 / 480)
    [0.0, 1.0, 1.5, 2.0]
    """
    if all((time * 8 + 1e-9) % 1 < 2e-9 or (time * 6 + 1e-9) % 1 < 2e-9 for time in onsets):
        return onsets
    gaps = [math.inf, *(b - a for a, b in itertools.pairwise(onsets)), math.inf]
    written: list[float | None] = []
    for _, group in itertools.groupby(onsets, lambda time: math.floor(time + resolution)):
        times = list(group)
        quickest = min(gaps[len(written) : len(written) + len(times) + 1])
        written += _written(times, quickest, resolution) or [None] * len(times)
    if written.count(None) > len(onsets) / 5:  # then the rest fit by chance
        if whole := _performed(onsets, -math.inf, tiers=3):
            return whole
        written = [None] * len(onsets)

    placed: list[float] = []
    for _, group in itertools.groupby(onsets, lambda time: math.floor(time + _EARLY)):
        times, after = list(group), placed[-1] if placed else -math.inf
        known = [
            time for time in written[len(placed) : len(placed) + len(times)] if time is not None
        ]
        if len(known) == len(times) and _rise(known, after):
            placed += known
        else:
            placed += _performed(times, after, len(_PERFORMED)) or _kept_apart(times, after)
    return placed


def note_values(notes: list[Note], onsets: list[float], resolution: float) -> list[float]:
    """The durations of notes that move to `onsets`, without legato overlaps or small gaps."""
    values = []
    rooms = [*(b - a for a, b in itertools.pairwise(onsets)), math.inf]
    for note, room in zip(notes, rooms, strict=True):
        if note.duration > room - 2 * resolution:
            values.append(room)
        else:
            exact = _written([0, note.duration], note.duration, resolution)
            values.append(exact[1] if exact else 0)
    if values.count(0) > len(values) / 5:  # then the rest fit by chance
        values = [0] * len(values)
    return [
        value or _sounded(note.duration, room)
        for value, note, room in zip(values, notes, rooms, strict=True)
    ]


def _sounded(duration: float, room: float) -> float:
    """The written value of a note that was held for `duration`, with `room` until the next."""
    if room - duration < min(room / 4, 0.45):
        return room
    step = 0.25 if duration < 0.75 else 0.5
    return min(max(math.ceil(duration / step - 0.15), 1) * step, room)
