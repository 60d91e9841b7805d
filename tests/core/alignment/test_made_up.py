"""Tunes made up in a melody's style, and what they do for `how_unusual`."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import foreign_song

import melsim_core as ms
from melsim_core.alignment.made_up import made_up, made_up_strangers


@given(st.lists(st.integers(60, 72), min_size=4, max_size=30))
def test_they_keep_the_rhythm_the_opening_and_the_pitches(pitches):
    melody = ms.Melody(pitches, np.arange(len(pitches)) ** 2)
    for tune in made_up(melody, 5):
        assert np.array_equal(tune.onsets, melody.onsets)
        assert tune.pitches[0] == pitches[0]
        assert set(tune.pitches) <= set(pitches)


def test_they_take_the_melodys_steps_and_repeat_where_it_does():
    phrase = [60, 62, 64, 62, 67, 64, 60, 64, 65, 62, 60, 67]
    tunes = made_up(ms.Melody(phrase * 2, range(24)), 50)
    assert len({tune.fingerprint for tune in tunes}) > 40
    for tune in tunes:
        assert np.array_equal(tune.pitches[:12], tune.pitches[12:])
        assert set(pairwise(tune.pitches[:12])) <= set(pairwise(phrase * 2))


def test_a_short_or_a_fixed_melody_gets_no_copies_of_itself_as_strangers():
    assert not made_up_strangers(ms.Melody([60, 62, 64, 62, 60, 64, 67, 60], range(8)), 60)
    every_pitch_once = np.random.default_rng(0).permutation(40) + 50
    assert not made_up_strangers(ms.Melody(every_pitch_once, range(40)), 60)


def test_a_shared_foreign_style_is_no_evidence_but_a_shared_tune_is():
    random = np.random.default_rng(0)
    found = [
        ms.how_unusual(foreign_song(random, "x"), foreign_song(random, "y")) for _ in range(12)
    ]
    assert all(each.is_simulated and each.among_real.p_value < 0.05 for each in found)
    assert sum(each.p_value < 0.05 for each in found) <= 2
    song = foreign_song(random)
    variant = song.replace(pitches=np.where(np.arange(60) % 9 == 4, 65, song.pitches))
    assert ms.how_unusual(song, variant).p_value < 0.01


def test_a_measure_of_rhythm_alone_is_judged_by_real_tunes():
    def rhythm_gap(x, y):
        return np.abs(np.diff(x.onsets) - np.diff(y.onsets)).sum()

    random = np.random.default_rng(0)
    found = ms.how_unusual(foreign_song(random, "x"), foreign_song(random, "y"), measure=rhythm_gap)
    assert not found.is_simulated
    assert found.p_value < 0.01
