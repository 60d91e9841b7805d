"""NoisyCopy at work: why one tune passes for a copy of another, and search by a fragment."""

from typing import Any

import ipywidgets as ui
import numpy as np

import melsim_core as ms
from melsim_core._support import Floats
from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import Shareable, notify
from melsim_core.measures import NoisyCopy
from melsim_widgets import controls, views
from melsim_widgets.panel import Panel, Result
from melsim_widgets.panels.base.own_input import readers_own_input
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View
from melsim_widgets.views.colours import ORANGE

_MOST_TYPED = 100  # notes
_LISTED = 6  # tunes


class NoisyCopyExplainer(TwoTunes):
    """The bits that one tune saves on each note of another, and where each note may come from.

    Its table holds the bits saved on each note of x.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the first tune. By default, the first of `tunes`.
    y : str, optional
        The id of the second tune. By default, the one nearest to `x`.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.NoisyCopyExplainer(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'note']
    """

    def __init__(self, tunes: Melodies, x: str | None = None, y: str | None = None) -> None:
        self._measure = NoisyCopy()
        super().__init__(tunes, x, y, note=controls.State())  # (the tune's id, the note's index)

    def clicked(self, name: str, value: Any) -> None:
        super().clicked(name, (self.values["x"], value) if name == "note" else value)

    def draw(self, x: str, y: str, note: tuple[str, int] | None) -> Result:
        copy, original = self.opened(x, y)
        code = self.opening_code(x, y)
        if max(len(copy), len(original)) > views.MOST_NOTES:
            notify(f"Only the first {views.MOST_NOTES} notes of each tune are compared here.")
            copy = copy.excerpt(0, views.MOST_NOTES)
            original = original.excerpt(0, views.MOST_NOTES)
            code += f"\nx, y = x.excerpt(0, {views.MOST_NOTES}), y.excerpt(0, {views.MOST_NOTES})"
        measure = self._measure
        chosen = note[1] if note and note[0] == x else None
        costs = measure.explain(copy, original)
        sources = measure.sources(copy, original)
        saved = costs["saved"].sum()
        most = measure.explain(copy, copy)["saved"].sum()
        content = [
            views.headline(
                f"Knowing “{original.title}” {'saves' if saved >= 0 else 'loses'} ",
                views.strong(f"{abs(saved):,.0f} bits"),
                f" in describing “{copy.title}”.",
            ),
            views.text(
                f"An exact copy would save {most:,.0f}. ",
                f"Taking both directions, the distance is {measure(copy, original):.2f}.",
            ),
            views.figure(
                "The bits saved on each note",
                self.source(x, y),
                views.saving_notation(copy, costs["saved"]),
            ),
            views.figure(
                "Where each note may come from: fainter lines are less probable",
                self.source(x, y),
                views.uncertain_alignment(copy, original, sources, chosen),
            ),
        ]
        if chosen is None:
            content.append(
                views.hint("Click a note of the upper tune to see its possible sources.")
            )
        else:
            content.append(_source_words(copy, original, chosen, sources[chosen]))
        return Result(content, costs, f"{code}\nms.NoisyCopy().explain(x, y)")


def _source_words(copy: ms.Melody, original: ms.Melody, note: int, probabilities: Floats) -> View:
    """The three likeliest sources of one note of the copy, and the chance that it is new."""
    names = views.note_names(original)
    likely = [k for k in np.argsort(-probabilities)[:3] if probabilities[k] >= 0.01]
    options = [f"note {k + 1} below, {names[k]}: {probabilities[k]:.0%}" for k in likely]
    options.append(f"a new note: {max(1 - probabilities.sum(), 0):.0%}")
    named = views.strong(f"Note {note + 1}, {views.note_names(copy)[note]}. ")
    return views.text(named, f"Its source is {'; '.join(options)}.")


class FragmentSearch(Panel):
    """The tunes nearest to a few typed notes, with the passage that matches marked.

    Its table holds the six nearest tunes.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes to search.
    fragment : str, default "A4 F#4 D4 F#4 A4 D5"
        At most 100 notes, as note names or ABC.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.FragmentSearch(tunes, "G4 E4 C4 E4 G4 C5")
    >>> list(panel.values)  # the controls, for panel.set
    ['fragment', 'opened']
    """

    def __init__(self, tunes: Melodies, fragment: str = "A4 F#4 D4 F#4 A4 D5") -> None:
        self.tunes = as_collection(tunes)
        self._measure = NoisyCopy()
        self._lengths = {tune.id: len(tune) for tune in self.tunes}
        self._titles = controls.titles(self.tunes)
        self._source = views.source_of(self.tunes)
        typed = ui.Text(
            fragment, description="Notes", continuous_update=False, layout={"width": "520px"}
        )
        super().__init__(fragment=typed, opened=controls.State())

    def draw(self, fragment: str, opened: str | None) -> Result:
        if not fragment.strip():
            raise ms.MelsimError(
                Shareable("Type a few notes, such as G4 E4 C4 E4 G4 C5, and press Enter.")
            )
        with readers_own_input():
            typed = ms.parse(fragment, id="your notes")
        notices = typed.notices
        for kind, message in zip(notices["kind"], notices["message"], strict=True):
            if kind != "chosen":
                notify(message)
        x = typed[0]
        if len(x) > _MOST_TYPED:
            raise ms.MelsimError(
                Shareable(f"That is {len(x):,} notes. Type at most {_MOST_TYPED}.")
            )
        # A tune shorter than the fragment cannot hold it, but could win by being part of it.
        short = {id for id, length in self._lengths.items() if length < len(x)}
        if len(short) == len(self.tunes):
            raise ms.MelsimError(Shareable(f"No tune has as many as {len(x)} notes. Type fewer."))
        found = ms.search(x, self.tunes, measure=self._measure, k=_LISTED + len(short))
        found = found[~found["id"].isin(short)].head(_LISTED).reset_index(drop=True)
        passages = {id: self._measure.passage(x, self.tunes[id]) for id in found["id"]}
        opened = opened if opened and opened in passages else next(iter(passages))
        rows = found.set_index("id").rename_axis(None).rename(columns={"p_value": "p"})
        rows.insert(0, "tune", rows.index.map(self._titles))
        rows["passage"] = [f"notes {run.start + 1} to {run.stop}" for run in passages.values()]
        marks = dict.fromkeys(passages[opened], ORANGE)
        first = passages[opened].start
        chance = views.evidence.search_words(rows["p"].iloc[0], len(self.tunes))
        rows["p"] = rows["p"].map(views.p_number)
        content = [
            views.headline(
                f"Nearest to the {len(x)} typed notes is ",
                views.strong(f"“{rows['tune'].iloc[0]}”"),
                ".",
            ),
            views.text(chance),
            views.notation(x, title=f"Your notes, read as {x.meta['notation']}"),
            views.figure(
                "The nearest tunes by NoisyCopy",
                self._source,
                views.table(rows, formats={"distance": ".2f"}, click="opened", selected=[opened]),
            ),
            views.hint("Click a row to see its passage. Press Enter after changing the notes."),
            views.figure(
                "The passage that matches best",
                views.source_of([self.tunes[opened]]),
                views.notation(self.tunes[opened], marks=marks, around=first),
            ),
        ]
        code = (
            f"x = ms.parse({fragment!r})[0]\n"
            "short = [tune.id for tune in tunes if len(tune) < len(x)]\n"
            f"found = ms.search(x, tunes, measure=ms.NoisyCopy(), k={_LISTED} + len(short))\n"
            f'found[~found["id"].isin(short)].head({_LISTED}).reset_index(drop=True)'
        )
        return Result(content, found, code)
