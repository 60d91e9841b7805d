"""Melodies for property-based tests."""

import numpy as np
from hypothesis import strategies as st

import melsim_core as ms


@st.composite
def melodies(draw, min_notes=1, max_notes=14):
    """Short melodies on few pitches and note values, so that patterns recur."""
    pitch = st.sampled_from([60, 62, 64, 65, 67, 72])
    value = st.sampled_from([1, 0.5, 2, 1 / 3, 1.5])
    notes = draw(st.lists(st.tuples(pitch, value), min_size=min_notes, max_size=max_notes))
    pitches, durations = zip(*notes, strict=True)
    onsets = draw(st.sampled_from([0, 1, 3])) + np.cumsum([0, *durations[:-1]])
    return ms.Melody(pitches, onsets, durations, metre="4/4", key=draw(st.sampled_from("CGa")))


def random_melodies(count, notes=40, seed=0):
    """Seeded random walks in ordinary note values."""
    rng = np.random.default_rng(seed)
    scale = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79])
    made = []
    for k in range(count):
        walk = rng.integers(-2, 3, notes).cumsum() + 7
        durations = rng.choice([0.5, 0.5, 1, 1, 1.5, 2], notes)
        pitches = scale[np.abs((walk + 14) % 28 - 14)]
        made.append(ms.Melody(pitches, durations.cumsum() - durations, durations, id=f"tune{k}"))
    return ms.Collection(made)


def foreign_song(random, id="song"):
    """A song in a scale and a rhythm that no built-in tune has."""
    scale = np.array([60, 61, 65, 66, 70, 72, 73, 77])
    degrees = np.abs(np.cumsum(random.choice([-2, -1, 1, 2], 60)) % 14 - 7)
    gaps = np.resize([0.25, 1.25, 0.75, 0.25, 2], 60)
    return ms.Melody(scale[degrees], np.cumsum(gaps), id=id)
