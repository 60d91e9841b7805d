"""Each lesson computes the numbers that its prose and its answers give.

nbval shows every panel. These tests draw only the panels that the prose quotes.
"""

import ast
from typing import NamedTuple

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats

import melsim_core as ms
import melsim_widgets as mw
from melsim_cli.lessons import lesson_called

pytestmark = pytest.mark.filterwarnings("ignore::melsim_core.errors.MelsimNotice")


class Lesson(NamedTuple):
    prose: str  # all its Markdown
    names: dict  # its variables after the last cell
    values: list  # the value of each cell that ends in an expression

    def shown(self, kind):
        """The first value of this type. A panel computes nothing until it is asked."""
        return next(value for value in self.values if isinstance(value, kind))

    def check_says(self, *phrases):
        """Tie a test to the prose, so that neither is changed without the other."""
        assert [phrase for phrase in phrases if phrase not in self.prose] == []


def run_lesson(number):
    """Run a lesson's cells in this process."""
    cells = nbformat.read(lesson_called(str(number)), 4).cells
    names = {}
    values = []
    for cell in cells:
        if cell.cell_type == "code":
            statements = ast.parse(cell.source).body
            last = statements.pop() if isinstance(statements[-1], ast.Expr) else None
            exec(compile(ast.Module(statements, []), "cell", "exec"), names)
            if last:
                values.append(eval(compile(ast.Expression(last.value), "cell", "eval"), names))
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return Lesson(prose, names, values)


def words(panel, **settings):
    """The text that a panel shows with these settings."""
    if settings:
        panel.set(**settings)
    soup = BeautifulSoup(panel.static(), "html.parser")
    for tag in soup.select("svg, script, .melsim-settings, .melsim-footer"):
        tag.extract()
    return " ".join(soup.get_text(" ").split())


@pytest.fixture(autouse=True)
def _without_downloads(tmp_path, monkeypatch):
    """The answers are for the built-in tunes and the simulated studies."""
    monkeypatch.setenv("MELSIM_DATA", str(tmp_path))


def test_1_surprise():
    lesson = run_lesson(1)
    lesson.check_says("= 0.083", "3.58 bits", "Only onset sees a delay")
    by_hand = words(lesson.shown(mw.ByHand), new="C E")
    assert "probability 0.083" in by_hand
    assert "3.58 bits" in by_hand

    changes = lesson.shown(mw.Changes)
    assert "see the change: onset ." in words(changes, transpose=0, delay=1.0)
    assert "see the change: onset, IOI ." in words(changes, delay=0.0, slow=2)

    tunes = lesson.names["tunes"]
    pair = [tunes["soldiers-joy-ryan"]], [tunes["soldiers-joy-oneill"]]
    assert ms.MEASURES["d3_relative"].pairs(*pair) < 0.6 * ms.MEASURES["d3"].pairs(*pair)


def test_2_listeners():
    lesson = run_lesson(2)
    lesson.check_says("63 systems", "252 cells", "5, 1, 2 and 5", "about −.97", "Four careless")
    systems = lesson.shown(mw.SystemMap).table
    assert systems.shape == (63, 4)
    assert systems.abs().max().idxmin() == "D1"

    ratings = [7, 6, 4, 1]
    by_hand = [np.corrcoef(edits, ratings)[0, 1] for edits in ([5, 1, 2, 5], [0, 1, 2, 4])]
    assert lesson.names["scores"]["pearson"].tolist() == pytest.approx(by_hand)
    unforgiving = lesson.names["made_up"].assign(rating=[2, 6, 4, 1])
    scores = ms.evaluate(["edit_pitch"], lesson.names["toy"], unforgiving, resamples=0)
    assert scores["pearson"].item() == pytest.approx(-0.97, abs=0.005)

    lesson.check_says("about 0.44 apart")
    apart = ms.pairwise(lesson.names["tunes"], measure="implication_realisation").to_numpy()
    assert np.median(apart[np.triu_indices(len(apart), 1)]) == pytest.approx(0.44, abs=0.005)

    assert (~lesson.shown(mw.Raters).table["passed"]).sum() == 4
    weights = lesson.shown(mw.ErrorWeights)
    assert "phrase order error costs most" in words(weights, judge="edit_interval")
    assert "phrase order error least" in words(weights, judge="d3_relative")


