"""Whole studies and collections at a glance, as reports open with them."""

import pandas as pd

import melsim_core as ms
from melsim_core.rankings import PAIR_STATISTICS, RankingStudy
from melsim_core.relatives.kinship import Kinship, chance_strength

from .. import controls
from ..panel import Panel, Result
from ..views.aligned import why_alike
from ..views.base import row
from ..views.figures import figure, simulated, source_of
from ..views.findings import p_words
from ..views.rankings import list_lengths, rank_scatter, ranked_pair, rankings_source
from ..views.text import folded, headline, hint, strong, table, text

_LISTED = 12
_MODEL, _LEVEL = "proportion-gamma", 0.05


class ClosestPairs(Panel):
    """The pairs of tunes with the strongest links. A click on a row aligns that pair.

    Plain distance would not do: a short or plain tune is near to everything.
    """

    def __init__(self, kinship: Kinship) -> None:
        self.kinship = kinship
        super().__init__(opened=controls.State(0))

    def draw(self, opened: int) -> Result:
        tunes, measure, links = self.kinship.tunes, self.kinship.measure, self.kinship.links
        rows = [(a, b, strength) for a in links for b, strength in links[a].items() if a < b]
        pairs = pd.DataFrame(rows, columns=["first", "second", "strength"])
        pairs = pairs.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
        if pairs.empty:
            finding = headline(f"No two of the {len(tunes):,} tunes are unusually near each other.")
            return Result([finding, why_alike(tunes[0], tunes[1], measure)])
        titles, top = controls.titles(tunes), pairs.head(_LISTED)
        xs, ys = ([tunes[id] for id in top[side]] for side in ("first", "second"))
        shown = top.assign(first=top["first"].map(titles), second=top["second"].map(titles))
        shown["distance"] = measure.pairs(xs, ys)
        first, second, strength, _ = shown.iloc[0]
        chance = chance_strength(len(tunes))
        views = [
            headline(
                f"Of {len(tunes):,} tunes, the most alike are ",
                strong(f"“{first}” and “{second}”"),
                f", with a strength of {strength:.1f}. Unrelated tunes seldom reach {chance:g}.",
            ),
            figure(
                f"The strongest links by {measure.name}",
                source_of(tunes),
                table(shown, formats={"strength": ".1f"}, click="opened", selected=[opened]),
            ),
            hint("Click a row to see and hear that pair."),
            why_alike(xs[opened], ys[opened], measure),
        ]
        return Result(views)


class RankingOverview(Panel):
    """Who ranked how much, and what came first. A click on a row opens that query."""

    def __init__(self, study: RankingStudy) -> None:
        self.study = study
        super().__init__(query=controls.State(0))

    def draw(self, query: int) -> Result:
        study, source = self.study, rankings_source(self.study)
        tops = [rankings.summary().iloc[0] for rankings in study]
        queries = pd.DataFrame(
            {
                "query": list(ms.rankings.data.queries_in(study)),
                "judges": [len(rankings.judges) for rankings in study],
                "candidates": [len(rankings.candidates) for rankings in study],
                "best ranked": [top.name for top in tops],
                "its mean rank": [float(top["mean_rank"]) for top in tops],
                "times ranked": [int(top["ranked"]) for top in tops],
            }
        )
        lengths = pd.concat(pd.Series(rankings.lengths) for rankings in study)
        judges = len({judge for rankings in study for judge in rankings.judges})
        span = " to ".join(map(str, dict.fromkeys([lengths.min(), lengths.max()])))
        rankings, top, name = study[query], tops[query], queries["query"][query]
        views = [
            headline(
                strong(f"{judges:,} judges"),
                f" ranked {span} candidates each",
                f", for {len(study):,} queries."
                if len(study) > 1
                else f", out of {len(rankings.candidates):,}. “{top.name}” came first, "
                f"with a mean rank of {top['mean_rank']:.1f}.",
            ),
            figure("Queries", source, table(queries, click="query")) if len(study) > 1 else None,
            row(
                figure("Lengths of lists", source, list_lengths(study)),
                figure(f"Each candidate’s ranks, for {name}", source, rank_scatter(rankings, "sd")),
            ),
            folded(
                f"Every candidate for {name}",
                figure("Candidates, best first", source, table(rankings.summary())),
            ),
            ranked_pair(study, rankings.query, top.name, f"The best ranked for {name}:")
            if study.melodies
            else None,
        ]
        return Result(views, rankings.summary(), f"study[{query}].summary()")


class PairTest(Panel):
    """Marsden's second-level test over a whole study, under the model that he tested."""

    def __init__(self, study: RankingStudy, *, sets: int = 1000, seed: int = 0) -> None:
        self.study, self.sets, self.seed = study, sets, seed
        super().__init__()

    def draw(self) -> Result:
        found = ms.reanalyse(self.study, self.sets, self.seed, models=_MODEL)
        tests = found.significance[found.significance["level"] == _LEVEL]
        counts = tests.groupby("statistic")[["extreme", "expected"]].sum()
        counts = counts.join(found.overall().xs((_MODEL, _LEVEL), level=[0, 2])[["p", "error"]])
        defined = found.pairs[found.pairs["level"] == _LEVEL].groupby("statistic")["pairs"].sum()
        counts.insert(0, "pairs", defined)
        shown = counts.rename(index=lambda key: f"{key}. {PAIR_STATISTICS[key]}")
        ps = counts["p"][counts["pairs"] > 0].dropna()
        each = [f"{PAIR_STATISTICS[key]}, {p_words(p)}" for key, p in ps.items()]
        beyond = ps.index[ps <= _LEVEL].tolist()
        sources = [
            rankings_source(self.study),
            simulated(f"two runs of {self.sets:,} sets from the {_MODEL} model"),
        ]
        views = [
            headline(
                "Marsden’s test finds ",
                strong("more" if beyond else "no more"),
                " extreme pairs of candidates than a model of independence gives",
                f", by {len(beyond)} of {len(ps)} statistics" * bool(beyond),
                f" ({'; '.join(each)}).",
            ),
            text(
                "Influence between candidates would cause that, but so would judges who differ in "
                "taste or care, or any other misfit of the model."
                if beyond
                else "A small effect could still be missed.",
                " The p values are not corrected for one another, and ‘error’ is the simulation’s "
                "standard error of p.",
            ),
            figure(
                "Extreme pairs, at the 5% limits",
                sources,
                table(shown, formats={"expected": ".1f"}),
            ),
            folded(
                "Each query",
                figure(
                    "Extreme pairs by query", sources, table(tests.drop(columns=["model", "level"]))
                ),
            )
            if len(self.study) > 1
            else None,
        ]
        code = f"ms.reanalyse(study, {self.sets}, {self.seed}, models={_MODEL!r}).significance"
        return Result(views, found.significance, code)
