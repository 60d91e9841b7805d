"""Marsden's Monte Carlo: for one query in detail, and as his Tables 1 and 2."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

import melsim_core as ms
from melsim_core.judgements import Rankings
from melsim_core.rankings import FIT_STATISTICS, MODELS, PAIR_STATISTICS, RankingStudy, Reanalysis
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.pacing import paced
from melsim_widgets.views import View
from melsim_widgets.views.words import MISSING, percent, span

from .judging import query_control

_SETS = {f"{sets:,}": sets for sets in (200, 1000, 10_000)}
_PREVIEW = 100
_CAUTION = (
    "These p values are weak evidence either way. When no candidate affects another, statistic c "
    "still often gives a small p. Statistic b hardly ever does, even when there is an effect."
)
_PAPER = "Marsden (2012), on the experts' rankings for MIREX 2005"


def applies(tests: pd.DataFrame) -> pd.Series:
    """For each second-level test, whether any pair could have been extreme."""
    return (tests["extreme"] > 0) | (tests["expected"] > 0)


def _cannot_apply(statistic: str, queries: Iterable[Rankings]) -> str:
    """Why no pair can be extreme by a statistic, as the end of a sentence."""
    reason = "the rankings are too few or too alike"
    if all((each.lengths == len(each.candidates)).all() for each in queries):
        reason = "every judge ranked every candidate"
    return f"Marsden's statistic {statistic} cannot apply, because {reason}"


def _sources(study: RankingStudy, sets: int) -> list[views.Source]:
    return [
        views.rankings_source(study),
        views.simulated(f"two runs of {sets:,} sets from the model"),
    ]


class MonteCarlo(Panel):
    """One query under one model: where the data lies among the simulated sets, pair by pair.

    Its table holds each pair's statistic and its simulated percentiles.

    Parameters
    ----------
    study : RankingStudy
        The rankings, from ``ms.rankings.ranking_study``.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> study = ms.rankings.simulate_study(measure="edit_interval", queries=1, candidates=8)
    >>> panel = mw.MonteCarlo(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['query', 'model', 'statistic', 'sets', 'opened']
    """

    def __init__(self, study: RankingStudy, seed: int = 0) -> None:
        self.study = study
        self.seed = seed
        self._found = Cached(self._reanalyse)
        statistics = {f"{key}. {words}": key for key, words in PAIR_STATISTICS.items()}
        super().__init__(
            query=query_control(study),
            model=controls.choice("Model", MODELS, "proportion-gamma"),
            statistic=controls.choice("Pair statistic", statistics, "b"),
            sets=controls.steps("Sets", _SETS, 1000),
            opened=controls.State(),
        )

    def draw(
        self, query: int, model: str, statistic: str, sets: int, opened: tuple[str, str] | None
    ) -> Iterator[Result]:
        counts = [sets] if self._found.has(query, model, sets) else [_PREVIEW, sets]
        for count in counts:
            found = self._found(query, model, count)
            pairs = found.by_pair(statistic=statistic)
            sources = _sources(self.study, count)
            content = [
                _query_headline(self.study, found, statistic, len(pairs)),
                views.figure(
                    "Does the model fit? Three statistics over the sets",
                    sources,
                    _fit_charts(found),
                ),
                *_count_views(found, sources),
                *self._pair_views(found, pairs, statistic, opened),
            ]
            code = (
                f"found = ms.reanalyse(study[{query}], {count}, {self.seed}, models={model!r})\n"
                f"found.by_pair(statistic={statistic!r})"
            )
            more = {"Fit": found.fit, "Extreme pairs": found.significance}
            yield Result(content, pairs, code, more_tables=more)

    def _reanalyse(self, query: int, model: str, sets: int) -> Reanalysis:
        return ms.reanalyse(self.study[query], sets, self.seed, models=model)

    def _pair_views(
        self, found: Reanalysis, pairs: pd.DataFrame, statistic: str, opened: tuple[str, str] | None
    ) -> list[View | None]:
        """The map of all pairs, and the opened pair: at first, the most extreme."""
        if pairs.empty:
            return [views.text("No pair has this statistic: it needs judges on both sides.")]
        if statistic != "c":  # only c depends on which candidate is first
            mirrored = pairs.rename(columns={"first": "second", "second": "first"})
            pairs = pd.concat([pairs, mirrored], ignore_index=True)
        cell = pairs.sort_values("beyond", key=abs).iloc[-1]
        if opened:
            is_opened = (pairs["first"] == opened[0]) & (pairs["second"] == opened[1])
            if is_opened.any():
                cell = pairs[is_opened].iloc[-1]
        ids = cell["first"], cell["second"]
        (rankings,) = found.queries.values()
        order = rankings.summary().index.tolist()
        usual = span(views.minus(cell["p5"]), views.minus(cell["p95"]))
        return [
            views.hint("Click a cell to open its two candidates. A blank cell has no value."),
            views.figure(
                f"Statistic {statistic} for each pair, the best ranked candidates first",
                _sources(self.study, found.sets),
                views.pair_map(pairs, order, click="opened", selected=ids),
            ),
            views.ranked_pair(
                self.study,
                *ids,
                f"For these two, statistic {statistic} is ",
                views.strong(views.minus(cell["observed"])),
                f". Nine in ten simulated sets give {usual}.",
            ),
        ]


def _pair_tests(found: Reanalysis) -> pd.DataFrame:
    """One query's test of each pair statistic that applies, at the 5% limits."""
    tests = found.significance
    return tests[(tests["level"] == views.LEVEL) & applies(tests)].set_index("statistic")


def _p_label(test: pd.Series) -> str:
    return f"p = {views.p_and_error(test['p'], test['error'])}"


def _query_headline(study: RankingStudy, found: Reanalysis, statistic: str, pairs: int) -> View:
    (rankings,) = found.queries.values()
    opening = (
        f"{views.whose_rankings(study)}, for the query "
        f"“{views.ranked_title(study, rankings.query)}”, "
    )
    tests = _pair_tests(found)
    if not pairs or statistic not in tests.index:
        return views.headline(opening, views.strong(_cannot_apply(statistic, [rankings])), ".")
    test = tests.loc[statistic]
    verb = "is" if test["extreme"] == 1 else "are"
    return views.headline(
        opening,
        views.strong(f"{test['extreme']:,} of {views.counted(pairs, 'pair')}"),
        f" of candidates {verb} extreme by Marsden's statistic {statistic}, where his model "
        f"gives {test['expected']:,.1f} on average ({views.p_words(test['p'])}).",
    )


def _fit_charts(found: Reanalysis) -> View:
    sample = found.fit_sample()
    charts = []
    for _, fit in found.fit.head(len(sample.columns)).iterrows():
        name = fit["statistic"]
        title = f"{name}. {FIT_STATISTICS[name]}"
        is_fixed = np.allclose(sample[name], fit["observed"])
        label = "the same in every set" if is_fixed else _p_label(fit)
        charts.append(views.marked_histogram(sample[name], fit["observed"], title, label))
    return views.row(*charts)


def _count_views(found: Reanalysis, sources: list[views.Source]) -> list[View]:
    charts = []
    for key, test in _pair_tests(found).iterrows():
        name = str(key)
        shares = found.extreme_counts(statistic=name)[views.LEVEL]
        title = f"Extreme pairs by {name} ({PAIR_STATISTICS[name]})"
        charts.append(
            views.marked_histogram(
                shares.index, test["extreme"], title, _p_label(test), weights=shares
            )
        )
    if not charts:
        return []
    title = "How many pairs are extreme, at the 5% limits?"
    return [views.figure(title, sources, views.row(*charts)), views.text(_CAUTION)]


class PublishedTables(Panel):
    """Marsden's Tables 1 and 2 for a whole study, beside the published ones and beside chance.

    Its table holds the second-level tests.

    Parameters
    ----------
    study : RankingStudy
        The rankings, from ``ms.rankings.ranking_study``.
    seed : int, default 0
        The seed of the random draws.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> study = ms.rankings.simulate_study(measure="edit_interval", queries=1, candidates=8)
    >>> panel = mw.PublishedTables(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['sets']
    """

    def __init__(self, study: RankingStudy, seed: int = 0) -> None:
        self.study = study
        self.seed = seed
        self._complete: dict[int, Reanalysis] = {}  # by the number of sets
        self._own_fit = Cached(self._refit)
        super().__init__(sets=controls.steps("Sets", _SETS))

    def draw(self, sets: int) -> Iterator[Result]:
        if sets not in self._complete:
            yield self._report(ms.reanalyse(self.study[0], _PREVIEW, models=MODELS[1]))
            for so_far in paced(self._reanalysis_steps(sets)):
                yield self._report(so_far())
        found = self._complete[sets]
        for model in MODELS:
            if not self._own_fit.has(model):
                yield self._report(found)
                self._own_fit(model)
        yield self._report(found)

    def _reanalysis_steps(self, sets: int) -> Iterator[Callable[[], Reanalysis]]:
        """Run the reanalysis in steps, and keep it once it is complete."""
        for so_far in ms.rankings.reanalysis_steps(self.study, sets, self.seed):
            yield so_far
        self._complete[sets] = so_far()

    def _refit(self, model: str) -> pd.Series:
        return ms.rankings.own_fit(self.study, model, sets=_PREVIEW, seed=self.seed)

    def _report(self, found: Reanalysis) -> Result:
        sources = [*_sources(self.study, found.sets), views.quoted(_PAPER)]
        fit = found.mean_fit()
        shares = found.table2()
        overall = found.overall()
        tests = found.significance[applies(found.significance)]
        applying = set(zip(tests["model"], tests["statistic"], tests["level"], strict=True))
        can_vary = np.array([test in applying for test in overall.index])
        if not can_vary.all():
            shares.loc[~can_vary] = np.nan
            overall.loc[~can_vary] = np.nan
        done = len(found.fit) // len(FIT_STATISTICS)
        runs = len(self.study) * len(MODELS)
        content = [
            _tables_headline(self.study, shares),
            views.hint(f"So far: {done} of {runs} queries and models.") if done < runs else None,
            views.figure(
                "Table 1. Fit: the folded p, averaged over queries",
                sources,
                views.table(self._table1(fit)),
                _key(FIT_STATISTICS),
            ),
            views.figure(
                "Table 2. Percentage of pairs that are extreme, at the 5% and 1% limits",
                sources,
                views.table(_table2(shares)),
                _key(PAIR_STATISTICS),
            ),
            views.figure(
                "The second-level test: the p of so many extreme pairs, over all queries",
                sources[:2],
                views.table(_second_level(overall)),
            ),
            views.text(
                "The paper tested only proportion-gamma. Its mean p values for b and c were .09 to "
                ".18. Each ± above is the simulation's standard error.",
                "" if can_vary.all() else " A dash marks a statistic that cannot apply here.",
            ),
            views.text(_CAUTION),
        ]
        code = f"ms.reanalyse(study, {found.sets}, {self.seed}).significance"
        more = {
            "Table 1, in full": fit,
            "Table 2, in full": shares,
            "Over all queries, in full": overall,
        }
        return Result(content, found.significance, code, more_tables=more)

    def _table1(self, mean_fit: pd.DataFrame) -> pd.DataFrame:
        rows = {}
        for model, fit in mean_fit.groupby(level="model", sort=False):
            rows[model, "these rankings"] = [*map(views.p_and_error, fit["p"], fit["error"])]
            rows[model, "the paper"] = _p_cells(_printed(1).loc[model])
            rows[model, "a set from the model"] = _p_cells(fit["chance"])
            refitted: list = [None] * len(FIT_STATISTICS)
            if self._own_fit.has(model):
                refitted = _p_cells(self._own_fit(model))
            rows[model, "the same, refitted"] = refitted
        return _grouped(rows, list(FIT_STATISTICS))


def _tables_headline(study: RankingStudy, table2: pd.DataFrame) -> View:
    share, chance = table2.xs(("b", views.LEVEL), level=["statistic", "level"]).mean()
    if pd.isna(share):
        reason = views.strong(_cannot_apply("b", study))
        return views.headline(f"{views.whose_rankings(study)}, ", reason, ".")
    return views.headline(
        f"{views.whose_rankings(study)}, ",
        views.strong(f"{percent(share, 1)} of pairs of candidates are extreme"),
        " by Marsden's statistic b. He compares such a figure with 5%. Sets drawn "
        f"from the models themselves give {percent(chance, 1)}.",
    )


def _p_cells(p_values: pd.Series) -> list[str]:
    return [views.p_number(p) for p in p_values]


def _key(statistics: dict[str, str]) -> View:
    return views.text("; ".join(f"{key}: {words}" for key, words in statistics.items()), ".")


@functools.cache
def _printed(number: int) -> pd.DataFrame:
    return ms.papers.table("marsden", number)


_PAIR_COLUMNS = [f"{name}, {level}" for name in PAIR_STATISTICS for level in ("5%", "1%")]


def _grouped(rows: dict, columns: Sequence[str]) -> pd.DataFrame:
    """Rows by model and kind, with each model named once."""
    models, kinds = zip(*rows, strict=True)
    firsts = ["" if model in models[:k] else views.strong(model) for k, model in enumerate(models)]
    values = pd.DataFrame(list(rows.values()), columns=list(columns))
    return pd.concat([pd.DataFrame({"model": firsts, "for": kinds}), values], axis=1)


def _table2(shares: pd.DataFrame) -> pd.DataFrame:
    rows = {("any model", "chance, as the paper reads it"): [5.0, 1.0] * 3}
    for model, own in (100 * shares).groupby(level="model", sort=False):
        rows[str(model), "these rankings"] = own["share"].tolist()
        rows[str(model), "chance, as simulated"] = own["chance"].tolist()
        rows[str(model), "the paper"] = _printed(2).loc[model].tolist()
    return _grouped(
        {key: [MISSING if pd.isna(x) else f"{x:.2f}" for x in row] for key, row in rows.items()},
        _PAIR_COLUMNS,
    )


def _second_level(overall: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for model, own in overall.groupby(level="model", sort=False):
        rows[model, "the total count"] = [*map(views.p_and_error, own["p"], own["error"])]
        rows[model, "mean over queries"] = [*map(views.p_number, own["mean_p"])]
    return _grouped(rows, _PAIR_COLUMNS)
