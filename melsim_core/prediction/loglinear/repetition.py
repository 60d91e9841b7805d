"""Short-term memory: each earlier note of the melody votes, by how alike its context was."""

import numpy as np

from melsim_core._support.arrays import Ints
from melsim_core._support.runtime import compiled

from .history import GRID, MOVES, REACH, WIDER, History

SPAN = 256  # the earlier notes that vote

# Who votes for their own pitch, and then who votes for their own interval, in the order of `_vote`.
_FOR_PITCH = [
    *("all", "recent", "same accent", "1 pitch", "1 pitch, recent", "1 pitch and rhythm"),
    *("2 pitches", "2 pitches and rhythm", "3 pitches", "5 pitches", "8 pitches"),
    *("3 IOIs", "6 IOIs", "bars apart", "phrases apart", "like the opening"),
    *("alike lately", "alike for long", "alike in time"),
]
_FOR_INTERVAL = ["all", "1 step", "2 steps and rhythm", "same rhythm", "alike in shape"]
_VOTES = [
    *(f"pitch, {name}" for name in _FOR_PITCH),
    *(f"interval, {name}" for name in _FOR_INTERVAL),
    *("steps, alike in shape", "pitch class, all", "pitch class, recent"),
]
_GROUPS = {"pitch class, all": "scale", "pitch class, recent": "scale"}
FEATURES = [
    (_GROUPS.get(name, "repetition"), f"{name}: {kind}")
    for kind in ("count", "share")
    for name in _VOTES
]

_PITCH_VOTES = len(_FOR_PITCH)
_OWN_VOTES = _PITCH_VOTES + len(_FOR_INTERVAL)
_ALL_VOTES = len(_VOTES)
_RECENCY = 0.88 ** np.arange(SPAN + 1)
_STEPS = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 8, 8, 9])  # for each size of interval


def describe(notes: History, out: np.ndarray) -> None:
    """Fill in `FEATURES`."""
    counts = out[:_ALL_VOTES]
    counts[:] = 0
    intervals = np.clip(notes.pitches - notes.fact("previous"), -REACH, REACH)
    steps = np.sign(intervals) * _STEPS[abs(intervals)]
    accents = notes.fact("accent1").astype(np.int64)
    for start, stop in zip(notes.starts[:-1], notes.starts[1:], strict=True):
        own = slice(start, stop)
        arrays = notes.pitches[own], notes.times[own], notes.moves[own], steps[own], accents[own]
        _vote(*arrays, counts, start)
    totals = counts @ np.ones(MOVES, np.float32)
    np.divide(counts, totals[..., None] + 0.5, out=out[_ALL_VOTES:])
    counts *= 2
    counts += 1
    np.log(counts, out=counts)


