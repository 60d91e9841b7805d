"""Do ratings depend on which melody came first, and would an experiment show it?"""

import functools
import math
from collections.abc import Iterator

import pandas as pd

import melsim_core as ms
from melsim_core.evaluation import DESIGNS, OrderEffects, RatingStudy, in_both_orders, is_testable
from melsim_core.evaluation.raters.order_statistics import Effect
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.views import View

_PREVIEW = 30  # simulated experiments
_PLANTED = {"general": "The same in every pair", "specific": "Opposite in alternate pairs"}
_LEADERS = ("the reference (in more pairs)", "the longer")


def _verdict(found: OrderEffects, planted: float | None) -> tuple[str, str]:
    """What the tests show; and whether that is right, if the `planted` effect is known."""
    if found.p_value < views.LEVEL:
        if planted == 0:
            truth = " No effect was planted. Chance does this in 1 experiment in 20."
            return "A false alarm: the test reports an order effect", truth
        return "Order made a difference", ""
    truth = " The test has missed the effect that was planted." if planted else ""
    if found.general.p < views.LEVEL or found.specific.p < views.LEVEL:
        doubt = " One of the two tests below passes .05 alone, which is not enough."
        return "The evidence for an order effect falls short", doubt + truth
    return "No order effect shows", truth


def _specific_words(effect: Effect) -> str:
    if math.isnan(effect.size):
        return "too few raters heard each order to give a size"
    subject = "a pair’s whole effect, whatever its sign, is typically"
    # The test is exact and the interval approximate, so the two can disagree about 0.
    if effect.p < views.LEVEL and round(effect.low, 2) > 0:
        return f"{subject} {views.with_range(effect.size, effect.low, effect.high)}"
    return f"{subject} no more than {effect.high:.2f} (the top of its 95% interval)"


def _findings(found: OrderEffects, who: str, planted: float | None) -> list[View]:
    verdict, remark = _verdict(found, planted)
    findings: list[View] = [
        views.headline(
            views.strong(verdict),
            f" in {views.counted(len(found.pairs), 'pair')} heard both ways, by {found.raters:,} "
            f"{who} ({views.p_words(found.p_value)}, allowing for the tests made).{remark}",
        )
    ]
    general = found.general
    if not math.isnan(general.size):
        size = views.with_range(general.size, general.low, general.high)
        words = f"with the leading melody first, the rating differs by {size}"
        findings.append(
            views.text(views.strong("In general: "), f"{words}, {views.p_words(general.p)}.")
        )
    words = f"{_specific_words(found.specific)}, {views.p_words(found.specific.p)}."
    findings.append(views.text(views.strong("Pair by pair: "), words))
    return findings


class OrderTest(Panel):
    """The test for order effects, on a study that played pairs both ways round.

    If the study did not, the panel says so and shows the test on simulated raters instead. Its
    table holds the order effect in each pair.

    Parameters
    ----------
    study : RatingStudy
        The melodies and their ratings, from ``ms.evaluation.rating_study``.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.OrderTest(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['planted', 'raters', 'opened']
    """

    def __init__(self, study: RatingStudy, *, seed: int = 0) -> None:
        self.study = study
        self.seed = seed
        self._experiment = Cached(self._simulate)
        if is_testable(study.ratings):
            chosen = {"leader": controls.choice("The leading melody is", _LEADERS)}
        else:
            chosen = {
                "planted": controls.slider("Planted effect", 0.5, 0.0, 1.5, 0.25),
                "raters": controls.steps("Raters", [6, 12, 24, 48, 96], 48),
            }
        super().__init__(**chosen, opened=controls.State())

    def _simulate(self, planted: float, raters: int) -> tuple[ms.variants.Experiment, str]:
        options = {"references": 4, "variants": 4, "raters": raters, "careless": 0}
        settings = options | {"order_effect": planted, "seed": self.seed}
        arguments = ", ".join(f"{name}={value}" for name, value in settings.items())
        code = (
            'examples = ms.datasets.load("examples")\n'
            f"ratings = ms.variants.simulate_experiment(examples, {arguments}).ratings\n"
        )
        return ms.variants.simulate_experiment(self._examples, **settings), code  # type: ignore[arg-type]

    @functools.cached_property
    def _examples(self) -> ms.Collection:
        return ms.datasets.load("examples")

    def _why_simulated(self, planted: float) -> View:
        lack = "no pair was heard in both orders"
        if len(in_both_orders(self.study.ratings)):
            lack = "they are not the separate answers of three or more raters"
        added = views.counted(planted, "point") if planted else "nothing"
        reason = f"These ratings cannot answer the question: {lack} ({self.study.description})."
        return views.text(
            views.strong(
                "There are no real ratings to test." if self.study.is_simulated else reason
            ),
            f" Here is the test on simulated raters, who add {added} when a reference "
            "comes before its variant.",
        )

    def draw(
        self,
        opened: str | None,
        leader: str = _LEADERS[0],
        planted: float | None = None,
        raters: int = 0,
    ) -> Result:
        study = self.study
        content = []
        code = "ratings = study.ratings\n"
        tunes = study.melodies
        ratings = study.ratings
        source = views.study_source(study)
        if planted is not None:
            content.append(self._why_simulated(planted))
            experiment, code = self._experiment(planted, raters)
            tunes = experiment.melodies
            ratings = experiment.ratings
            source = views.simulated(f"variants of built-in tunes, with {ratings.source}")
        is_by_length = leader == _LEADERS[1]
        leading = tunes.meta["notes"] if is_by_length else None
        found = ms.evaluation.order_effects(ratings, leading=leading, seed=self.seed)
        is_simulated = planted is not None or study.is_simulated
        content += _findings(found, "simulated raters" if is_simulated else "raters", planted)
        names = found.pairs["a"] + ", " + found.pairs["b"]
        axis = "Rating in the order named, less rating in the reverse order"
        chart = views.order_chart(
            found, names, axis, click="opened", overall="All pairs with a leader"
        )
        which = "each pair"
        if len(names) > views.MOST_ORDER_PAIRS:
            which = f"the {views.MOST_ORDER_PAIRS} most rated pairs"
        content.append(
            views.figure(f"The order effect in {which}, with 95% intervals", source, chart)
        )
        for chosen in found.pairs[names == opened].head(1).itertuples():
            remark = f"Rated {chosen.a_first:.2f} in this order, and {chosen.b_first:.2f} reversed."
            content.append(views.pair(tunes[chosen.a], tunes[chosen.b], remark))
        content.append(views.hint("Click a pair’s dot to see and hear it."))
        lengths = 'leading=study.melodies.meta["notes"], ' if is_by_length else ""
        code += f"ms.evaluation.order_effects(ratings, {lengths}seed={self.seed}).pairs"
        tests = pd.DataFrame([found.general, found.specific], ["general", "pair by pair"])
        more = {"Tests": tests.assign(p_of_either=found.p_value)}
        return Result(content, found.pairs, code, more_tables=more)


