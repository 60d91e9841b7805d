"""Verovio's SVG, read into elements for our own pages and the position of each note."""

from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from melsim_core._support.memory import without_garbage_collection

SCALE = 0.042  # pixels to one of Verovio's units

# Sizes in Verovio's units.
LEFT_MARGIN = 100
TOP_MARGIN = 300
_HALF_HEAD = 113
_STAFF_HEIGHT = 720

_SVG = "{http://www.w3.org/2000/svg}"
_SHAPES = {"path", "polygon", "polyline", "rect", "ellipse"}


class Place(NamedTuple):
    """Where a note is, in pixels from the top left of its engraving."""

    x: float  # the middle of its head
    y: float
    top: float  # the top and bottom lines of its staff
    bottom: float


class Engraving(NamedTuple):
    """A melody's staves, with a place for each note."""

    pieces: tuple[str | int, ...]  # markup, with a note's index wherever its attributes go
    width: float
    height: float
    places: tuple[Place, ...]

    def body(self, attributes: Callable[[int], str] = lambda note: "") -> str:
        """SVG elements, with ``attributes(k)`` added to the symbols of note k."""
        return "".join(attributes(p) if isinstance(p, int) else p for p in self.pieces)


@without_garbage_collection()
def read_engraving(svg: str, suffix: str, tops: Sequence[float] = ()) -> Engraving:
    """Read the SVG that Verovio drew from `as_mei`.

    A browser finds glyphs by id across the whole page, so this engraving's ids get a `suffix`.
    If there are `tops`, each system is moved so that its top line is at one, in pixels.
    """
    root = ElementTree.fromstring(svg)
    (glyphs,) = root.findall(f"{_SVG}defs")
    (page,) = root.findall(f"{_SVG}svg")
    reader = _Reader(suffix, tops)
    reader.markup.append(f'<g transform="scale({SCALE})">')
    reader.add_glyphs(glyphs)
    for element in page:
        reader.add_music(element)
    last_piece = "".join(reader.markup) + "</g>"
    _, _, width, height = map(int, page.attrib["viewBox"].split())
    pieces = (*reader.pieces, last_piece)
    return Engraving(pieces, width * SCALE, height * SCALE, tuple(reader.places))


class _Reader:
    """Writes elements out again in the page's ink, and notes where each note falls."""

    def __init__(self, suffix: str, tops: Sequence[float]) -> None:
        self.suffix = suffix
        self.tops = list(tops)  # of the systems that are still to come
        self.drop = 0  # how far the present system is moved down
        self.pieces: list[str | int] = []
        self.markup: list[str] = []  # what has been written since the last note began
        self.places: list[Place] = []
        self.staff_top: int | None = None

    def add_glyphs(self, definitions: Element) -> None:
        self.markup.append("<defs>")
        for glyph in definitions:
            self.markup.append(f'<g id="{self._own_id(glyph.attrib["id"])}">')
            for path in glyph:
                self.markup.append(f"<path{_written(path.attrib)}/>")
            self.markup.append("</g>")
        self.markup.append("</defs>")

    def add_music(self, element: Element) -> None:
        attributes = element.attrib
        kind = attributes.get("class", "")
        if "Milestone" in kind or "placeholder" in kind:  # a marker, and no part of the music
            return
        tag = element.tag.removeprefix(_SVG)
        id = attributes.pop("id", "")
        if kind == "system" and self.tops:
            staff = next(part for part in element.iter() if part.get("class") == "staff")
            self.drop = round(self.tops.pop(0) / SCALE) - TOP_MARGIN - _start_y(staff[0])
            attributes["transform"] = f"translate(0 {self.drop})"
        elif kind == "staff":
            self.staff_top = _start_y(element[0]) + self.drop
        elif tag == "use":
            attributes["href"] = self._own_id(attributes["href"])
        elif tag in _SHAPES:
            attributes["stroke"] = "currentColor"
        self.markup.append(f"<{tag}{_written(attributes)}")
        if kind == "note":
            self._add_note(element, id)
        if not len(element) and not element.text:
            self.markup.append("/>")
            return
        self.markup.append(f">{escape(element.text)}" if element.text else ">")
        for child in element:
            self.add_music(child)
        self.markup.append(f"</{tag}>")

    def _add_note(self, element: Element, id: str) -> None:
        _, note, tied_piece = id.split("-")
        self.pieces += ["".join(self.markup), int(note)]
        self.markup = []
        if tied_piece != "0":
            return
        assert self.staff_top is not None
        x, y = _translation(next(element.iter(f"{_SVG}use")))
        place = Place(
            x=(LEFT_MARGIN + x + _HALF_HEAD) * SCALE,
            y=(TOP_MARGIN + y + self.drop) * SCALE,
            top=(TOP_MARGIN + self.staff_top) * SCALE,
            bottom=(TOP_MARGIN + self.staff_top + _STAFF_HEIGHT) * SCALE,
        )
        self.places.append(place)

    def _own_id(self, id: str) -> str:
        code_point, _ = id.split("-")
        return f"{code_point}-{self.suffix}"


def _written(attributes: dict[str, str]) -> str:
    """Attributes as markup. They hold none of the user's text, which `as_mei` leaves out."""
    return "".join([f' {name}="{value}"' for name, value in attributes.items()])


def _start_y(path: Element) -> int:
    """The y at which a path such as "M0 540 L900 540" starts."""
    return int(path.attrib["d"].split()[1])


def _translation(glyph: Element) -> tuple[int, int]:
    """The x and y of a transform such as "translate(90, 540) scale(0.7, 0.7)"."""
    numbers, _, _ = glyph.attrib["transform"].removeprefix("translate(").partition(")")
    x, y = numbers.split(",")
    return int(x), int(y)
