"""All the variants of one tune, aligned."""

from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.alignment import FamilyAlignment
from melsim_core.collection import Melodies, as_collection
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.views import View
from melsim_widgets.views.family_score import MOST_COLUMNS, MOST_STAVES

_ALL = "all the tunes"
_SUBSTITUTIONS_SHOWN = 8
_FILE_NAMES = {"nexus": "family.nex", "fasta": "family.fasta", "newick": "family.nwk"}


class FamilyStaves(Panel):
    """A family's variants one under another, with their consensus and their substitutions.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    families : Families, optional
        Which tunes belong together. By default, those with the same ``family`` in ``tunes.meta``.
        If there are no families, all the tunes are taken as one.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> panel = mw.FamilyStaves(ms.datasets.load("examples"))
    >>> list(panel.values)
    ['family', 'page', 'first_column']
    """

    def __init__(self, tunes: Melodies, families: ms.Families | None = None) -> None:
        self.tunes = as_collection(tunes)
        self._members = _members(self.tunes, families)
        self._source = views.source_of(self.tunes)
        self._aligned = Cached(self._align, most=32)
        options = {f"{name} ({len(ids)})": name for name, ids in self._members.items()}
        super().__init__(
            family=controls.choice("Family", options),
            page=controls.State(0),
            first_column=controls.State(0),
            nexus=controls.button("Save as Nexus"),
            fasta=controls.button("Save as FASTA"),
            newick=controls.button("Save the tree as Newick"),
        )

    def clicked(self, name: str, value: Any) -> None:
        if name not in _FILE_NAMES:
            super().clicked(name, value)
            return
        text = self._aligned(self.values["family"]).to_text(name)
        self.offer_file(_FILE_NAMES[name], text.encode())

    def _align(self, family: str) -> FamilyAlignment:
        return ms.align_family(self.tunes[self._members[family]])

    def draw(self, family: str, page: int, first_column: int) -> Result:
        found = self._aligned(family)
        ids = found.tunes.ids
        count = found.columns.shape[1]
        # A page that was turned in another family may not exist in this one.
        page = page if page < len(ids) else 0
        first_column = first_column if first_column < count else 0
        staves = views.family_staves(
            found, ids[page : page + MOST_STAVES], first_column=first_column
        )
        last_column = min(first_column + MOST_COLUMNS, count)
        title = f"The variants in one key: columns {first_column + 1} to {last_column} of {count}"
        variants = found.variants.assign(title=[tune.title for tune in found.tunes])
        variants = variants[["title", "transposition", "factor", "agreement"]].reset_index(
            drop=True
        )
        content = [
            _headline(found.stability, len(ids)),
            views.text(_commonest_change(found.substitutions)),
            views.figure(title, self._source, staves),
            views.hint(
                "Orange notes differ from the consensus, and blue ones are added. A tall bar marks "
                "a note that most variants keep. Rests and barlines are left out."
            ),
            views.page_links(count, "first_column", size=MOST_COLUMNS, unit="column"),
            views.page_links(len(ids), "page", size=MOST_STAVES, unit="variant"),
            views.row(
                views.figure(
                    "How each variant was moved, and its agreement with the consensus",
                    self._source,
                    views.table(variants, formats={"factor": ".3g", "agreement": ".0%"}, most=12),
                ),
                views.figure(
                    "The commonest substitutions",
                    self._source,
                    views.table(found.substitutions, most=_SUBSTITUTIONS_SHOWN),
                ),
            ),
        ]
        code = (
            f"family = ms.align_family(tunes[{ids!r}])\n"
            '# family.save("family.nex") writes the alignment and its tree; or .fasta, or .nwk\n'
            "family.notes"
        )
        return Result(content, found.notes, code, more_tables={"Stability": found.stability})


def _members(tunes: ms.Collection, families: ms.Families | None) -> dict[str, list[str]]:
    """The ids in each family of two or more, largest first."""
    labels = families.matched(tunes).families if families else tunes.meta.get("family")
    members: dict[str, list[str]] = {}
    if labels is not None:
        for id, name in labels.dropna().items():
            members.setdefault(str(name), []).append(str(id))
    by_size = sorted(members.items(), key=lambda family: -len(family[1]))
    return {name: ids for name, ids in by_size if len(ids) > 1} or {_ALL: tunes.ids}


def _headline(stability: pd.DataFrame, variants: int) -> View:
    kept = int((stability["stability"] == 1).sum())
    whom = "both variants" if variants == 2 else f"all {variants:,} variants"
    verb = "is" if kept == 1 else "are"
    return views.headline(
        views.strong(f"{kept:,} of the consensus’s {len(stability):,} notes"),
        f" {verb} the same in {whom}.",
    )


def _commonest_change(substitutions: pd.DataFrame) -> str:
    if substitutions.empty:
        return "No variant puts another pitch in place of one of those notes."
    total = substitutions["count"].sum()
    steps = substitutions.loc[substitutions["semitones"].abs() <= 2, "count"].sum()
    return f"Substitutions: {total:,} in all, and {steps:,} of them by a tone or less."