def test_3_context():
    lesson = run_lesson(3)
    lesson.check_says("up to order 2", "The Foggy Dew", "drop by about 1")
    extra_bits = (lesson.names["swapped"] - lesson.names["exact"]).tolist()
    assert extra_bits[:3] == pytest.approx([0, 0, 0], abs=1e-9)
    assert extra_bits[3] > 1

    bound = lesson.shown(mw.SlidingBound)
    assert "model 0.0 bits" in words(bound, x="foggy-dew", y="foggy-dew", order=0)
    assert "model 0.0 bits" not in words(bound, viewpoints=("pitch", "interval"))

    swaps = lesson.shown(mw.PhraseSwaps)
    by_pitch = swaps.table.set_index(["condition", "length"])["order"]
    needed = by_pitch["same but for one note"]
    assert needed.tolist() == needed.index.tolist()
    assert np.ptp(by_pitch["as written"]) < 0.2
    swaps.set(viewpoint="interval")
    by_interval = swaps.table.set_index(["condition", "length"])["order"]
    assert (by_pitch - by_interval).dropna().between(0.7, 1.2).all()

    lesson.check_says("gain least from one hearing", "Only LZ78", "take 41 points", "only 36")
    from_itself = lesson.shown(dict)
    assert set(sorted(from_itself, key=from_itself.get)[-2:]) == {"DMC", "LZ78"}
    compressors = lesson.shown(mw.Compressors)
    if lesson.names["study"].is_simulated:
        assert "DMC and LZ78 are clearly behind" in words(compressors)
    assert ": LZ78 is clearly behind" in words(compressors, task="relatives")
    assert "needs 36 points" in words(lesson.shown(mw.Encodings), x="foggy-dew", y="foggy-dew")


def test_4_asymmetry():
    lesson = run_lesson(4)
    lesson.check_says("= 0.8.", "= 0.57.", "0.2 and 0.43", "disagree about familiarity")
    names = lesson.names
    measures = [names["tversky"], "d2", "d3", "noisy_copy_directed"]
    table = ms.evaluation.both_ways(names["whole"], names["opening"], measures)
    assert table.iloc[0][["b_given_a", "a_given_b"]].tolist() == pytest.approx(
        [1 - 2 / 2.5, 1 - 2 / 3.5]
    )
    assert np.sign(table["lean"]).tolist() == [1, 1, 0, 1]

    leans = lesson.shown(mw.AsymmetryCauses).table.groupby("cause")["lean"].last()
    assert leans["containment"] > leans["length"] > 0 > leans["familiarity"]


def test_5_relatives():
    lesson = run_lesson(5)
    lesson.check_says("2 ÷ 5 = 0.4", "about 1 for", "about 0.7,", "about 0.99", "falls to 0.70")
    names = lesson.names
    assert names["edits"].pairs([names["four"]], [names["five"]]) == pytest.approx([0.4])

    tunes = list(names["tunes"])
    assert np.median(ms.pairwise(tunes[::3])) == pytest.approx(1, abs=0.05)
    for notes, distance, within in [(16, 0.7, 0.05), (5, 0.99, 0.01)]:
        fragments = [tune.excerpt(4, 4 + notes) for tune in tunes]
        found = ms.MEASURES["noisy_copy"].pairs(fragments, tunes)
        assert np.median(found) == pytest.approx(distance, abs=within)

    finder = lesson.shown(mw.FamilyFinder)
    assert "and 0 that were thought unrelated" in words(finder)
    assert "and 0 that were thought unrelated" not in words(finder, least=1.0)

    scores = lesson.shown(mw.RankingScores)
    scores.set(ranking=tuple("EBCDAXYZ"))
    assert scores.table.iloc[0].to_dict() == pytest.approx(
        {"adr": 0.7, "nrgb": 0.8, "ap": 1, "pnd": 1}
    )


def test_6_rankings():
    lesson = run_lesson(6)
    lesson.check_says("or 0.125", "or 0.056", 'answer is "no sign"')
    assert lesson.shown(float) == pytest.approx(1 / 8, abs=0.01)
    four_judges = ms.Rankings([["jig"], ["jig"], ["jig"], ["reel"]])
    sets = ms.simulate_rankings(four_judges, model="proportion-gamma", sets=10_000)
    reel = four_judges.candidates.index("reel")
    assert (sets[:, :, reel] == 1).mean() == pytest.approx(1 / 18, abs=0.01)
    assert "over 11 queries: no sign" in words(lesson.shown(mw.Independence))


