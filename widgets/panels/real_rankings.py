"""Public data on rankings and preferences, fetched when the reader asks."""

import pandas as pd

import melsim_core as ms

from ..panel import Result
from ..views.base import row
from ..views.chances import LEVEL, p_and_error
from ..views.figures import figure, real, simulated
from ..views.fits import estimates
from ..views.rankings import rank_scatter, rankings_source
from ..views.text import headline, strong, table, text
from .downloading import Downloading

_SETS = 500


def _absent(panel: Downloading) -> Result:
    about = ms.datasets.catalogue().loc[panel.name, "description"]
    return Result([text(f"This study is not on this computer. {about}."), panel.terms()])


class PrefLibRankings(Downloading):
    """Marsden's pair test on real partial rankings that are not of music."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        super().__init__("preflib", "the PrefLib rankings")

    def draw(self) -> Result:
        if not self.is_present:
            return _absent(self)
        study = ms.rankings.preflib_study()
        source = rankings_source(study)
        scatters = [
            figure(f"{r.query}: {len(r.judges)} judges", source, rank_scatter(r, "sd", width=220))
            for r in study
        ]
        found = ms.reanalyse(study, _SETS, self.seed, models="proportion-gamma")
        rows = found.pairs.join(found.significance[["p", "error"]])
        rows = rows[(rows["level"] == LEVEL) & (rows["pairs"] > 0) & (rows["chance"] > 0)]
        shown = rows[["query", "statistic", "share", "chance"]].rename(columns={"query": "data"})
        shown["p"] = [*map(p_and_error, rows["p"], rows["error"])]
        views = [
            headline(
                "On three sets of real rankings from PrefLib, Marsden's second-level test finds "
                "too many extreme pairs in ",
                strong(f"{(rows['p'] <= LEVEL).sum()} of {len(rows)}"),
                " comparisons.",
            ),
            text("That does not show influence: a poor fit of his model is enough to cause it."),
            row(*scatters),
            figure(
                "Share of pairs beyond the 5% limits, under proportion-gamma",
                [source, simulated(f"two runs of {_SETS} sets from the model")],
                table(shown, formats={"share": ".1%", "chance": ".1%"}),
            ),
        ]
        code = (
            "study = ms.rankings.preflib_study()\n"
            f'ms.reanalyse(study, {_SETS}, {self.seed}, models="proportion-gamma").significance'
        )
        return Result(views, found.significance, code)


class Crowd(Downloading):
    """The MIREX 2005 crowd: agreement with the experts, position bias and intransitive triples."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        super().__init__("mirex2005", "the crowd’s answers")

    def draw(self) -> Result:
        if not self.is_present:
            return _absent(self)
        crowd, experts = ms.rankings.mirex_crowd()
        checks = ms.rankings.crowd_checks(crowd, experts, seed=self.seed)
        share, named = checks["share"], checks.rename_axis("name").reset_index()
        chance = named.assign(
            kind="guessing", **dict.fromkeys(("value", "low", "high"), named["chance"])
        )
        dots = pd.concat([named.assign(kind="the crowd", value=named["share"]), chance])
        source = real(
            f"{len(crowd.table):,} answers by {crowd.table['rater'].nunique()} crowd workers, and "
            "the experts' groups by the All-2 rule (Urbano et al. 2010)"
        )
        views = [
            headline(
                "Where the experts' groups tell two candidates apart, crowd workers who chose one ",
                strong(f"agreed {share['Chose as the groups do']:.0%} of the time"),
                f". In all, they chose the first of the two {share['Chose the first']:.0%} of the "
                f"time, and {share['Intransitive triples']:.0%} of "
                f"{checks['of']['Intransitive triples']} triples go round in a circle.",
            ),
            figure(
                "Checks on the crowd, with 95% intervals",
                source,
                estimates(dots, "Share of answers, or of triples"),
            ),
        ]
        code = f"ms.rankings.crowd_checks(*ms.rankings.mirex_crowd(), seed={self.seed})"
        return Result(views, checks, code)