@compiled(fastmath=True)
def _vote(
    pitches: Ints, times: Ints, moves: Ints, steps: Ints, accents: Ints, out: np.ndarray, start: int
) -> None:
    """Count the votes at each note of one melody.

    The arrays below are indexed by how many notes back the voter is. Runs count the matches that
    lead up to the two notes. Likenesses do too, but fade and so survive a mismatch.
    """
    pitch_run = np.zeros(SPAN + 1, np.int64)
    step_run = np.zeros(SPAN + 1, np.int64)
    rhythm_run = np.zeros(SPAN + 1, np.int64)
    lately = np.zeros(SPAN + 1)
    for_long = np.zeros(SPAN + 1)
    shape = np.zeros(SPAN + 1)
    in_time = np.zeros((2, SPAN + 2))  # notes are paired by time, so that ornaments do no harm
    votes = np.zeros(_OWN_VOTES)
    tally = np.zeros((MOVES, _OWN_VOTES))
    for note in range(1, len(pitches)):
        last = note - 1
        ioi = times[note] - times[last]
        earliest = max(note - SPAN, 0)
        partner = last
        tally[:] = 0
        for voter in range(last, earliest - 1, -1):
            back = note - voter
            lag = times[note] - times[voter]
            same_pitch = voter > 0 and pitches[voter - 1] == pitches[last]
            same_step = voter > 1 and steps[voter - 1] == steps[last]
            same_ioi = voter > 0 and times[voter] - times[voter - 1] == ioi
            same_accent = accents[voter] == accents[note]
            pitch_run[back] = pitch_run[back] + 1 if same_pitch else 0
            step_run[back] = step_run[back] + 1 if same_step else 0
            rhythm_run[back] = rhythm_run[back] + 1 if same_ioi else 0
            rhythm = 0.3 if same_ioi else -0.3
            pitch = 0.7 if same_pitch else -0.3
            lately[back] = 0.6 * lately[back] + pitch + rhythm
            for_long[back] = 0.88 * for_long[back] + pitch + rhythm
            shape[back] = 0.7 * shape[back] + (0.7 if same_step else -0.3) + rhythm

            while partner >= earliest and times[partner] > times[last] - lag:
                partner -= 1
            likeness = 0.0
            if earliest <= partner < last:
                likeness = 0.8 * in_time[last % 2, last - partner]
                likeness += 0.7 if pitches[partner] == pitches[last] else -0.3
                likeness += 0.2 if times[partner] == times[last] - lag else -0.3
            in_time[note % 2, back] = likeness

            bars_apart = lag % (3 * GRID) == 0 or lag % (4 * GRID) == 0
            phrases_apart = lag % (12 * GRID) == 0 or lag % (8 * GRID) == 0
            metre = 1.0 if bars_apart else 0.15
            if phrases_apart:
                metre = 2.0
            votes[0] = 1
            votes[1] = _RECENCY[back]
            votes[2] = same_accent
            votes[3] = same_pitch
            votes[4] = _RECENCY[back // 2] if same_pitch else 0
            votes[5] = same_pitch and same_ioi and same_accent
            votes[6] = pitch_run[back] >= 2
            votes[7] = pitch_run[back] >= 2 and rhythm_run[back] >= 2
            votes[8] = pitch_run[back] >= 3
            votes[9] = pitch_run[back] >= 5
            votes[10] = pitch_run[back] >= 8
            votes[11] = rhythm_run[back] >= 3
            votes[12] = rhythm_run[back] >= 6
            votes[13] = _RECENCY[back // 2] if bars_apart else 0
            votes[14] = phrases_apart and same_accent
            votes[15] = metre if pitch_run[back] == voter and same_accent else 0
            votes[16] = metre * _strength(lately[back], 0.6)
            votes[17] = metre * _strength(for_long[back], 0.25)
            votes[18] = metre * _strength(likeness, 0.45)
            votes[19] = 1
            votes[20] = same_step
            votes[21] = step_run[back] >= 2 and same_ioi
            votes[22] = metre * _RECENCY[back // 2] if rhythm_run[back] >= 2 else 0
            votes[23] = metre * _RECENCY[back // 3] * _strength(shape[back], 0.6)

            interval = pitches[voter] - pitches[last]
            move = interval + REACH if abs(interval) <= REACH else WIDER
            for k in range(_PITCH_VOTES):
                tally[move, k] += votes[k]
            if voter > 0:
                for k in range(_PITCH_VOTES, _OWN_VOTES):
                    tally[moves[voter], k] += votes[k]
        _write(tally, out, start + note)


@compiled(forceinline=True)
def _strength(likeness: float, rate: float) -> float:
    """About exp(4 * rate * likeness) / 20, and much quicker."""
    root = max(1 + rate * likeness / 2, 0.0)
    return root**8 / 20


@compiled(fastmath=True)
def _write(tally: np.ndarray, out: np.ndarray, note: int) -> None:
    """Store one note's votes, and share some among moves of the same steps or pitch class."""
    for k in range(_OWN_VOTES):
        for move in range(MOVES):
            out[k, note, move] = tally[move, k]
    for move in range(WIDER):
        for other in range(max(move - 1, 0), min(move + 2, WIDER)):
            if _STEPS[abs(other - REACH)] == _STEPS[abs(move - REACH)]:
                out[_OWN_VOTES, note, move] += tally[other, _OWN_VOTES - 1]
        for other in range(move % 12, WIDER, 12):
            out[_OWN_VOTES + 1, note, move] += tally[other, 0]
            out[_OWN_VOTES + 2, note, move] += tally[other, 1]
