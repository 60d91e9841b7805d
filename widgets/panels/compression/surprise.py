"""How surprising is this tune, if you know that one?"""

import functools
from collections.abc import Sequence
from typing import Any

import pandas as pd

import melsim_core as ms
from melsim_core.collection import Melodies
from melsim_core.errors import Shareable
from melsim_core.relatives import Standing, standing, strangers
from melsim_core.viewpoints import link_parts
from melsim_widgets import controls, views
from melsim_widgets.page import is_static
from melsim_widgets.panel import Result
from melsim_widgets.panels.base.caching import Cached
from melsim_widgets.panels.base.two_tunes import TwoTunes
from melsim_widgets.views import View
from melsim_widgets.views.colours import COSTS, GREY, ORANGE
from melsim_widgets.views.words import percent

_FEWEST_STRANGERS = 20  # with fewer, the built-in examples stand in
_DISTANCES = {
    "D1: total bits": "D1",
    "D2: bits per note": "D2",
    "D3: larger D2 of both ways": "D3",
    "NCD: share of the cost alone": "NCD",
}


class Surprise(TwoTunes):
    """Two tunes, with each note coloured by what it costs a model that knows the other tune.

    Its table holds the cost of each note of x.

    Parameters
    ----------
    tunes : Collection or list of Melody
        The tunes.
    x : str, optional
        The id of the first tune. By default, the first of `tunes`.
    y : str, optional
        The id of the second tune. By default, the one nearest to `x`.
    viewpoints : sequence, default ("pitch", "interval", "onset")
        The viewpoints to start with, as in `Compression`.
    distance : {"D1", "D2", "D3", "NCD"}, default "D3"
        The distance to start with.
    order : int, optional
        The order bound. By default there is none.
    note : int, optional
        A note of x whose prediction is opened, counting from 0.

    Examples
    --------
    >>> import melsim_widgets as mw
    >>> tunes = ms.datasets.load("examples")
    >>> panel = mw.Surprise(tunes)
    >>> list(panel.values)  # the controls, for panel.set
    ['x', 'y', 'viewpoints', 'distance', 'order', 'note', 'traced', 'page']
    """

    def __init__(
        self,
        tunes: Melodies,
        x: str | None = None,
        y: str | None = None,
        *,
        viewpoints: Sequence[Any] = ("pitch", "interval", "onset"),
        distance: str = "D3",
        order: int | None = None,
        note: int | None = None,
    ) -> None:
        self._latest_standing = Cached(_standing, most=1)  # a click keeps it
        super().__init__(
            tunes,
            x,
            y,
            viewpoints=controls.viewpoints(viewpoints),
            distance=controls.choice("Distance", _DISTANCES, distance.upper()),
            order=controls.order(order),
            note=controls.State(),  # (the tune's id, the note's index)
            traced=controls.State(),  # the viewpoint whose sources are marked
            page=controls.State(0),  # the first note shown of a long tune
        )
        if note is not None:
            self.clicked("x note", note)

    def clicked(self, name: str, value: Any) -> None:
        if name in ("x note", "y note"):
            chosen = (self.values[name[0]], value)
            self.set(note=None if chosen == self.values["note"] else chosen, traced=None)
        elif name == "page":
            self.set(page=value, note=None)
        else:
            super().clicked(name, value)

    def draw(
        self,
        x: str,
        y: str,
        viewpoints: tuple[Any, ...],
        distance: str,
        order: int | None,
        note: tuple[str, int] | None,
        traced: str | None,
        page: int,
    ) -> Result:
        if not viewpoints:
            raise ms.MelsimError(Shareable("Switch on at least one viewpoint."))
        pair = self.opened(x, y)
        model = ms.Compression(viewpoints, distance, order)
        costs = model.explain(*pair), model.explain(*pair[::-1])
        code = (
            f"{self.opening_code(x, y)}\n"
            f"model = ms.Compression({list(viewpoints)}, distance={distance!r}, order={order})\n"
            "print(model(x, y))\n"
        )
        options: list[dict[str, Any]] = [{"click": f"{side} note", "around": page} for side in "xy"]
        details: list[View] = [
            views.hint("Click a note to hear it, and to see what was expected there.")
        ]
        if note is None and is_static():  # a report cannot be clicked, so it opens one itself
            note = x, int(costs[0]["bits"].argmax())
        if note and note[0] in (x, y):
            side = (x, y).index(note[0])
            k = note[1]
            a = pair[side]
            b = pair[1 - side]
            details, marks, other_marks = self._note(model, a, b, k, costs[side], traced)
            options[side] |= {"marks": marks, "around": k}
            options[1 - side] |= {"marks": other_marks, "around": max(other_marks, default=0)}
            arguments = f"{'y, x' if side else 'x, y'}, note={k}"
            code += (
                f"expected = model.distribution({arguments})\nplaces = model.sources({arguments})\n"
            )
        staves = [
            views.cost_notation(
                tune,
                cost["bits"],
                remark=f"{cost['bits'].mean():.2f} bits a note, given the other",
                **own,
            )
            for tune, cost, own in zip(pair, costs, options, strict=True)
        ]
        verdict, scale = self._standing(*pair, tuple(map(link_parts, viewpoints)), distance, order)
        title = f"What each note costs: {model.name}"
        pages = views.page_links(max(map(len, pair)), "page")
        main = views.figure(title, self.source(x, y), pages, *staves, views.cost_key())
        content = [verdict, main, *details, scale]
        more = {"The second tune, given the first": costs[1]}
        return Result(content, costs[0], code + "model.explain(x, y)", more_tables=more)

    @functools.cached_property
    def _examples(self) -> ms.Collection:
        return ms.datasets.load("examples")

    def _standing(
        self, x: ms.Melody, y: ms.Melody, links: tuple[Any, ...], distance: str, order: int | None
    ) -> tuple[View, View]:
        others = strangers(x, y, self.tunes)
        which = "other tunes of the collection"
        if len(others) < _FEWEST_STRANGERS:
            others = strangers(x, y, self._examples)
            which = "built-in tunes"
        kind = "unrelated" if x.meta.get("family") else "other"
        found = self._latest_standing(x, y, tuple(others), links, distance, order)
        scale = views.figure(
            f"This pair is nearer than {found.beaten} of {len(others)} {kind} tunes",
            views.real(f"each grey dot is “{x.title}” given one of {len(others)} {which}"),
            views.standing_scale(found, controls.titles(others), f"a typical {kind} tune"),
        )
        return _headline(found, distance, kind), scale

    def _note(
        self,
        model: ms.Compression,
        x: ms.Melody,
        y: ms.Melody,
        note: int,
        costs: pd.DataFrame,
        traced: str | None,
    ) -> tuple[list[View], dict[int, str], dict[int, str]]:
        """Views of one note's prediction, and the marks that it puts on x and on y."""
        distribution = model.distribution(x, y, note)
        sources = model.sources(x, y, note)
        longest = sources.groupby("viewpoint")["context"].transform("max")
        best = sources[sources["context"] == longest]
        if traced not in model.viewpoints:
            traced = next(iter(best["viewpoint"]), model.viewpoints[0])
        rows = {}
        for name in model.viewpoints:
            own = best[best["viewpoint"] == name]
            rows[name] = {
                "viewpoint": views.viewpoint_words(name),
                "bits, alone": costs.at[note, f"bits[{name}]"],
                "context matched": max(own["context"], default=0),
                "places": len(own),
                "that go on the same way": int(own["agrees"].sum()),
            }
        places = best[best["viewpoint"] == traced]
        length = max(places["context"], default=0)
        marks = dict.fromkeys(range(note - length, note), GREY) | {note: ORANGE}
        other = {k: GREY for end in places["note"] for k in range(end - length, end)}
        other |= {k: COSTS[0 if same else -1] for k, same in places[["note", "agrees"]].values}
        words = views.viewpoint_words(str(traced))
        if length:
            story = (
                f"Grey bands mark the context that the {words} viewpoint matched in both tunes. "
                "What came next in the known tune is boxed in blue if it agrees, and in red if it "
                "does not."
            )
        else:
            story = (
                f"The {words} viewpoint found no context to match in the known tune, so it could "
                "only go by what is common there."
            )
        summary = views.table(
            pd.DataFrame.from_dict(rows, orient="index"),
            formats={"bits, alone": ".2f"},
            click="traced",
            selected=[traced],
        )
        title = (
            f"Note {note + 1} of “{x.title}”, {views.note_names(x)[note]}, "
            f"costs {costs.at[note, 'bits']:.2f} bits. What was expected?"
        )
        parts = [views.note_prediction(distribution, x, y), views.text(story), summary]
        parts.append(views.hint("Click a row to mark that viewpoint’s places on the staves."))
        return [views.figure(title, self.source(x.id, y.id), *parts)], marks, other


def _standing(x: ms.Melody, y: ms.Melody, others: Melodies, *settings: Any) -> Standing:
    return standing(x, y, others, measure=ms.Compression(*settings))


def _headline(found: Standing, distance: str, kind: str) -> View:
    """`kind` describes the tunes that give the scale: "unrelated" or "other"."""
    unit = {"D1": " bits", "NCD": ""}.get(distance, " bits a note")
    fraction = found.fraction
    if fraction is None:
        place = "Here the model cannot tell the tune itself from other tunes"
    elif fraction <= 0:
        place = "That is as near as the tune is to itself"
    elif fraction >= 1:
        place = f"That is as far as a typical {kind} tune, or further"
    else:
        place = (
            f"That is {percent(fraction)} of the way from the tune itself to a typical {kind} tune"
        )
    return views.headline(views.strong(f"{distance} = {found.distance:.2f}{unit}. "), place, ".")
