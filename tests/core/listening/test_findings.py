from dataclasses import replace

import numpy as np
import pytest

import melsim_core as ms
from melsim_core.listening import (
    LESSONS,
    build_study,
    class_results,
    simulate_class,
    starting_tunes,
)

pytestmark = pytest.mark.filterwarnings("ignore::melsim_core.errors.MelsimNotice")


@pytest.fixture(scope="module")
def tunes():
    return ms.datasets.load("examples")


@pytest.fixture(scope="module")
def results():
    return class_results()


@pytest.fixture(autouse=True)
def few_measures(monkeypatch):
    names = ["d3", "edit_pitch", "opti3", "noisy_copy"]
    monkeypatch.setattr(
        ms.MEASURES, "_measures", {n: m for n, m in ms.MEASURES.items() if n in names}
    )


def handed_in(responses):
    return [(f"Real Name {k}.txt", r.text().encode()) for k, r in enumerate(responses)]


def merged(study, responses):
    return class_results(handed_in(responses), study, study.tunes, rule="none")


def test_the_simulated_class_gives_the_answers_that_the_lesson_states(results):
    order, familiarity = results.order.general, results.familiarity.general
    assert order.low < 0.4 < order.high < 0.5
    assert 0.3 < familiarity.low < 0.5 < familiarity.high
    assert familiarity.high - familiarity.low > order.high - order.low
    careless = results.files.query("pseudonym in ('simulated 25', 'simulated 26')")["listener"]
    assert len(results.kept) == 24
    assert set(results.responses) - set(results.kept) == set(careless)
    assert (
        set(results.rankings[0].judges) == set(results.triads.table["judge"]) == set(results.kept)
    )
    everybody = results.screened_by("none").order.general
    assert everybody.high - everybody.low > order.high - order.low
    one_order = build_study(results.study.tunes, both_orders=False)
    assert round(results.study.minutes - one_order.minutes) == 3


def test_neither_of_order_and_familiarity_passes_for_the_other(results):
    options = {"listeners": 60, "careless": 0}
    only_order, only_familiarity = (
        merged(
            results.study, simulate_class(results.study, **options, order_effect=o, familiarity=f)
        )
        for o, f in ((1, 0), (0, 1))
    )
    assert only_order.order.general.size == pytest.approx(1, abs=0.1)
    assert only_order.familiarity.general.size == pytest.approx(0, abs=0.1)
    assert only_familiarity.order.general.size == pytest.approx(0, abs=0.1)
    assert only_familiarity.familiarity.general.size == pytest.approx(1, abs=0.15)


def test_a_pairs_effect_of_familiarity_is_the_mean_over_its_two_groups(results):
    study = build_study(results.study.tunes, repeated=0, familiar=1)
    responses, groups = simulate_class(study, listeners=9, careless=0), {}
    for response in responses:
        rated = {a.heard: a.answer for a in response.answers if a.task == "rating"}
        new, learnt = sorted(
            *study.content["familiar"], key=lambda k: k in response.answers[0].heard
        )
        groups.setdefault(learnt, []).append(rated[learnt, new] - rated[new, learnt])
    expected = np.mean([np.mean(group) for group in groups.values()])
    assert merged(study, responses).familiarity.general.size == pytest.approx(expected)
    # If all happened to learn the same melody, familiarity cannot be told from order.
    alike = [
        r for r in responses if r.answers[0].heard == (max(groups, key=lambda k: len(groups[k])),)
    ]
    assert merged(study, alike).familiarity is None


def test_tasks_that_contradict_each_other_are_told_from_tasks_that_agree(tunes):
    design = LESSONS["2. Do the tasks agree?"]
    study = build_study(starting_tunes(tunes, design), design)
    honest = simulate_class(study, careless=0)

    def backwards(answer):
        return answer._replace(answer=answer.answer[::-1]) if answer.task == "ranking" else answer

    contrary = merged(study, [replace(r, answers=tuple(map(backwards, r.answers))) for r in honest])
    before, after = merged(study, honest).paradigms, contrary.paradigms
    assert before[["first", "second", "questions"]].values.tolist() == [
        ["ranking", "rating", 24], ["ranking", "triads", 12], ["rating", "triads", 12]
    ]  # fmt: skip
    assert (before["low"] > 0.7).all()
    assert before["opposite"].sum() == 0
    assert after["r"].tolist() == pytest.approx((before["r"] * [-1, -1, 1]).tolist())
    assert after["opposite"].tolist() == [*before["same"][:2], 0]


def test_the_context_test_finds_listeners_who_demote_look_alikes(tunes):
    design = LESSONS["3. Does a third melody matter?"]
    study = build_study(starting_tunes(tunes, design), design)
    ids, honest = study.melodies.ids, simulate_class(study, careless=0)

    def swayed(answer):
        kinds = [ids[k].removesuffix("b") for k in answer.answer]
        has_twin = {k: kinds.count(kind) > 1 for k, kind in zip(answer.answer, kinds, strict=True)}
        return answer._replace(answer=tuple(sorted(answer.answer, key=has_twin.get)))

    planted = [replace(r, answers=tuple(map(swayed, r.answers))) for r in honest]
    without, found = (
        ms.context_test(ranked, ranked.distances, permutations=999)
        for ranked in (merged(study, responses).rankings for responses in (honest, planted))
    )
    assert found.effect < -0.1
    assert found.p_value < 0.01
    assert abs(without.effect) < 0.06


def test_every_view_of_a_simulated_class_says_so(results):
    views = [results.ratings, results.triads, results.originals_first.ratings]
    assert {view.origin for view in views} == {"simulated"}
