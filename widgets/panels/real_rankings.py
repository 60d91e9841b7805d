"""Public data on rankings and preferences, fetched when the reader asks."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

import melsim_core as ms

from .. import controls
from ..panel import Panel, Result
from ..views.base import row
from ..views.figures import figure, real, simulated
from ..views.fits import estimates
from ..views.rankings import rank_scatter, rankings_source
from ..views.text import headline, hint, strong, table, text

_SETS = 500


class _OnStudy(Panel):
    """A panel that offers to download the study that it needs."""

    name: str

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        super().__init__(download=controls.button(f"Download {self.name}"))

    def arrange(self) -> Sequence[Sequence[Any]]:
        return [] if ms.datasets.is_present(self.name) else super().arrange()

    def clicked(self, name: str, value: Any) -> None:
        ms.datasets.download(self.name)
        self.controls["download"].layout.display = "none"
        self.set()

    def draw(self) -> Iterator[Result]:
        if ms.datasets.is_present(self.name):
            yield from self.findings()
            return
        entry = ms.datasets.catalogue().loc[self.name]
        yield Result(
            [
                text(f"This study is not on this computer. {entry['description']}."),
                hint(
                    f"The button fetches it from GitHub ({entry['kilobytes']} kB; "
                    f"{entry['credit']}). Licence: {entry['licence']}."
                ),
            ]
        )

    @abstractmethod
    def findings(self) -> Iterator[Result]:
        """What to show once it is here."""


class PrefLibRankings(_OnStudy):
    """Marsden's pair test on real partial rankings that are not of music."""

    name = "preflib"

    def findings(self) -> Iterator[Result]:
        study = ms.rankings.preflib_study()
        source = rankings_source(study)
        scatters = [
            figure(f"{r.query}: {len(r.judges)} judges", source, rank_scatter(r, "sd", width=220))
            for r in study
        ]
        found = ms.reanalyse(study, _SETS, self.seed, models="proportion-gamma")
        rows = found.pairs.join(found.significance[["p", "error"]])
        rows = rows[(rows["level"] == 0.05) & (rows["pairs"] > 0) & (rows["chance"] > 0)]
        shown = rows[["query", "statistic", "share", "chance", "p", "error"]]
        views = [
            headline(
                "On three sets of real rankings from PrefLib, Marsden's second-level test finds "
                "too many extreme pairs in ",
                strong(f"{(rows['p'] <= 0.05).sum()} of {len(rows)}"),
                " comparisons.",
            ),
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
        yield Result(views, found.significance, code)


class Crowd(_OnStudy):
    """The MIREX 2005 crowd: agreement with the experts, position bias and intransitive triples."""

    name = "mirex2005"

    def findings(self) -> Iterator[Result]:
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
            figure("Checks on the crowd, with 95% intervals", source, estimates(dots, "Share")),
        ]
        code = f"ms.rankings.crowd_checks(*ms.rankings.mirex_crowd(), seed={self.seed})"
        yield Result(views, checks, code)
