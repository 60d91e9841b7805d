"""Panels about the raters themselves: whether they agree, and which errors they mind."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import melsim_core as ms
from melsim_core.evaluation import RULES, RatingStudy
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.views import View
from melsim_widgets.views.colours import BLUE, ORANGE
from melsim_widgets.views.words import percent, places_to_differ

_RULES = {
    "Only those who stand out": None,
    "Experiment 1's": "retest",
    "Experiment 2's": "session",
    "Keep everybody": "none",
}
_COMPARED = ["edit_pitch", "opti3", "d3"]  # those of the paper's appendix


class Raters(Panel):
    """Screening, agreement, and results with and without the raters who were screened out.

    Give this panel to `SystemMap`, `Rivals` or `ErrorWeights` in place of the study, and they
    follow its screening rule. Its table holds each rater's agreement and screening.

    Parameters
    ----------
    study : RatingStudy
        The melodies and their ratings, from ``ms.evaluation.rating_study``.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.Raters(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['rule']
    """

    def __init__(self, study: RatingStudy) -> None:
        self.given = study
        self._result_for = Cached(self._analyse)
        self._screened_by = Cached(study.screened_by)
        rule = None if study.rule == "relative" else study.rule
        super().__init__(rule=controls.choice("Screening rule", _RULES, rule))

    @property
    def screened(self) -> RatingStudy:
        """The given study, under the rule that is chosen now."""
        rule = self.values["rule"]
        if rule == self.given.rule:
            return self.given
        return self._screened_by(rule)

    def draw(self, rule: str | None) -> Result:
        return self._result_for(rule)

    def _analyse(self, rule: str | None) -> Result:
        study = self.given.with_raters().screened_by(rule)
        assert study.screening is not None
        source = views.study_source(study)
        printed = ms.papers.table("pearce", 1)
        kept = everyone = ms.evaluation.agreement(study.everyone)
        effect = None
        if study.ratings is not study.everyone:
            kept = ms.evaluation.agreement(study.ratings)
            effect = views.figure("With and without screening", source, *_screening_effect(study))
        raters = everyone.raters.join(study.screening)
        columns = {"Those kept": kept.statistics, "Everybody": everyone.statistics}
        content = [
            _substitute_notice(
                self.given, self.given.with_raters(), "has no ratings by several named raters"
            ),
            _agreement_headline(len(study.ratings.raters), kept.statistics["cronbach_alpha"]),
            views.text(_screening_words(study)),
            views.row(
                views.private(
                    views.figure("Each rater against the rest", source, _rater_chart(raters))
                ),
                views.figure(
                    "Agreement",
                    [source, views.quoted(f"the last column, from {printed.attrs['source']}")],
                    _statistics(columns if effect else {"Everybody": kept.statistics}, printed),
                ),
            ),
            effect,
            views.private(
                views.folded("Every rater", views.figure("Raters", source, views.table(raters)))
            ),
        ]
        code = (
            f"rated = study.with_raters().screened_by({study.rule!r})\n"
            "ms.evaluation.agreement(rated.everyone).raters.join(rated.screening)"
        )
        more = {"Agreement, in full": pd.DataFrame(columns)}
        return Result(content, raters, code, more_tables=more)


def follow(source: RatingStudy | Raters, use: Callable[[RatingStudy], None]) -> RatingStudy:
    """The study that `source` holds now. If its screening rule changes, `use` gets the new one."""
    if isinstance(source, RatingStudy):
        return source
    source.controls["rule"].observe(lambda change: use(source.screened), "value")
    return source.screened


def screening_code(source: RatingStudy | Raters) -> str:
    """The line of code that applies a followed panel's rule, if that is not the study's own."""
    if isinstance(source, RatingStudy) or source.screened is source.given:
        return ""
    return f"study = study.screened_by({source.screened.rule!r})\n"


def _substitute_notice(given: RatingStudy, used: RatingStudy, lack: str) -> View | None:
    words = f"The study above {lack}, so this panel uses a simulated one."
    return None if given is used else views.text(views.strong(words))


def _agreement_headline(raters: int, alpha: float) -> View:
    who = views.counted(raters, "rater")
    if np.isnan(alpha):
        return views.headline(f"Agreement cannot be measured on these ratings by {who}.")
    return views.headline(
        f"The agreement of {who} is Cronbach's α = ",
        views.strong(views.signed(alpha, places_to_differ(alpha, 0.7))),
        ": enough to average them." if alpha >= 0.7 else ", short of the usual .7.",
    )


def _screening_words(study: RatingStudy) -> str:
    found = study.screening
    assert found is not None
    if study.rule == "none":
        return "Nobody was screened out."
    if not found[["identical", "repeated"]].to_numpy().any():
        return "No melody was paired with itself and no pair repeated, so nobody was screened out."
    passed = found["passed"].sum()
    words = f"The rule asks for {RULES[found.attrs['rule']]}. Of {len(found):,} raters, "
    words += f"{(~found['valid']).sum()} failed on identical pairs and "
    words += f"{(~found['reliable']).sum()} on repeated pairs; {passed} passed."
    if passed < 2:
        words += " That is too few, so all are used."
    return words


def _rater_chart(raters: pd.DataFrame) -> View:
    shown = raters.reset_index().dropna(subset="with_others")
    shown["screening"] = np.where(shown["passed"], "Passed", "Failed")

    def by_screening(looks: list[str]) -> dict[str, Any]:
        scale = {"domain": ["Passed", "Failed"], "range": looks}
        return {"field": "screening", "title": None, "scale": scale}

    return views.scatter(
        shown[["rater", "mean", "with_others", "screening"]],
        views.axis("mean", "Their mean rating", ticks=5, zero=False, padding=10),
        views.axis("with_others", "r with the others' mean"),
        size=(260, 200),
        tips=views.tooltip("rater", with_others=".2f"),
        mark={"type": "point", "filled": True},
        encoding={
            "color": by_screening([BLUE, ORANGE]),
            "shape": by_screening(["circle", "triangle"]),
        },
    )


def _statistics(found: dict[str, pd.Series], printed: pd.DataFrame) -> View:
    names = {"kmo": "KMO", "minimum_msa": "Least MSA", "cronbach_alpha": "Cronbach's α"}
    shown = pd.DataFrame(found).loc[list(names)].map(views.signed, places=3)
    shown.loc["Bartlett's p"] = [views.p_number(values["bartlett_p"]) for values in found.values()]
    ranges = [
        f"{views.signed(printed.loc[k].min())} to {views.signed(printed.loc[k].max())}"
        for k in names
    ]
    shown["The paper"] = [*ranges, f"< {views.signed(printed.loc['bartlett_p_below'].max(), 3)}"]
    return views.table(shown.rename(index=names).rename_axis("Statistic"))


def _screening_effect(study: RatingStudy) -> list[View]:
    found = ms.evaluation.screening_effect(_COMPARED, study)
    shown = found.rename(columns={"passed": "r, those kept", "everyone": "r, everybody"})
    between = views.signed(found.attrs["between_means"], 3)
    words = f"The two sets of mean ratings correlate at {between}."
    return [views.table(shown.map(views.signed, places=3)), views.text(words)]


class ErrorWeights(Panel):
    """What each type of error costs, as in Table 2 of Pearce and Müllensiefen (2017).

    The judge is the raters or any measure. If the study has no record of its variants' errors, a
    simulated study is used, and the panel says so. Its table holds the regression on the counts of
    errors.

    Parameters
    ----------
    study : RatingStudy or Raters
        The melodies and their ratings; or a `Raters` panel, to follow its screening rule.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.ErrorWeights(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['judge', 'position', 'variant']
    """

    def __init__(self, study: RatingStudy | Raters) -> None:
        self._source = study
        self.given = follow(study, self._use)
        self.study = self.given.with_errors()
        assert self.study.errors is not None
        self.errors = self.study.errors
        titles = controls.titles(self.study.melodies)
        variants = {titles[id]: k for k, id in enumerate(self.errors["second"])}
        super().__init__(
            judge=controls.choice("Judged by", {"the raters": None} | controls.measure_options()),
            position=controls.switch("Add where interval errors fall"),
            variant=controls.choice("Variant", variants),
        )
        self.controls["position"].disabled = "interval_position" not in self.errors

    def _use(self, study: RatingStudy) -> None:
        with self.holding():
            self.given = study
            self.study = study.with_errors()

    def draw(self, judge: str | None, position: bool, variant: int) -> Result:
        study = self.study
        printed = ms.papers.table("pearce", 2)
        positions = ["interval"] if position else []
        ratings = study.ratings if judge is None else study.rated_by(judge)
        found = ms.evaluation.error_regression(ratings, self.errors, positions=positions)
        weights = ms.evaluation.standardised_weights(found)
        ours = weights.rename(columns={"standardised_beta": "value"})
        theirs = printed["standardised_beta"].dropna().to_frame("value")
        both = pd.concat([ours.assign(kind=judge or "The raters"), theirs.assign(kind="The paper")])
        both = both.rename(index=_words).reset_index(names="name")
        source = views.study_source(study)
        content = [
            _substitute_notice(self.given, study, "has no record of its variants' errors"),
            *_weight_findings(found, judge, study.is_simulated),
            views.row(
                views.figure(
                    "The weight of each type of error",
                    [source, views.quoted(f"the orange dots, from {printed.attrs['source']}")],
                    views.estimates(both, "Standardised β, with 95% interval", width=260),
                ),
                views.figure("Change for each error", source, _coefficients(found)),
            ),
            self._variant(variant),
        ]
        judged = "made.ratings" if judge is None else f"made.rated_by({judge!r})"
        code = (
            f"{screening_code(self._source)}made = study.with_errors()\n"
            f"ms.evaluation.error_regression({judged}, made.errors, positions={positions})"
        )
        more = {"Standardised weights": weights}
        settings = {"Screening": study.rule or "relative"}
        return Result(content, found, code, more_tables=more, settings=settings)

    def _variant(self, number: int) -> View:
        made = self.errors.iloc[number]
        melodies = self.study.melodies
        counts = [f"{made[name]} of {_words(name)}" for name in ms.variants.ERRORS if made[name]]
        remark = f"Errors in this variant: {', '.join(counts) or 'none'}."
        return views.pair(melodies[made["first"]], melodies[made["second"]], remark)


def _weight_findings(found: pd.DataFrame, judge: str | None, is_simulated: bool) -> list[View]:
    variants = "simulated variants" if is_simulated else "variants"
    headline = views.headline(
        f"The {variants}' errors explain ",
        views.strong(percent(found.attrs["r2"])),
        f" of the variance in {judge or 'the mean ratings'}.",
    )
    betas = found["beta"].filter(list(ms.variants.ERRORS))
    dearest = _words(betas.idxmin())
    cheapest = _words(betas.idxmax())
    words = f"By these estimates, one {dearest} error costs most, and one {cheapest} error least."
    if not (found["p"][betas.index[betas < 0]] < views.LEVEL).any():
        words = "No one type of error has a clear cost."
    elif dearest == cheapest:
        words = f"Only the cost of {dearest} errors could be estimated."
    if is_simulated and judge is None:
        words += " These raters were simulated from Table 2, so this result only checks the method."
    return [headline, views.text(words)]


def _words(name: object) -> str:
    return str(name).replace("_", " ")


def _coefficients(found: pd.DataFrame) -> View:
    shown = found[["beta", "se"]].map(views.minus, places=3).set_axis(["β", "SE"], axis=1)
    shown["p"] = found["p"].map(views.p_number)
    return views.table(shown.rename(index=_words).rename_axis("Predictor"))
