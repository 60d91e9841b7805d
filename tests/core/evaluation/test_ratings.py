"""Correlations, intervals, screening, agreement and the choice of a system."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.simulated_studies import screened_raters

import melsim_core as ms
from melsim_core.evaluation import agreement, compare, fit_systems, screen
from melsim_core.metrics import pearson, spearman

COLUMNS = ["rater", "first", "second", "rating"]


def height(x, y):
    return abs(x.pitches[0] - y.pitches[0])


def rise(x, y):
    return x.pitches[0] - y.pitches[0]


def random_study(seed, pairs=30):
    """Random melodies, whose ratings follow `height` with noise."""
    random = np.random.default_rng(seed)
    tunes = ms.Collection(
        ms.Melody(random.integers(55, 75, 8), random.integers(1, 4, 8).cumsum(), id=f"m{k}")
        for k in range(2 * pairs)
    )
    table = pd.DataFrame({"first": tunes.ids[:pairs], "second": tunes.ids[pairs:]})
    gaps = np.array([height(tunes[a], tunes[b]) for a, b in table.to_numpy()])
    return tunes, table.assign(rating=random.normal(-gaps, 4)), gaps


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=3, max_size=12))
@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_weighted_correlations_are_those_of_the_repeated_rows(rows):
    x, y, counts = np.array(rows, dtype=float).T
    counts[:2] += 1
    drawn = [np.repeat(values / 10, counts.astype(int)) for values in (x, y)]
    for ours, theirs in ((pearson, stats.pearsonr), (spearman, stats.spearmanr)):
        found = ours(x[:, None] / 10, y / 10, counts[None]).item()
        assert found == pytest.approx(theirs(*drawn).statistic, nan_ok=True, abs=1e-9)


def test_scores_and_intervals_match_scipy():
    tunes, table, gaps = random_study(0)
    found = ms.evaluate(height, tunes, table).loc["height"]
    assert found["pearson"] == pytest.approx(stats.pearsonr(gaps, table["rating"]).statistic)
    assert found["spearman"] == pytest.approx(stats.spearmanr(gaps, table["rating"]).statistic)
    interval = stats.pearsonr(gaps, table["rating"]).confidence_interval()
    assert [found["pearson_low"], found["pearson_high"]] == pytest.approx(interval, abs=0.04)
    assert (found["n"], found["logged"]) == (30, False)


def test_a_pair_is_the_second_given_the_first_and_compression_is_logged():
    tunes, table, _ = random_study(1)
    d1 = ms.Compression(distance="D1")
    logs = np.log([d1(tunes[b], tunes[a]) for a, b, _ in table.to_numpy()])
    found = ms.evaluate({"mine": d1}, tunes, table).loc["mine"]
    assert found["pearson"] == pytest.approx(np.corrcoef(logs, table["rating"])[0, 1])
    assert found["logged"]


def test_comparisons_are_paired():
    tunes, table, _ = random_study(2)
    measures = {"rise": rise, "height": height, "twice": lambda x, y: 2 * height(x, y)}
    found = ms.evaluate(measures, tunes, table)
    assert found.index.tolist() == list(measures)
    assert found.loc["twice", ["behind_low", "behind_high", "p"]].tolist() == pytest.approx(
        [0, 0, 1]
    )
    assert found.loc["rise", "behind_low"] > 0
    pairs = compare(measures, tunes, table).set_index(["better", "worse"])
    row = pairs.loc["height", "rise"]
    assert row["lead"] == pytest.approx(found.loc["rise", "behind"])
    assert [row["p_holm"], found.loc["rise", "p"]] == pytest.approx([3 * row["p"]] * 2)


def test_one_measure_that_refuses_or_is_flat_does_not_stop_the_rest():
    tunes, table, _ = random_study(3)
    fussy = ms.measures.as_measure(rise)
    fussy.min_notes = 99
    with pytest.warns(ms.MelsimNotice, match="rise was not scored|the same distance"):
        found = ms.evaluate([fussy, height, lambda x, y: 0.1], tunes, table)
    assert found["pearson"].isna().tolist() == [True, False, True]
    with pytest.raises(ms.MelsimError, match="at least 99 notes"):
        ms.evaluate(fussy, tunes, table)


def test_a_rater_counts_once_and_repeated_means_stay_apart():
    rows = [("x", "a", "b", 1), ("x", "a", "b", 3), ("y", "a", "b", 6), ("y", "b", "a", 7)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    assert ms.Ratings(table).means["rating"].tolist() == [4, 7]
    assert ms.Ratings(table[1:].drop(columns="rater")).means["rating"].tolist() == [3, 6, 7]
    with pytest.warns(ms.MelsimNotice, match="averaged"):
        assert ms.Ratings(table[:3].drop(columns="rater")).means["rating"].tolist() == [10 / 3]


def screened(answers, **options):
    """Screen raters on `(ratings of identical pairs, first ratings, second ratings)`."""
    tunes = ms.Collection(ms.Melody([60, 60 + k], [0, 1], id=f"m{k}") for k in range(9))
    rows = []
    for rater, (same, test, retest) in answers.items():
        rows += [(rater, f"m{k}", f"m{k}", rating) for k, rating in enumerate(same)]
        for given_then in (test, retest):
            rows += [(rater, "m0", f"m{k}", rating) for k, rating in enumerate(given_then, 1)]
    return screen(ms.Ratings(pd.DataFrame(rows, columns=COLUMNS)), tunes, **options)


def test_the_rule_of_experiments_2_and_3():
    found = screened(
        {
            "good": ([7, 6], [2, 4], [3, 4]),
            "deaf": ([7, 5], [2, 4], [2, 4]),
            "fickle": ([7, 7], [2, 4], [4, 4]),
            "untested": ([], [1, 5], []),
        },
        rule="session",
    )
    assert found.attrs["rule"] == "session"
    assert found["valid"].tolist() == [True, False, True, True]
    assert found["passed"].tolist() == [True, False, False, True]


def test_the_rule_of_experiment_1():
    rising, shuffled = [1, 2, 3, 4, 5, 6], [3, 1, 6, 2, 4, 5]
    answers = {
        "one slip in seven": ([7] * 6 + [2], rising, [3, 4, 5, 6, 7, 7]),
        "two slips": ([7] * 5 + [2, 5], rising, rising),
        "shuffled": ([6] * 7, rising, shuffled),
    }
    found = screened(answers, rule="retest")
    assert found["passed"].tolist() == [True, False, False]
    assert found.loc["shuffled", "tau"] == pytest.approx((10 - 5) / 15)
    assert not screened(answers, rule="session")["passed"].any()


@pytest.mark.parametrize("raters", [3, 10, 300])
def test_by_default_nobody_is_dropped_on_one_pair(raters):
    for good, slip in [(([7], [1], []), ([1], [1], [])), (([], [1], [1]), ([], [1], [7]))]:
        answers = dict.fromkeys(range(raters), good) | {"slipped": slip}
        assert screened(answers)["passed"].all()
        assert not screened(answers, rule="session").loc["slipped", "passed"]


def test_one_identical_pair_heard_twice_is_one_check():
    rows = [(k, "a", "a", 7) for k in range(200)] * 2 + [("x", "a", "a", 1), ("x", "a", "a", 4)]
    found = screen(pd.DataFrame(rows, columns=COLUMNS), ms.Melody([60, 62], [0, 1], id="a"))
    assert found.loc["x", ["missed", "passed"]].tolist() == [1, True]


@pytest.mark.parametrize("checks", [1, 2, 7])
def test_the_default_keeps_honest_raters_however_noisy(checks):
    passed = screened_raters(np.random.default_rng(checks), checks, honest=500, guessing=0)
    assert passed.mean() > 0.98


def test_the_default_finds_those_who_guess():
    passed = screened_raters(np.random.default_rng(0), 7, honest=100, guessing=10)
    assert passed[100:].mean() < 0.5


def test_a_transposed_copy_is_a_test_only_if_a_rule_is_named():
    tune = ms.Melody([60, 62], [0, 1], id="a")
    tunes = [tune, tune.transpose(2).replace(id="b")]
    table = pd.DataFrame([("x", "a", "b", 7), ("y", "a", "b", 4)], columns=COLUMNS)
    assert screen(table, tunes)["passed"].all()
    assert screen(table, tunes, rule="session")["passed"].tolist() == [True, False]


def test_a_ten_point_scale_needs_nine():
    found = screened({"a": ([9], [1], [1]), "b": ([8], [1], [1])}, top=10, rule="session")
    assert found["passed"].tolist() == [True, False]


def test_agreement_matches_independent_libraries(shared):
    from factor_analyzer import calculate_bartlett_sphericity, calculate_kmo

    path = shared / "data/copyright-cases/melody_only_ratings.csv"
    wide = pd.read_csv(path, index_col=0).drop(columns="case14").T
    found = agreement(ms.read_truth(path).without("case14"))
    (msa, kmo), (chi2, p) = calculate_kmo(wide), calculate_bartlett_sphericity(wide)
    assert found.raters["msa"].tolist() == pytest.approx(msa)
    expected = {"kmo": kmo, "minimum_msa": msa.min(), "bartlett_chi2": chi2, "bartlett_df": 253}
    expected |= {"bartlett_p": p, "cronbach_alpha": 0.897786034}  # α is from pingouin 0.7.0
    assert found.statistics.to_dict() == pytest.approx(expected, rel=1e-6, abs=0)


def test_with_more_raters_than_pairs_only_alpha_is_given():
    values = np.random.default_rng(0).normal(np.arange(5), 1, (8, 5))
    rows = [(rater, "a", pair, value) for (rater, pair), value in np.ndenumerate(values)]
    with pytest.warns(ms.MelsimNotice, match=r"more pairs .*\(here 5 and 8\)"):
        found = agreement(ms.Ratings(pd.DataFrame(rows, columns=COLUMNS)))
    alpha = 8 / 7 * (1 - values.var(axis=1).sum() / values.sum(axis=0).var())
    assert found.statistics.dropna().to_dict() == {"cronbach_alpha": pytest.approx(alpha)}
    others = np.corrcoef(values[0], values[1:].mean(axis=0))[0, 1]
    assert found.raters["with_others"].iloc[0] == pytest.approx(others)


def test_raters_who_agree_exactly_have_an_alpha_of_one_though_one_skips_pairs():
    given = {"ann": [1, 7, 1, 7, 4, 4, 4, 4], "bo": [1, 7, 1, 7], "cy": [1, 7, 1, 7, 4, 4, 4, 4]}
    rows = [(rater, "a", k, value) for rater in given for k, value in enumerate(given[rater])]
    with pytest.warns(ms.MelsimNotice):
        found = agreement(ms.Ratings(pd.DataFrame(rows, columns=COLUMNS)))
    assert found.statistics["cronbach_alpha"] == pytest.approx(1)


def test_cross_validation_exposes_a_fit_to_noise():
    best = []
    for seed in range(6):
        tunes, table, _ = random_study(seed, 24)
        table["rating"] = np.random.default_rng(seed + 99).normal(size=24)
        best.append(fit_systems(tunes, table).best.loc["any", ["in_sample", "cross_validated"]])
    in_sample, cross_validated = np.mean(best, axis=0)
    assert in_sample < -0.25
    assert cross_validated > -0.1


def test_the_system_that_made_the_ratings_is_found():
    tunes, table, _ = random_study(0)
    true = ms.Compression(["contour", "ioi"], "D2")
    table["rating"] = -np.log(true.pairs(tunes[30:], tunes[:30]))
    fits = fit_systems(tunes, table)
    assert fits.correlations.shape == (63, 4)
    assert fits.correlations.loc["contour, ioi", "D2"] == pytest.approx(-1)
    assert fits.best.loc["any", "system"] == "contour, ioi"
    assert fits.best.loc["any", "cross_validated"] == pytest.approx(-1)


def test_one_guesser_does_not_hide_another():
    tunes = [ms.Melody([60, 61 + k], [0, 1], id=str(k)) for k in range(4)]
    answers = {f"honest {k}": [7, 7, 7, 7] for k in range(24)}
    answers |= {"two misses": [7, 7, 2, 3], "four misses": [1, 4, 2, 3]}
    rows = [
        (rater, str(k), str(k), rating)
        for rater, ratings in answers.items()
        for k, rating in enumerate(ratings)
    ]
    table = pd.DataFrame(rows, columns=["rater", "first", "second", "rating"])
    passed = ms.evaluation.screen(ms.Ratings(table), tunes)["passed"]
    assert passed[~passed].index.tolist() == ["two misses", "four misses"]
