"""Simulated tunes in a melody's own style, for a style that the reference music may lack."""

import itertools
from typing import Any

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core.melody import Melody, gaps_after

from .reference import TELLING_FIGURES, Reference, figures_of

MADE_UP_NAME = "tunes made up in the pair's style"

_REPEAT = 5  # notes
_SAME_LENGTH = 4  # the extra weight of a step to a note of the same length


def _repeated_notes(pitches: list[int]) -> dict[int, int]:
    """For each note in a passage that has been heard before, the note that it repeats."""
    first_heard: dict[tuple[int, ...], int] = {}
    earlier: dict[int, int] = {}
    for start in range(len(pitches) - _REPEAT + 1):
        first = first_heard.setdefault(tuple(pitches[start : start + _REPEAT]), start)
        if first < start:
            for offset in range(_REPEAT):
                earlier.setdefault(start + offset, first + offset)
    return earlier


def _transitions(labels: Ints, weights: Floats) -> Floats:
    """Cumulative chances ``[pitch, next pitch]``. The first note follows the last."""
    counts = np.zeros((labels.max() + 1,) * 2)
    np.add.at(counts, (np.roll(labels, 1), labels), weights)
    totals = counts.cumsum(axis=1)
    return totals / totals[:, -1:]


def made_up(melody: Melody, count: int) -> list[Melody]:
    """Tunes with a melody's rhythm, its first note and its pattern of repeats.

    They keep its last note too, unless that is in a repeat. Their other pitches are a Markov chain,
    whose steps are the melody's own.
    """
    pitches, labels = np.unique(melody.pitches, return_inverse=True)
    gaps = gaps_after(melody)
    lengths = np.rint(3 * np.log2(gaps / gaps[0]))
    chances = {
        length: _transitions(labels, 1.0 + _SAME_LENGTH * (lengths == length))
        for length in set(lengths)
    }
    earlier = _repeated_notes(labels.tolist())
    random = np.random.default_rng(0)
    walks = np.tile(labels, (count, 1))
    for note in range(1, len(melody)):
        if note in earlier:
            walks[:, note] = walks[:, earlier[note]]
        elif note < len(melody) - 1:
            limits = chances[lengths[note]][walks[:, note - 1]]
            walks[:, note] = (limits <= random.random((count, 1))).sum(axis=1)
    cleared: dict[str, Any] = {"spelling": None, "sung": None, "curve": None, "meta": {}}
    return [melody.replace(pitches=pitches[walk], **cleared) for walk in walks]


def made_up_strangers(melody: Melody, count: int) -> list[Melody]:
    """Those of `count` made-up tunes that are not versions of the melody.

    There are none for a melody with too few figures for its versions to be recognised.
    """
    if len(np.unique(figures_of(melody))) < TELLING_FIGURES:
        return []
    tunes = made_up(melody, count)
    return list(itertools.compress(tunes, ~Reference(tunes).versions_of(melody)))
