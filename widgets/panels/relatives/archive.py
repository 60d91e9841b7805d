"""Tidying an archive: what was read, and what it holds twice."""

import pandas as pd

import melsim_core as ms
from melsim_core import relatives
from melsim_core.collection import Melodies, as_collection
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached

_WIDEST = 40  # per cent


def _aligner(kind: str) -> ms.Measure:
    """A measure that can see what is different about this kind of duplicate."""
    if kind.endswith("rhythm"):
        return ms.measures.EditDistance(("interval", "ioi"))
    return ms.measures.TransposedEditDistance()


class WhatWasRead(Panel):
    """How many tunes were read, which were not and why, and what was chosen on the way.

    Its table holds ``tunes.notices``.

    Parameters
    ----------
    tunes : Collection
        The tunes, as `load` gave them.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.parse("C4 D4 E4")
    >>> panel = mw.WhatWasRead(tunes)
    >>> "Nothing was skipped." in panel.static()
    True
    """

    def __init__(self, tunes: ms.Collection) -> None:
        self.tunes = tunes
        super().__init__()

    def draw(self) -> Result:
        notices = self.tunes.notices
        skipped = int((notices["kind"] == "skipped").sum())
        extremes = sorted({min(map(len, self.tunes)), max(map(len, self.tunes))})
        content = [
            views.headline(
                f"Tunes read: {len(self.tunes):,}. ",
                views.strong(f"Skipped: {skipped:,}.") if skipped else "Nothing was skipped.",
            ),
            views.text(f"Their length in notes: {' to '.join(f'{n:,}' for n in extremes)}."),
            views.reading_notices(self.tunes),
        ]
        return Result(
            [views.figure("What was read", views.source_of(self.tunes), *content)],
            notices,
            "tunes.notices",
        )


class Duplicates(Panel):
    """Tunes that repeat an earlier one, exactly or nearly. A click on a row aligns that pair.

    Its table holds each duplicate and the tune that it repeats.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    within : int, default 10
        The percentage of intervals that may differ, up to 40.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.Duplicates(tunes, within=5)
    >>> list(panel.values)  # the controls, for panel.set
    ['within', 'opened']
    """

    def __init__(self, tunes: Melodies, *, within: int = 10) -> None:
        self.tunes = as_collection(tunes)
        self._titles = controls.titles(self.tunes)
        self._source = views.source_of(self.tunes)
        self._copies = Cached(self._find_copies)
        super().__init__(
            within=controls.slider("Difference (%)", within, 0, _WIDEST),
            opened=controls.State(),
        )

    def _find_copies(self) -> pd.DataFrame:
        return relatives.duplicates(self.tunes, within=self.controls["within"].max / 100)

    def draw(self, within: int, opened: str | None) -> Result:
        copies = self._copies()
        copies = copies[copies["difference"] <= within / 100]
        code = f"ms.relatives.duplicates(tunes, within={within / 100})"
        finding = views.headline(
            views.strong(f"{len(copies):,}"),
            f" of the {len(self.tunes):,} tunes {'repeats' if len(copies) == 1 else 'repeat'} "
            f"an earlier one, if {within}% of the intervals may differ.",
        )
        if copies.empty:
            return Result([views.figure("Duplicates", self._source, finding)], copies, code)
        rows = copies.set_index("id").rename_axis(None)
        opened = opened if opened and opened in rows.index else str(rows.index[0])
        shown = pd.DataFrame(
            {"tune": rows.index.map(self._titles), "repeats": rows["copy_of"].map(self._titles)}
        ).join(rows[["difference", "kind"]])
        kinds = "; ".join(f"{n:,} {kind}" for kind, n in rows["kind"].value_counts().items())
        listed = views.table(
            shown, formats={"difference": ".1%"}, click="opened", selected=[opened], most=500
        )
        x = self.tunes[opened]
        y = self.tunes[rows["copy_of"][opened]]
        content = [
            finding,
            views.text(f"Of those: {kinds}.") if rows["kind"].nunique() > 1 else None,
            views.figure("Duplicates, closest first", self._source, listed),
            views.hint("Click a row to see where the two differ."),
            views.why_alike(x, y, _aligner(rows["kind"][opened])),
        ]
        return Result(content, copies, code)
