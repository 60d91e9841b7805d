"""Panels that set distances against mean ratings: every system, and the rival measures."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

import melsim_core as ms
from melsim_core._support import Floats, as_list
from melsim_core.compression import PAPER_VIEWPOINTS
from melsim_core.errors import Shareable
from melsim_core.evaluation import LEVEL, Measures, RatingStudy, SystemFits, named_measures
from melsim_core.evaluation.scoring import tabulator
from melsim_core.metrics import fitted_line, logged
from melsim_core.viewpoints import usual_viewpoints
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.views import View
from melsim_widgets.views.words import percent, span

from .raters import Raters, follow, screening_code

_MOST_VIEWPOINTS = 9
_QUICK = 100 * 2**6  # pairs times systems, up to which no wait is announced
_CLOSE = 0.02  # a difference in r
_SYMBOLS = {"pearson": "r", "spearman": "ρ"}


class RatedPairs(Patient):
    """The base of panels with a scatter plot of a study's pairs.

    The control ``opened`` is the row of the pair that is shown.

    Parameters
    ----------
    study : RatingStudy or Raters
        The melodies and their ratings; or a `Raters` panel, to follow its screening rule.
    **others : dict
        Further controls, by name.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.RatedPairs(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['opened']
    """

    def __init__(self, study: RatingStudy | Raters, **others: Any) -> None:
        self._source = study
        self.study = follow(study, self._use)
        super().__init__(opened=controls.State(), **others)

    def _use(self, study: RatingStudy) -> None:
        with self.holding():
            self.study = study
            self.set(opened=None)

    def clicked(self, name: str, value: Any) -> None:
        if value is not None:  # a click between the points
            super().clicked(name, value)

    def scatter(self, x: Floats, title: str, opened: int | None) -> tuple[View, View]:
        """The plot, and the opened pair: at first, the one farthest from the line."""
        means = self.study.ratings.means
        fitted = fitted_line(x, means["rating"].to_numpy())
        which = "This pair"
        if opened is None:
            opened = int(np.abs(fitted - means["rating"]).argmax())
            which = "The worst-fitting pair"
        first, second, rating = means.iloc[opened][["first", "second", "rating"]]
        plot = views.rating_scatter(means, x, title, click="opened", selected=opened)
        pair = views.pair(
            self.study.melodies[first],
            self.study.melodies[second],
            f"{which} was rated ",
            views.strong(f"{rating:.2f}"),
            f", where the line predicts {fitted[opened]:.2f}. The upper tune came first.",
        )
        return plot, pair


class SystemMap(RatedPairs):
    """The fit of every viewpoint system, under four distances.

    A click on a cell opens its scatter plot, and a click on a point opens its pair. Its table holds
    the correlation for each system and distance.

    Parameters
    ----------
    study : RatingStudy or Raters
        The melodies and their ratings; or a `Raters` panel, to follow its screening rule.
    viewpoints : sequence of str, optional
        At most nine viewpoints, whose subsets are the systems. By default, the paper's six and your
        own.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.SystemMap(study, ["pitch", "interval"])
    >>> list(panel.values)  # the controls, for panel.set
    ['opened', 'viewpoints', 'order', 'cell']
    """

    def __init__(
        self, study: RatingStudy | Raters, viewpoints: Sequence[str] | None = None
    ) -> None:
        if viewpoints is None:
            viewpoints = _default_viewpoints()
        self._fits = Cached(_fit_systems)
        super().__init__(
            study,
            viewpoints=controls.Several(
                "Viewpoints",
                {views.viewpoint_words(name): name for name in usual_viewpoints()},
                as_list(viewpoints),
            ),
            order=controls.order(most=8),
            cell=controls.State(),
        )

    def draw(
        self,
        viewpoints: tuple[str, ...],
        order: int | None,
        cell: tuple[str, str] | None,
        opened: int | None,
    ) -> Iterator[Result]:
        if not 0 < len(viewpoints) <= _MOST_VIEWPOINTS:
            raise ms.MelsimError(
                Shareable(f"Switch on between 1 and {_MOST_VIEWPOINTS} viewpoints.")
            )
        study = self.study
        source = views.study_source(study)
        is_slow = len(study.ratings.means) * 2 ** len(viewpoints) > _QUICK
        if is_slow and not self._fits.has(study, viewpoints, order):
            yield from self.waiting("Fitting every system…")
        fits = self._fits(study, viewpoints, order)
        best = fits.best.loc["any"]
        if cell is None or cell not in fits.distances:
            cell = (best["system"], best["distance"])
        system, distance = cell
        name = f"{distance} ({views.viewpoint_words(system)})"
        x = logged(fits.distances[cell].to_numpy())
        plot, melodies = self.scatter(x, f"Log of {distance}", opened)
        fit = views.signed(fits.correlations[distance][system], 3)
        content = [
            _systems_headline(fits),
            views.figure(
                "Correlation of log distance with mean rating: brighter is better",
                source,
                views.system_map(fits.correlations, click="cell", selected=cell),
            ),
            views.hint("Click a cell to plot it, and a point to see and hear that pair."),
            views.row(
                views.figure(f"{name}: r\N{NBSP}=\N{NBSP}{fit}", source, plot),
                views.figure("The best system for each distance", source, _best(fits.best)),
            ),
            views.text(_findings(fits, viewpoints)),
            melodies,
            views.reading_notices(study.melodies),
        ]
        code = (
            f"{screening_code(self._source)}"
            "fits = ms.evaluation.fit_systems(study.melodies, study.ratings, "
            f"{list(viewpoints)}, order={order}, seed={study.seed})\nfits.correlations"
        )
        more = {"Best and cross-validated, in full": fits.best}
        settings = {"Seed": study.seed, "Screening": study.rule or "relative"}
        yield self.finished(
            Result(content, fits.correlations, code, more_tables=more, settings=settings)
        )


def _default_viewpoints() -> list[str]:
    """The paper's six viewpoints, and as many of the user's latest as there is room for."""
    built_in = (*PAPER_VIEWPOINTS, "scale_degree")
    own = [name for name in usual_viewpoints() if name not in built_in]
    room = _MOST_VIEWPOINTS - len(PAPER_VIEWPOINTS)
    return [*PAPER_VIEWPOINTS, *own[-room:]]


def _fit_systems(study: RatingStudy, viewpoints: tuple[str, ...], order: int | None) -> SystemFits:
    return ms.evaluation.fit_systems(
        study.melodies, study.ratings, viewpoints, order=order, seed=study.seed
    )


def _systems_headline(fits: SystemFits) -> View:
    best = fits.best.loc["any"]
    name = f"{best['distance']} ({views.viewpoint_words(best['system'])})"
    verdict = f"{name} fits the ratings best"
    if best["in_sample"] >= 0:
        verdict = f"none fits the ratings, since a fit needs r below 0. The lowest is {name}"
    validated = ""
    if pd.notna(best["cross_validated"]):
        validated = f" Cross-validated, it is {views.signed(best['cross_validated'])}."
    return views.headline(
        f"Of {fits.correlations.size:,} compression models, {verdict}: r = ",
        views.strong(views.signed(best["in_sample"])),
        f".{validated}",
    )


def _best(best: pd.DataFrame) -> View:
    shown = best.rename(index={"any": "any of them"}).rename_axis("Distance")
    columns = {
        "Viewpoints": shown["system"].map(views.viewpoint_words),
        "r": shown["in_sample"].map(views.signed, places=3),
        "Cross-validated": shown["cross_validated"].map(views.signed, places=3),
    }
    return views.table(pd.DataFrame(columns))


def _findings(fits: SystemFits, names: Sequence[str]) -> str:
    alone = fits.correlations.min(axis=1)[list(names)].dropna().sort_values()
    best = fits.best.loc["any"]
    close = (fits.correlations <= best["in_sample"] + _CLOSE).to_numpy().sum() - 1
    each = ", ".join(
        f"{views.viewpoint_words(str(name))} {views.signed(r)}" for name, r in alone.items()
    )
    return (
        f"Alone, and with its best distance, each viewpoint gives: {each}. "
        f"The best cell has {views.counted(close, 'other')} within .02 of it. "
        "With a tenth of the pairs left out, the same cell won "
        f"{percent(best['picked'])} of the time."
    )


class Rivals(RatedPairs):
    """Measures ranked by their fit to the mean ratings, with intervals.

    Its table holds each measure's scores, as `evaluate` gives them.

    Parameters
    ----------
    study : RatingStudy or Raters
        The melodies and their ratings; or a `Raters` panel, to follow its screening rule.
    measures : list or dict of measures, optional
        The measures, as in `evaluate`. By default, all of ``ms.MEASURES``.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> made = ms.variants.simulate_experiment(tunes, references=2, variants=3, raters=6)
    >>> study = ms.evaluation.rating_study(made.melodies, made.ratings)
    >>> panel = mw.Rivals(study, ["d3", "opti3"])
    >>> list(panel.values)  # the controls, for panel.set
    ['opened', 'metric', 'chosen']
    """

    def __init__(self, study: RatingStudy | Raters, measures: Measures = None) -> None:
        self._measures = named_measures(ms.MEASURES if measures is None else measures)
        self._named = "ms.MEASURES" if measures is None else "measures"
        self._scores = Cached(self._evaluate)
        kinds = {"Pearson's r": "pearson", "Spearman's ρ": "spearman"}
        super().__init__(
            study, metric=controls.choice("Correlation", kinds), chosen=controls.State()
        )

    def _evaluate(self, study: RatingStudy) -> Callable[[str], pd.DataFrame]:
        # The findings say why there are no intervals or no tests, so no notice need repeat it.
        resamples = 0 if views.no_intervals(study.ratings) else 1000
        caution = views.few_references(study.ratings)
        with warnings.catch_warnings():
            if caution:
                warnings.filterwarnings("ignore", re.escape(caution), ms.MelsimNotice)
            return tabulator(self._measures, study.melodies, study.ratings, resamples, study.seed)

    def draw(self, metric: str, chosen: str | None, opened: int | None) -> Result:
        study = self.study
        scores = self._scores(study)(metric)
        ranked = scores.dropna(subset=metric).sort_values(metric, kind="stable")
        if ranked.empty:
            raise ms.MelsimError(Shareable("Every pair has the same distance. Check the pairs."))
        ranking = _ranking_chart(ranked, metric, self.controls["metric"].label)

        chosen = chosen or ranked.index[0]
        measure = self._measures[chosen]
        x = ms.evaluation.observe(study.ratings, measure, study.melodies)[:, 0]
        plot, melodies = self.scatter(x, "Log distance" if measure.logged else "Distance", opened)
        fit = views.signed(ranked[metric][chosen], 3)

        source = views.study_source(study)
        meanings = [
            views.text(views.strong(name), f": {each}") for name, each in self._measures.items()
        ]
        content = [
            _rivals_headline(ranked, metric),
            views.text(_rivals_findings(scores, ranked, study)),
            views.row(
                views.figure("Each measure's correlation with the mean ratings", source, ranking),
                views.figure(f"{chosen}: {_SYMBOLS[metric]} = {fit}", source, plot),
            ),
            views.hint("Click a measure's dot to plot it, and a point to see and hear that pair."),
            melodies,
            views.folded("What the names mean", *meanings),
        ]
        code = (
            f"{screening_code(self._source)}ms.evaluate({self._named}, study.melodies, "
            f"study.ratings, metric={metric!r}, seed={study.seed})"
        )
        return Result(
            content,
            scores,
            code,
            settings={"Seed": study.seed, "Screening": study.rule or "relative"},
        )


def _rivals_headline(ranked: pd.DataFrame, metric: str) -> View:
    """`ranked` holds the scores from the best `metric` down."""
    value, low, high = ranked.iloc[0][[metric, f"{metric}_low", f"{metric}_high"]]
    first, *tied = ranked.index[ranked[metric] - value < 1e-9]
    name = f"{first} (level with {views.with_and(tied)})" if tied else first
    opening = f"Of {len(ranked)} measures, {name}" if len(ranked) > 1 else name
    if value >= 0 or high >= 0:
        verdict = "comes first, but shows no clear fit" if len(ranked) > 1 else "shows no clear fit"
        verdict += " to the ratings"
    elif len(ranked) > 1:
        verdict = "fits the ratings best"
    else:
        verdict = "correlates with the ratings"
    ending = "."
    if pd.notna(low):
        ending = f" (95% interval {span(views.signed(low), views.signed(high))})."
    return views.headline(
        f"{opening} {verdict}: {_SYMBOLS[metric]} = ", views.strong(views.signed(value)), ending
    )


def _rivals_findings(scores: pd.DataFrame, ranked: pd.DataFrame, study: RatingStudy) -> str:
    words = views.against_best(ranked, ranked.index[:1], study.ratings)
    if len(ranked) > 1:
        words += " The best of several scores tends to flatter its measure."
    unscored = scores.index.drop(ranked.index)
    if len(unscored):
        words += f" There is no score for {', '.join(unscored)}."
    if study.is_experiment_2:
        words += (
            " opti3's weights and d3's viewpoints were chosen by their authors with these very "
            "ratings, which flatters both."
        )
        if "heard" in ranked.index:
            words += " The weights of heard were fitted partly to them, which flatters it too."
    return words


def _ranking_chart(ranked: pd.DataFrame, metric: str, label: str) -> View:
    rows = ranked[[metric, f"{metric}_low", f"{metric}_high"]]
    rows = rows.set_axis(["value", "low", "high"], axis=1)
    has_intervals = pd.notna(ranked[f"{metric}_low"].iloc[0])
    is_untested = "p" in ranked and ranked["p"].isna().all()
    if is_untested or not has_intervals:
        rows["kind"] = "Too few data to compare"
    else:
        is_behind = ranked.get("p", pd.Series(np.nan, ranked.index)) < LEVEL
        kinds = {False: "Not clearly behind the best", True: "Clearly behind the best"}
        rows["kind"] = is_behind.map(kinds)
    if has_intervals:
        label += ", with 95% interval"
    rows = rows.rename_axis("name").reset_index()
    return views.estimates(rows, f"{label} (left is better)", click="chosen")
