"""Is any of the measures a metric?"""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import notify
from melsim_core.evaluation import AXIOMS, audited
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.pacing import paced
from melsim_widgets.views import View
from melsim_widgets.views.words import percent, places_to_differ

_HEADINGS = (
    "below 0",
    "not 0 from itself",
    "not its own nearest",
    "0 from another",
    "differs by direction",
    "broken triangles",
)


def _share(value: float) -> View | str:
    if not value:
        return "–"
    if value >= 0.1:
        return views.strong(f"{value:.0%}")
    if value >= 0.01:
        return views.strong(f"{value:.1%}")
    return views.strong(f"{value:.3%}")


class AxiomAudit(Panel):
    """Every entry of ``ms.MEASURES`` against the metric axioms, and each one's worst triangles.

    Its table holds how often each measure breaks each axiom.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    measure : str, optional
        The measure whose triangles are opened. By default, the one that breaks the most.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.AxiomAudit(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['medleys', 'measure', 'rank']
    """

    def __init__(self, tunes: Melodies, *, measure: str | None = None) -> None:
        self.tunes = as_collection(tunes)
        self._tested = Cached(self._choose_tunes)
        self._audits = Cached(self._audit)
        self._triangles = Cached(self._find_triangles)
        super().__init__(
            medleys=controls.switch("Harder test: use openings, and medleys made of two"),
            measure=controls.State(measure),
            rank=controls.State(0),
        )

    def clicked(self, name: str, value: Any) -> None:
        self.set(**{"rank": 0, name: value})

    def _choose_tunes(self, medleys: bool) -> ms.Collection:
        return audited(ms.evaluation.with_medleys(self.tunes) if medleys else self.tunes)

    def _audit(
        self, medleys: bool, name: str, measure: ms.Measure
    ) -> pd.DataFrame | ms.MelsimError:
        """One measure's row of the audit, or its reason for refusing these tunes."""
        try:
            return ms.evaluation.audit_axioms(self._tested(medleys), {name: measure})
        except ms.MelsimError as refusal:
            return refusal

    def _find_triangles(self, medleys: bool, measure: ms.Measure) -> pd.DataFrame:
        return ms.evaluation.worst_triangles(self._tested(medleys), measure)

    def _audit_steps(self, medleys: bool, rows: list[pd.DataFrame]) -> Iterator[str]:
        """Add each measure's audit to `rows`. Yield its name first, if it has to be computed."""
        for name, measure in list(ms.MEASURES.items()):
            if rows and not self._audits.has(medleys, name, measure):
                yield name
            found = self._audits(medleys, name, measure)
            if isinstance(found, ms.MelsimError):
                notify(f"{name} was left out. {found}")
            else:
                rows.append(found)

    def draw(self, medleys: bool, measure: str | None, rank: int) -> Iterator[Result]:
        tunes = self._tested(medleys)
        source = views.source_of(tunes)
        if medleys:
            source = views.simulated(
                f"openings and medleys of {views.source_of(self.tunes).detail}"
            )
        rows: list[pd.DataFrame] = []
        for name in paced(self._audit_steps(medleys, rows)):
            yield Result([views.hint(f"Testing {name}…"), _audit_table(pd.concat(rows), source)])

        audit = pd.concat(rows)
        name = str(measure if measure in audit.index else audit["triangle"].idxmax())
        content = [
            *_findings(audit),
            _audit_table(audit, source, name),
            views.hint("Scroll the table for more, and click a row to see its worst triangles."),
        ]
        tested = "ms.evaluation.with_medleys(tunes)" if medleys else "tunes"
        code = (
            f"tested = {tested}\ntriangles = ms.evaluation.worst_triangles(tested, {name!r})\n"
            "ms.evaluation.audit_axioms(tested)"
        )
        if not self._triangles.has(medleys, ms.MEASURES[name]):
            yield Result(content, audit, code)
        triangles = self._triangles(medleys, ms.MEASURES[name])
        yield Result(
            [*content, *_triangle_views(triangles, tunes, name, rank, source)], audit, code
        )


def _findings(audit: pd.DataFrame) -> list[View]:
    broken = audit[list(AXIOMS)] > 0
    clean = audit.index[~broken.any(axis=1)]
    counts = {axiom: count or "none" for axiom, count in broken.sum().items()}
    tunes = audit["tunes"].max()
    headline = views.headline(
        views.strong(
            f"{len(audit) - len(clean)} of the {len(audit)} measures break a metric axiom"
        ),
        f" on {tunes} melodies.",
    )
    words = (
        f"A tune is at some distance from itself under {counts['self_not_zero']} of them, "
        f"different tunes can be at distance 0 under {counts['others_at_zero']}, "
        f"the direction matters under {counts['asymmetric']}, and a triangle is broken "
        f"under {counts['triangle']}."
    )
    if broken["triangle"].any():
        words += (
            f" The worst breaks {percent(audit['triangle'].max(), 2)} of its "
            f"{math.perm(audit['tunes'][audit['triangle'].idxmax()], 3):,} triples."
        )
    if len(clean):
        words += (
            f" No violation was found for {', '.join(clean)}, which does not prove them metrics."
        )
    return [headline, views.text(words)]


def _audit_table(audit: pd.DataFrame, source: views.Source, selected: str | None = None) -> View:
    audit = audit.sort_values("triangle", ascending=False, kind="stable")
    shown = audit[list(AXIOMS)].map(_share).set_axis(_HEADINGS, axis=1)
    rows = views.table(shown.assign(tunes=audit["tunes"]), click="measure", selected=[selected])
    return views.figure("How often each measure breaks each axiom", source, rows)


def _triangle_views(
    found: pd.DataFrame, tunes: ms.Collection, name: str, rank: int, source: views.Source
) -> list[View]:
    """A measure's worst triangles, and the three tunes of the one at `rank`."""
    titles = controls.titles(tunes)
    chosen = found.iloc[min(rank, len(found) - 1)]
    shown = found.assign(**{side: found[side].map(titles) for side in "abc"})
    shown.columns = ["A", "B", "C", "A to B", "B to C", "A to C", "saving", "broken"]
    table = views.table(shown, click="rank", selected=[chosen.name])
    kind = "worst" if found["violates"].any() else "tightest"

    places = places_to_differ(chosen["ab"] + chosen["bc"], chosen["ac"])
    ab, bc, ac = (views.minus(side, places) for side in chosen[["ab", "bc", "ac"]])
    detour = views.minus(chosen["ab"] + chosen["bc"], places)
    verdict = "The rule holds."
    if chosen["violates"]:
        verdict = "The detour is shorter, so the triangle inequality fails."
    caption = f"From A to C is {ac}; by way of B it is {ab} + {bc} = {detour}. {verdict}"
    staves = [
        views.notation(tunes[chosen[side]], title=f"{side.upper()}: {titles[chosen[side]]}")
        for side in "abc"
    ]
    return [
        views.figure(f"The {kind} triangles: {ms.MEASURES[name].name}", source, table),
        views.figure(caption, source, *staves),
    ]