def test_7_power():
    lesson = run_lesson(7)
    lesson.check_says("share 20% of their noise", "context test stays near 5%")
    names = lesson.names
    assert ms.comovement_test(names["rankings"], names["distances"]).p_value < 0.01

    world = ms.rankings.DEALT_WORLDS["Dealt, tastes differ"]
    rates = ms.rankings.rejection_rates(world, ["comovement", "context"], repeats=40)
    comovement, context = rates.itertuples()
    assert comovement.low > 0.15
    assert context.low < 0.05 < context.high


def test_8_readings():
    lesson = run_lesson(8)
    lesson.check_says("Remove the two lowest nodes", "Contour gives 0", "Motive b‴")
    assert lesson.shown(int) == 2
    names = lesson.names
    readings = names["by_rule"].readings(names["x"], names["y"])
    assert readings.loc["harmony", "harmony"] == 0
    assert readings.loc["accent", "accent"] == 1

    motives = lesson.shown(mw.Motives)
    assert motives.table["pitch class"].nsmallest(2).index.tolist() == ["a′", "b‴"]
    motives.set(reading="without the quavers")
    assert motives.table.loc["b", ["contour", "interval"]].tolist() == [0, 1]

    agreements = lesson.shown(mw.PhraseDivisions).table
    is_favourite = agreements.eq(agreements.max(axis=1), axis=0).any()
    assert is_favourite[~is_favourite].index.tolist() == ["2+2"]

    lesson.check_says("has eight readings", "= 0.25", "thousands of readings")
    assert ms.analysis.count_readings(names["scale"]) == 8
    assert ms.MEASURES["schenker"](names["scale"], names["partner"]) == 0.25
    assert "14,102 readings" in words(lesson.shown(mw.AllReadings))


def test_9_listening():
    lesson = run_lesson(9)
    lesson.check_says("from −1.5 to 3.5", "add 0.4 points", "four pairs, not sixteen")
    interval = stats.ttest_rel([6, 5, 6], [5, 5, 4]).confidence_interval()
    assert list(interval) == pytest.approx([-1.5, 3.5], abs=0.05)

    order = lesson.shown(mw.ClassOrder)
    familiarity = lesson.shown(mw.ClassFamiliarity)
    assert (len(order.table), len(familiarity.table)) == (16, 4)
    assert "24 simulated listeners" in words(order)
    assert "(95% interval 0.32 to 0.45)" in words(order)  # holds the planted 0.4
    assert "(95% interval 0.42 to 0.68)" in words(familiarity)  # holds 0.5, and is wider
    lesson.shown(mw.ClassAgreement).rule.value = "none"
    assert "26 simulated listeners" in words(order)
    assert "(95% interval 0.10 to 0.47)" in words(order)

    builder = lesson.shown(mw.StudyBuilder)
    assert "about 20 minutes" in words(builder)
    assert "about 17 minutes" in words(builder, both_orders=False)


def test_10_expectation():
    lesson = run_lesson(10)
    lesson.check_says("the first note costs 2 bits", "costs more than any other note")
    bits = lesson.names["bits"].to_numpy()
    assert bits[0] == 2
    assert (np.diff(bits[:12].reshape(4, 3).sum(axis=1)) < 0).all()
    assert bits.argmax() == 12

    lesson.check_says("The advantage passes to the other listener")
    listeners = lesson.shown(mw.TwoListeners)
    assert listeners.table.mean().idxmin() == "second"
    listeners.set(x="nun-danket")
    assert listeners.table.mean().idxmin() == "first"
    lesson.check_says("Why do most notes become more surprising?")
    listeners.set(x="greensleeves-ryan", second="examples")
    assert (listeners.table["first"] > listeners.table["second"])[:30].mean() > 0.5

    lesson.check_says("the peaks find most of them", "they find only one")
    peaks = lesson.shown(mw.PhrasePeaks)
    for id, count in (("nun-danket", 4), ("ein-feste-burg", 1)):
        peaks.set(x=id)
        breaks = list(lesson.names["tunes"][id].phrases[1:])
        assert peaks.table["starts_phrase"][breaks].sum() == count
