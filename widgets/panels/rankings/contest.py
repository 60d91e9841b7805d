"""Would other judges have given a contest of measures another winner?"""

from collections.abc import Iterator

import pandas as pd

import melsim_core as ms
from melsim_core.rankings import RankingStudy
from melsim_widgets import controls, views
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.pacing import in_batches
from melsim_widgets.panels.base.patient import Patient
from melsim_widgets.views import View
from melsim_widgets.views.words import percent

_RIVALS = ("edit_interval", "gotoh", "jaccard", "ngrukkon", "opti3", "shapeh")


class ContestStability(Patient):
    """How often another draw of judges would have given a contest another winner.

    Its table holds each measure's score and its share of wins.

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
    >>> panel = mw.ContestStability(study)
    >>> list(panel.values)  # the controls, for panel.set
    ['measures', 'metric', 'queries', 'judges', 'resamples']
    """

    def __init__(self, study: RankingStudy, seed: int = 0) -> None:
        self.study = study
        self.seed = seed
        self._contest = Cached(self._make, most=8)
        count = study.judge_count
        super().__init__(
            measures=controls.measures(_RIVALS),
            metric=controls.choice("Score", {name.upper(): name for name in ms.Groups.metrics}),
            queries=controls.slider("Queries", len(study), 1, len(study)),
            judges=controls.slider("Judges drawn", count, min(3, count), max(100, count)),
            resamples=controls.steps("Draws", (40, 200, 1000)),
        )

    def _make(self, measures: tuple[str, ...], queries: int) -> ms.rankings.Contest:
        return ms.rankings.Contest(self.study.rankings[:queries], self.study.melodies, measures)

    def draw(
        self, measures: tuple[str, ...], metric: str, queries: int, judges: int, resamples: int
    ) -> Iterator[Result]:
        tunes = self.study.melodies
        if tunes is None or any(rankings.query not in tunes for rankings in self.study):
            words = "A contest needs melodies, and a column headed query that names one of them."
            yield Result([views.message(f"{words} These rankings lack that.")])
            return
        yield from self.waiting("Scoring the measures…")
        contest = self._contest(measures, queries)

        def result(draws: int) -> Result:
            found = contest.stability(draws, metric=metric, judges=judges, seed=self.seed)
            dots = found.rename(
                columns={"score": "value", "score_low": "low", "score_high": "high"}
            )
            dots = dots.rename_axis("name").reset_index().assign(kind="the study's own judges")
            sources = [
                views.rankings_source(self.study),
                views.simulated(
                    f"{views.counted(draws, 'draw')} of {views.counted(judges, 'judge')}"
                ),
            ]
            content = [
                _contest_headline(found, judges, self.study.is_simulated),
                views.row(
                    views.figure(
                        "Scores, and the middle 95% of draws",
                        sources,
                        views.estimates(dots, f"{metric.upper()} (right is better)"),
                    ),
                    views.figure(
                        "Wins",
                        sources,
                        views.table(found[["score", "wins"]], formats={"wins": ".0%"}),
                    ),
                ),
                views.hint("Take fewer queries or judges, or add a measure."),
            ]
            code = (
                f"contest = ms.rankings.Contest(study.rankings[:{queries}], study.melodies, "
                f"{list(measures)})\n"
                f"contest.stability({draws}, metric={metric!r}, judges={judges}, seed={self.seed})"
            )
            return self.finished(Result(content, found, code))

        yield from in_batches(resamples, result)


def _contest_headline(found: pd.DataFrame, judges: int, is_simulated: bool) -> View:
    whose = "simulated" if is_simulated else "own"
    first, *tied = found.index[found["score"].max() - found["score"] < 1e-9]
    if len(found) == 1:
        return views.headline(f"{first} is the only measure, so it cannot lose. Add another.")
    if tied:
        return views.headline(
            f"With the study's {whose} judges, ",
            views.strong(f"{views.with_and([first, *tied])} tie"),
            " for first place.",
        )
    changes = found.attrs["changes"]
    outcome = (
        f"another measure wins {percent(changes)} of the time" if changes else "it won every time"
    )
    return views.headline(
        f"With the study's {whose} judges, {first} wins the contest. "
        f"With {judges} drawn from them at random, ",
        views.strong(outcome),
        ".",
    )
