"""Two staves, with lines between their notes."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from melsim_core.melody import Melody
from melsim_widgets.engraving.rendering import engrave
from melsim_widgets.engraving.verovio_svg import Engraving, Place
from melsim_widgets.engraving.wrapping import wrap

from .alignment_systems import systems
from .base import View, component
from .colours import BLUE
from .sound import playable
from .staff_parts import draw_staves, excerpt, heading, unless_copyrighted
from .svg import Svg, svg_document, svg_joined, svg_paragraph

_GAP = 44  # pixels between the staves
_SYSTEM_GAP = 34
_LOOSE_END = 24
_MOST_STRETCH = 4
_LEVEL_ENOUGH = 0.05  # the share by which linked passages may differ in width


class Link(NamedTuple):
    """A line between note `i` of the upper melody and note `j` of the lower."""

    i: int
    j: int
    strength: float = 1.0
    colour: str = BLUE


@unless_copyrighted
def alignment(
    x: Melody,
    y: Melody,
    links: Iterable[Sequence[Any]],
    *,
    upper: Mapping[str, Any] | None = None,
    lower: Mapping[str, Any] | None = None,
) -> View:
    """Show two melodies on a staff each, with lines between their notes.

    Long melodies wrap onto further systems, at barlines that part the fewest linked notes.

    Parameters
    ----------
    x, y : Melody
        The upper and the lower melody. The first 400 notes of each are shown.
    links : iterable of tuple
        Each is ``(note of x, note of y)``. A strength from 0 to 1 may follow, and then a colour.
    upper, lower : dict, optional
        For each staff, the ``colours``, ``tooltips``, ``marks`` and ``click`` of `notation`.

    Returns
    -------
    View
        The two staves, each with a play button.

    Examples
    --------
    >>> import melsim_core as ms
    >>> import melsim_widgets as mw
    >>> x = ms.Melody([60, 62, 64, 60], [0, 1, 2, 3], id="x")
    >>> y = ms.Melody([60, 62, 65, 60], [0, 1, 2, 3], id="y")
    >>> view = mw.alignment(x, y, [(0, 0), (1, 1), (2, 2, 0.5, "orange")])
    """
    above = excerpt(x)
    below = excerpt(y)
    shown = [
        Link(int(i), int(j), *style)
        for i, j, *style in links
        if i < len(above.melody) and j < len(below.melody)
    ]
    top, bottom, rows = _wrapped(above.melody, below.melody, shown)
    width = max(top.width, bottom.width)
    height = max(top.height, bottom.height)

    lines = ""
    for link in shown:
        shift = np.sign(rows[1][link.j] - rows[0][link.i])
        lines += _curve(link, top.places[link.i], bottom.places[link.j], shift)
    x_staves = draw_staves(above.melody, top, **(upper or {}))
    y_staves = draw_staves(below.melody, bottom, **(lower or {}))
    music = f'<g fill="none" stroke-width="2">{lines}</g>{x_staves.music}{y_staves.music}'

    def svg() -> Svg:
        x_title = svg_paragraph(x.title, width + 99, 13)
        y_title = svg_paragraph(y.title, width + 99, 13)
        return svg_joined([x_title, svg_document(music, width, height), y_title], gap=0)

    drawing = svg_document(music + x_staves.voice(0) + y_staves.voice(1), width, height)
    html = heading(0, x.title, above.remark)
    html += f'<div class="melsim-page">{drawing}</div>'
    html += heading(1, y.title, below.remark)
    return View(component("score", html, [playable(above.melody), playable(below.melody)]), svg)


def _wrapped(
    x: Melody, y: Melody, links: Sequence[Link]
) -> tuple[Engraving, Engraving, list[list[int]]]:
    """Both melodies, engraved on shared systems; and for each, the system of every note."""
    melodies = (x, y)
    steps = _linked_steps(links)
    # The tighter melody is spread out, to keep the links level.
    widest = max(map(_width_of, steps, map(engrave, melodies)))
    lines = [_spread(melody, notes, widest) for melody, notes in zip(melodies, steps, strict=True)]
    strengths = np.array([link[:3] for link in links], dtype=float).reshape(-1, 3)
    tops: list[dict[int, float]] = [{}, {}]
    rows: list[list[int]] = [[], []]
    depth = 0.0
    for row, both in enumerate(systems(melodies, lines, strengths)):
        for side, notes in enumerate(both):
            if notes:
                tops[side][notes.start] = depth + lines[side].places[0].top
                rows[side] += [row] * len(notes)
                depth += lines[side].height
            depth += _GAP if side == 0 else _SYSTEM_GAP
    upper, lower = map(wrap, melodies, lines, tops)
    return upper, lower._replace(height=depth - _SYSTEM_GAP + 6), rows


def _curve(link: Link, a: Place, b: Place, shift: int) -> str:
    """A curve from below one note to above another.

    If the lower note is on a later or an earlier system, `shift` is 1 or -1. Each note then gets
    a loose end that points towards the other.
    """
    start = max(a.bottom, a.y) + 7
    end = min(b.top, b.y) - 7
    if shift:
        reach = shift * _LOOSE_END
        path = (
            f"M{a.x:.1f} {start:.1f}q0 {_LOOSE_END} {reach} {_LOOSE_END}"
            f"M{b.x:.1f} {end:.1f}q0 {-_LOOSE_END} {-reach} {-_LOOSE_END}"
        )
    else:
        middle = (start + end) / 2
        bend = f"C{a.x:.1f} {middle:.1f} {b.x:.1f} {middle:.1f}"
        path = f"M{a.x:.1f} {start:.1f}{bend} {b.x:.1f} {end:.1f}"
    return f'<path d="{path}" stroke="{escape(link.colour)}" opacity="{link.strength:.2f}"/>'


def _linked_steps(links: Sequence[Link]) -> tuple[list[int], list[int]]:
    """For each melody, the linked notes that follow linked notes in both."""
    pairs = {(link.i, link.j) for link in links}
    steps = [(i, j) for i, j in sorted(pairs) if (i - 1, j - 1) in pairs]
    return [i for i, _ in steps], [j for _, j in steps]


def _width_of(notes: Iterable[int], engraving: Engraving) -> float:
    """The sum of the spaces before these notes."""
    return sum(engraving.places[note].x - engraving.places[note - 1].x for note in notes)


def _spread(melody: Melody, notes: Sequence[int], aim: float) -> Engraving:
    """A melody on one line, with the spaces before `notes` about `aim` pixels wide in all."""
    line = engrave(melody)
    stretch = 1.0
    for _ in range(2):  # crowded notes do not spread in proportion, so they may need a second try
        wanted = min(stretch * aim / _width_of(notes, line), _MOST_STRETCH) if notes else 1
        if wanted < stretch * (1 + _LEVEL_ENOUGH):
            break
        stretch = wanted
        line = engrave(melody, stretch=stretch)
    return line
