"""The figures in the lesson plans of docs/how-to/teach.md are those of the simulated class."""

import pytest

import melsim_core as ms


def rehearse(name):
    design = ms.listening.LESSONS[name]
    tunes = ms.listening.starting_tunes(ms.datasets.load("examples"), design)
    return ms.listening.class_results(study=ms.listening.build_study(tunes, design))


def test_does_order_matter():
    results = rehearse("1. Does order matter?")
    assert round(results.study.minutes) == 14
    assert results.order.general[:3] == pytest.approx((0.40, 0.34, 0.47), abs=0.005)
    assert results.familiarity.general[:3] == pytest.approx((0.45, 0.32, 0.58), abs=0.005)


def test_do_the_tasks_agree():
    results = rehearse("2. Do the tasks agree?")
    assert round(results.study.minutes) == 21
    assert len(results.kept) == 24
    assert round(results.triads.agreement()["between_judges"], 2) == 0.87
    assert results.paradigms["r"].min() > 0.9
    assert results.paradigms["opposite"].sum() == 0


def test_does_a_third_melody_matter():
    results = rehearse("3. Does a third melody matter?")
    assert round(results.study.minutes) == 16
    found = ms.context_test(results.rankings, results.rankings.distances)
    assert round(found.effect, 2) == -0.02
