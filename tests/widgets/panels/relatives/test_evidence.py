"""The panel on how unusual a pair is."""

import numpy as np
import pytest
from support.strategies import foreign_song

import melsim_core as ms
import melsim_widgets as mw
from tests.support.panel_checks import check_panel, check_with_markup, marked_up_tunes


@pytest.fixture(scope="module")
def tunes():
    return ms.datasets.load("examples")


def test_the_headline_follows_from_p_and_the_caution_always_stands(tunes):
    panel = mw.Evidence(tunes, "boyne-water-oneill", "boyne-water-aird", reference=tunes)
    check_panel(panel, tunes=tunes)
    related = panel.static()
    panel.set(y="wachet-auf")
    unrelated = panel.static()
    assert "not clearly closer" not in related
    assert "not clearly closer" in unrelated
    assert "does not prove copying" in related
    assert "does not prove copying" in unrelated


def test_a_resemblance_that_style_explains_is_called_so_and_labelled_simulated():
    random = np.random.default_rng(0)
    panel = mw.Evidence([foreign_song(random, "x"), foreign_song(random, "y")], "x", "y")
    page = panel.static()
    assert "a shared style and rhythm could account for that" in page
    assert "Simulated" in page


def test_a_click_opens_a_passage_until_the_pair_changes(tunes):
    x = tunes["minstrel-boy"]
    y = tunes["malbrouk"]
    pitches = [*x.pitches[:20], *y.pitches[:20]]
    gaps = [*x.durations[:20], *y.durations[:20]]
    swapped = ms.Melody(pitches[20:] + pitches[:20], range(40), gaps, id="swapped")
    both = [ms.Melody(pitches, range(40), gaps, id="medley"), swapped]
    panel = mw.Evidence(both, "medley", "swapped", reference=tunes)
    panel.press("passage", 2)
    assert "Passage 2" in [figure.title for figure in panel.figures]
    panel.press("swap")
    assert "Passage 1" in [figure.title for figure in panel.figures]


def test_titles_stay_text(tunes):
    marked = marked_up_tunes()
    check_with_markup(
        mw.Evidence(marked, *marked.ids[:2], reference=tunes), tunes=marked, reference=tunes
    )