class OrderPower(Panel):
    """The false-alarm rate and power of the test for order effects, for a planned experiment.

    Its table holds the share of experiments that find each planted effect.

    Parameters
    ----------
    runs : int, default 400
        The simulated experiments behind each point.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> panel = mw.OrderPower(runs=100)
    >>> list(panel.values)  # the controls, for panel.set
    ['raters', 'pairs', 'design']
    """

    def __init__(self, *, runs: int = 400, seed: int = 0) -> None:
        self.runs = runs
        self.seed = seed
        super().__init__(
            raters=controls.steps("Raters", [6, 10, 15, 20, 30, 50, 100], 20),
            pairs=controls.steps("Pairs", [4, 8, 12, 20, 40], 12),
            design=controls.choice("Each rater hears a pair in", DESIGNS, "one order"),
        )

    def draw(self, raters: int, pairs: int, design: str) -> Iterator[Result]:
        for runs in sorted({min(_PREVIEW, self.runs), self.runs}):
            found = ms.evaluation.order_test_power(raters, pairs, design, runs=runs, seed=self.seed)
            source = views.simulated(
                f"{views.counted(runs, 'experiment')} a point, "
                f"with {raters} raters and {pairs} pairs"
            )
            charts = [_power_chart(found, planted) for planted in _PLANTED]
            content = [
                *_power_findings(found),
                views.figure(
                    "How often the test finds an order effect", source, views.row(*charts)
                ),
            ]
            arguments = f"{raters}, {pairs}, {design!r}, runs={runs}, seed={self.seed}"
            yield Result(content, found, f"ms.evaluation.order_test_power({arguments})")


def _power_findings(found: pd.DataFrame) -> list[View]:
    either = found[found["test"] == "either"]
    alarms, low, high = (
        100 * either.iloc[0][["detected", "low", "high"]]
    )  # nothing is planted there
    least = either[either["detected"] >= 0.8].groupby("planted")["size"].min()
    sizes = dict.fromkeys(_PLANTED, "at none of these sizes")
    for planted, size in least.items():
        sizes[str(planted)] = f"from {views.counted(size, 'point')}"
    return [
        views.headline(
            "With nothing to find, the test for order effects raises a false alarm in ",
            views.strong(f"{alarms:.1f}% of experiments"),
            f" (95% interval {low:.1f} to {high:.1f}); it should be 5% or less.",
        ),
        views.text(
            f"Four times in five, it finds a general effect {sizes['general']}, and one whose sign "
            f"differs between pairs {sizes['specific']}."
        ),
    ]


def _power_chart(found: pd.DataFrame, planted: str) -> View:
    is_left = planted == "general"
    return views.curves(
        found[found["planted"] == planted],
        ("size", "Planted effect, in points of a 7-point scale"),
        ("detected", "Share of experiments with p < .05" if is_left else ""),
        "test",
        title=_PLANTED[planted],
        size=(320, 220),
        scale={"domain": [0, 1]},
        level=views.LEVEL,
        legend=None if is_left else "right",
    )
