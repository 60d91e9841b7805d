"""The compiled model against a hand-worked example and a naive one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import compression as naive
from support.strategies import melodies, random_melodies

import melsim_core as ms
from melsim_core.compression import rank_systems, sweep, viewpoints_of
from melsim_core.measures import DISTANCES
from melsim_core.viewpoints import NoteColumns
from melsim_core.viewpoints.base import VIEWPOINTS, arguments_of, evaluate

X = ms.Melody([60, 62, 64, 62], [0, 1, 2, 4], id="x")
Y = ms.Melody([60, 62, 64, 60, 62], [0, 1, 2, 3, 5], id="y")

names = st.sampled_from(list(naive.VIEWPOINTS))
links = st.lists(names, min_size=2, max_size=3, unique=True).map(tuple)
systems = st.lists(names | links, min_size=1, max_size=4, unique=True)
orders = st.none() | st.integers(0, 4)
options = st.fixed_dictionaries(
    {
        "escape": st.sampled_from("ABCDX"),
        "exclusion": st.booleans(),
        "update_exclusion": st.booleans(),
    }
)
words = st.text("abc", max_size=25)


@pytest.mark.parametrize(
    ("viewpoints", "bits", "d3", "ncd"),
    [
        (["pitch"], [1.48543, 0.61298, 0.93289, 2.0], 1.29847, 0.75074),
        (["pitch", "interval"], [1.48543, 0.33942, 0.71567, 2.32198], 1.22961, 0.88904),
        (["pitch", "interval", "onset"], [1.48543, 0.92438, 1.30063, 4.32198], 2.22961, 1.02132),
    ],
)
def test_worked_example(viewpoints, bits, d3, ncd):
    assert_allclose(ms.Compression(viewpoints).explain(X, Y)["bits"], bits, atol=1e-4)
    assert ms.Compression(viewpoints, "D3")(X, Y) == pytest.approx(d3, abs=1e-4)
    assert ms.Compression(viewpoints, "NCD")(X, Y) == pytest.approx(ncd, abs=1e-4)


@pytest.mark.parametrize(
    ("note", "viewpoint", "expected"),
    [
        (1, "pitch", [0.19231, 0.65385, 0.15385]),
        (2, "pitch", [0.23810, 0.23810, 0.52381]),
        (1, "interval", [0.08333, 0.83333, 0.08333]),
        (3, "onset", [0.75, 0.25]),
        (2, "ioi_contour", [4 / 7, 3 / 7]),
    ],
)
def test_worked_distributions(note, viewpoint, expected):
    table = ms.Compression([viewpoint]).distribution(X, Y, note)
    assert_allclose(table.query("viewpoint == @viewpoint")["probability"], expected, atol=1e-5)


def test_worked_combination_of_two_viewpoints():
    table = ms.Compression(["pitch", "interval"]).distribution(X, Y, 1)
    combined = table.query("viewpoint == 'combined'")["probability"]
    assert_allclose(combined, [0.10823, 0.79036, 0.10141], atol=1e-5)


@given(words, st.lists(words, max_size=3), orders, options, st.booleans())
def test_ppm_agrees_with_naive(word, train, order, options, incremental):
    model = naive.NaivePPM(order=order, **options)
    for known in train:
        model.train(known)
    word = word.replace("c", "d")  # so that training has a symbol outside the alphabet
    found = ms.PPM(order=order, **options).predict(
        word, train, alphabet="abd", incremental=incremental
    )
    assert len(found) == len(word)
    for k, symbol in enumerate(word):
        assert found.loc[k].to_dict() == pytest.approx(model.predict(word[:k], "abd")[0])
        if incremental:
            model.learn(word[:k], symbol)


@pytest.mark.parametrize("kind", DISTANCES)
@given(x=melodies(), y=melodies(), system=systems, order=orders, options=options)
def test_distance_agrees_with_naive(kind, x, y, system, order, options):
    expected = naive.distance(x, y, system, kind, order, **options)
    assert ms.Compression(system, kind, order, **options)(x, y) == pytest.approx(expected, abs=1e-9)


@given(st.lists(melodies(max_notes=8), min_size=4, max_size=4), systems, orders, options)
def test_prior_and_alphabet_agree_with_naive(tunes, system, order, options):
    extras = {"prior": tunes[1:3], "alphabet": tunes[3:], **options}
    found = ms.pairwise(tunes[:2], measure=ms.Compression(system, "D1", order, **extras))
    expected = [
        [naive.distance(x, y, system, "D1", order, **extras) for y in tunes[:2]] for x in tunes[:2]
    ]
    assert_allclose(found, expected, atol=1e-9)


@given(st.lists(melodies(), min_size=5, max_size=5), systems, orders, options)
def test_what_is_recalled_across_a_matrix_agrees_with_naive(tunes, system, order, options):
    found = ms.pairwise(tunes, tunes[:2], measure=ms.Compression(system, "D1", order, **options))
    expected = [
        [naive.distance(x, y, system, "D1", order, **options) for y in tunes[:2]] for x in tunes
    ]
    assert_allclose(found, expected, atol=1e-9)


def test_melodies_on_either_side_of_the_most_symbols_that_are_recalled():
    random = np.random.default_rng(0)
    tunes = [ms.Melody(30 + random.permutation(n), range(n)) for n in (62, 63, 64, 5, 65, 63)]
    system = ["pitch", "onset"]
    found = ms.pairwise(tunes[1:4], tunes, measure=ms.Compression(system, "D1"))
    expected = [[naive.distance(x, y, system, "D1", None) for y in tunes] for x in tunes[1:4]]
    assert_allclose(found, expected, atol=1e-9)


@given(melodies(), melodies(), systems, orders)
def test_explanation_adds_up(x, y, system, order):
    d1 = ms.Compression(system, "D1", order)
    table = d1.explain(x, y)
    assert_allclose(table["bits"], naive.note_bits(x, [y], [x, y], system, order=order), atol=1e-9)
    assert table["bits"].sum() == pytest.approx(d1(x, y), abs=1e-9)
    last = d1.distribution(x, y, len(x) - 1)
    assert_allclose(last.groupby(["attribute", "viewpoint"])["probability"].sum(), 1)
    actual = last.query("actual and viewpoint == 'combined'")["probability"]
    assert -np.log2(actual).sum() == pytest.approx(table["bits"].iloc[-1], abs=1e-9)


def test_explanation_gives_contexts_and_their_places():
    measure = ms.Compression(["pitch", "interval"])
    table = measure.explain(X, Y)
    assert table["context[pitch]"].tolist() == [0, 1, 2, 1]
    assert table.loc[0, ["bits[interval]", "context[interval]"]].isna().all()
    assert table.loc[1, "bits[interval]"] == pytest.approx(-np.log2(10 / 12))
    assert measure.sources(X, Y, 2).to_numpy().tolist() == [
        ["pitch", 2, 2, True],
        ["interval", 1, 2, True],
        ["interval", 1, 3, False],
    ]
    assert measure.sources(X, Y, 0).empty


def test_counts_by_hand():
    counts = ms.PPM().counts("CD", ["CDECD"])
    assert counts.index.tolist() == ["C D", "D", "(nothing)"]
    assert counts.to_numpy().tolist() == [[0, 0, 1, 1], [0, 0, 1, 1], [2, 2, 1, 1]]


@pytest.mark.parametrize("kind", DISTANCES)
def test_matrix_equals_pair_call_on_any_number_of_threads(kind, monkeypatch):
    tunes, measure = random_melodies(30), ms.Compression(distance=kind)
    measure.block_size = 24
    expected = [[measure(x, y) for y in tunes] for x in tunes[::7]]
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        assert_array_equal(ms.pairwise(tunes, measure=measure).iloc[::7], expected)


def test_unquantised_melodies_are_taken_a_few_at_a_time():
    rng = np.random.default_rng(0)
    tunes = [
        ms.Melody(rng.integers(60, 70, 60), rng.uniform(0.2, 1, 60).cumsum()) for _ in range(26)
    ]
    d3 = ms.Compression()
    assert_array_equal(ms.pairwise(tunes, measure=d3).iloc[3], [d3(tunes[3], y) for y in tunes])
    huge = ms.Melody([60] * 20_000, rng.uniform(0.2, 1, 20_000).cumsum(), id="huge")
    with pytest.raises(ms.MelsimError, match=r"'huge'.*too many different note values"):
        d3(huge, X)


@pytest.mark.parametrize("exclusion", [True, False])
def test_long_runs_stay_finite(exclusion):
    run = ms.Melody([60] * 1999 + [62], range(2000))
    for kind in DISTANCES:
        assert 0 < ms.Compression(["pitch", "contour"], kind, exclusion=exclusion)(run, run) < 2000


def test_ncd_of_nothing_is_zero():
    one = ms.Melody([60, 60], [0, 1])
    assert ms.Compression(distance="NCD")(one, one) == 0


def test_a_melody_is_left_out_of_what_is_known():
    others, copy = list(random_melodies(5)), X.replace(id="renamed")
    for model in ("ltm", "ltm+", "both", "both+"):
        with pytest.warns(ms.MelsimNotice, match="Left out of train.*'renamed'"):
            with_copy = ms.expectation(X, [*others, copy], model=model)
        assert with_copy.equals(ms.expectation(X, others, model=model))
    assert ms.Compression(prior=[*others, X, Y])(X, Y) == ms.Compression(prior=others)(X, Y)


@given(melodies(), st.lists(melodies(), min_size=1, max_size=2), systems, orders)
def test_expectation_agrees_with_naive(x, train, system, order):
    train = [m for m in train if m.fingerprint != x.fingerprint]
    long = naive.distributions(x, train, [x, *train], system, True, order=order)
    short_term = {"escape": "X", "update_exclusion": True, "order": order}
    short = naive.distributions(x, [], [x, *train], system, True, **short_term)
    found = ms.expectation(x, train, system, "both+", order, alphabet=[*train, x])
    for row, ltm, stm in zip(found.itertuples(), long, short, strict=True):
        mixed = [
            (true, naive.combine([p, q], 7)) for (true, p), (_, q) in zip(ltm, stm, strict=True)
        ]
        assert row.bits == pytest.approx(-sum(np.log2(p[true]) for true, p in mixed), abs=1e-9)
        assert row.entropy == pytest.approx(sum(naive.entropy(p) for _, p in mixed), abs=1e-9)


@pytest.mark.filterwarnings("ignore::melsim_core.MelsimNotice")
@pytest.mark.parametrize("model", ["ltm", "stm", "both+"])
@given(melodies(), st.integers(0, 127), st.floats(0.01, 40), systems, st.booleans())
def test_later_notes_never_change_what_was_expected(model, x, probe, wait, system, has_key):
    x = x.replace(key="D" if has_key else None)
    longer = ms.Melody(
        [*x.pitches, probe], [*x.onsets, x.onsets[-1] + wait], [*x.durations, 1], key=x.key
    )
    train = random_melodies(3)
    before, after = (ms.expectation(m, train, system, model) for m in (x, longer))
    assert np.isfinite(after.to_numpy()).all()
    np.testing.assert_allclose(after[:-1], before, atol=1e-9)


@pytest.mark.parametrize("viewpoint", ["pitch", "interval", "scale_degree"])
def test_the_probabilities_of_all_probe_tones_sum_to_one(viewpoint):
    train = random_melodies(3)
    probes = [ms.Melody([60, 64, 67, probe], range(4)) for probe in range(128)]
    bits = [ms.expectation(x, train, viewpoint)["bits"].iloc[-1] for x in probes]
    assert np.exp2(-np.array(bits)).sum() == pytest.approx(1)


def test_sweep_equals_each_system_alone():
    tunes = random_melodies(4, notes=15)
    table = sweep(tunes[:2], tunes[2:], orders=[1, None])
    assert table.shape == (2, 63 * 4 * 2)
    for (system, kind, order), column in table.items():
        measure = ms.Compression(viewpoints_of(system), kind, None if order == "none" else 1)
        assert_allclose(column, measure.pairs(tunes[:2], tunes[2:]), rtol=1e-12)


def test_systems_are_ranked_by_held_out_bits():
    tunes = random_melodies(6, notes=20)
    bits = rank_systems(tunes, ["interval", "ioi"]).set_index("system")["bits"]
    with pytest.warns(ms.MelsimNotice, match="Left out of train"):
        each = [ms.expectation(x, tunes, ["interval", "ioi"], "ltm", alphabet=tunes) for x in tunes]
    assert bits["interval, ioi"] == pytest.approx(np.mean([table["bits"] for table in each]))
    guessing = np.log2(4) * 19 / 20  # four note values, and the first onset is given
    assert bits["interval"] == pytest.approx(np.mean([t["pitch_bits"] for t in each]) + guessing)
    assert bits.is_monotonic_increasing


def test_a_users_viewpoint_works_like_a_built_in_one():
    ms.Viewpoint("my_contour", "pitch", lambda now, before: np.sign(now - before))
    try:
        mine = ms.Compression(["pitch", ("my_contour", "ioi")])
    finally:
        del ms.VIEWPOINTS["my_contour"]
    assert mine(X, Y) == ms.Compression(["pitch", ("contour", "ioi")])(X, Y)


def test_an_unknown_key_is_estimated_with_a_notice():
    tune = ms.Melody([62, 66, 69, 67, 66, 64, 62], range(7), id="tune")
    measure = ms.Compression(["scale_degree"], "D1")
    with pytest.warns(ms.MelsimNotice, match="No key is given for 'tune'"):
        found = measure(tune, X.replace(key="C"))
    assert found == measure(tune.replace(key="D"), X.replace(key="C"))
    assert found != measure(tune.replace(key="C"), X.replace(key="C"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ms.Compression(["intervals"]), "Did you mean 'interval'"),
        (lambda: ms.Compression([]), "at least one viewpoint"),
        (lambda: ms.Compression(distance="D"), "no distance called 'D'"),
        (lambda: ms.Compression(order=-1), "order bound must be a whole number"),
        (lambda: ms.Compression()("tune.mid", Y), r"ms\.load"),
        (lambda: ms.Compression().distribution(X, Y, 4), "no note 4"),
        (lambda: ms.expectation(X, model="ltm"), "needs other melodies"),
        (lambda: ms.PPM().predict("ab", alphabet="a"), "alphabet lacks 'b'"),
        (lambda: ms.Viewpoint("pitch", "pitch", np.add), "built-in"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ms.MelsimError, match=message):
        call()


def test_a_prior_can_be_swapped_in():
    arguments, known = (["pitch", ("interval", "ioi")], "D2", 1, [Y.transpose(1)]), [Y.stretch(2)]
    swapped = ms.Compression(*arguments, escape="A").knowing(known)
    assert swapped(X, Y) == ms.Compression(*arguments, escape="A", prior=known)(X, Y)


@given(st.lists(st.tuples(st.integers(0, 127), st.floats(1e-3, 50)), min_size=1, max_size=8))
def test_a_viewpoint_that_claims_no_gaps_has_none(notes):
    pitches, gaps = zip(*notes, strict=True)
    columns = NoteColumns([ms.Melody(pitches, np.cumsum(gaps))])
    claims = [each for each in VIEWPOINTS.values() if not getattr(each, "has_gaps", True)]
    assert len(claims) == 6
    for viewpoint in claims:
        values = evaluate(viewpoint, arguments_of(viewpoint, columns))
        assert not np.isnan(values[viewpoint.defined(columns)]).any()
