"""One engraved line, cut at barlines into systems.

Verovio can break lines too, but only by engraving the melody again, which is slow.
"""

import itertools
from collections.abc import Mapping, Sequence

from melsim_core.melody import Melody

from .mei import system_opening
from .rendering import engrave_mei
from .verovio_svg import LEFT_MARGIN, SCALE, TOP_MARGIN, Bar, Engraving, Place

_MARGIN = LEFT_MARGIN * SCALE
_TIE_END = 200  # how far before a system's first bar the end of a tie shows, in Verovio's units


def opening(melody: Melody, note: int = 0) -> Engraving:
    """The clef and the key signature of a system whose first note is this one."""
    return engrave_mei(system_opening(melody, note), None, 0, 1)


def wrap(melody: Melody, line: Engraving, tops: Mapping[int, float]) -> Engraving:
    """Cut a melody's one line into systems, each as wide as its notes need.

    `tops` gives the y of each system's top line, by its first note. That note must open a bar.
    """
    cuts = [k for k, bar in enumerate(line.bars) if bar.notes and bar.notes.start in tops]
    cuts = [0, *cuts[1:], len(line.bars)]
    glyphs = {line.glyphs: None}
    pieces: list[str | int] = []
    places: list[Place] = []
    width = 0.0
    for (start, stop), top in zip(itertools.pairwise(cuts), tops.values(), strict=True):
        bars = line.bars[start:stop]
        across = 0.0
        down = top - bars[0].top
        music = line.pieces[bars[0].pieces.start : bars[-1].pieces.stop]
        if start > 0:
            signs = opening(melody, bars[0].notes.start)
            (sign_bar,) = signs.bars
            glyphs[signs.glyphs] = None
            pieces += _moved(signs.pieces[sign_bar.pieces], 0, top - sign_bar.top)
            across = sign_bar.right - bars[0].left
            music = (_tie_ends(line.bars[start - 1]), *music)
        pieces += _moved(music, across, down)
        for x, y, upper, lower in line.places[bars[0].notes.start : bars[-1].notes.stop]:
            places.append(Place(x + across, y + down, upper + down, lower + down))
        width = max(width, bars[-1].right + across + _MARGIN)
    height = max(tops.values()) - line.bars[0].top + line.height
    return Engraving("".join(glyphs), tuple(pieces), width, height, tuple(places))


def _moved(bars: Sequence[str | int], across: float, down: float) -> list[str | int]:
    """The markup of some bars, so many pixels from where they were engraved."""
    x = LEFT_MARGIN + across / SCALE
    y = TOP_MARGIN + down / SCALE
    return [f'<g transform="translate({x:.0f} {y:.0f})">', *bars, "</g>"]


def _tie_ends(bar: Bar) -> str:
    """What shows of a bar's ties on the next system."""
    if not bar.ties:
        return ""
    left = round(bar.right / SCALE) - LEFT_MARGIN - _TIE_END
    window = f'<rect x="{left}" y="-9999" width="9999" height="29999"/>'
    name = f"right-of-{left}"
    return f'<clipPath id="{name}">{window}</clipPath><g clip-path="url(#{name})">{bar.ties}</g>'
