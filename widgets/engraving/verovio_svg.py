"""Verovio's SVG, read into elements for our own pages and the position of each note."""

from collections.abc import Callable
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


class Bar(NamedTuple):
    """Where a bar is, in pixels, and what it holds."""

    left: float
    right: float
    top: float  # the top line of its staff
    notes: range  # those that start in it
    pieces: slice  # its markup among the engraving's, in Verovio's units
    ties: str  # the markup of the ties that start in it


class Engraving(NamedTuple):
    """A melody's staves, with a place for each note."""

    glyphs: str  # the shapes that the markup refers to
    pieces: tuple[str | int, ...]  # markup, with a note's index wherever its attributes go
    width: float
    height: float
    places: tuple[Place, ...]
    bars: tuple[Bar, ...] = ()

    def body(self, attributes: Callable[[int], str] = lambda note: "") -> str:
        """SVG elements, with ``attributes(k)`` added to the symbols of note k."""
        music = "".join([attributes(p) if isinstance(p, int) else p for p in self.pieces])
        return f'<g transform="scale({SCALE})">{self.glyphs}{music}</g>'


class _Line(NamedTuple):
    """A line of a staff, in Verovio's units."""

    left: int
    right: int
    y: int


@without_garbage_collection()
def read_engraving(svg: str, suffix: str) -> Engraving:
    """Read the SVG that Verovio drew from `as_mei`.

    A browser finds glyphs by id across the whole page, so this engraving's ids get a `suffix`.
    """
    root = ElementTree.fromstring(svg)
    (glyphs,) = root.findall(f"{_SVG}defs")
    (page,) = root.findall(f"{_SVG}svg")
    reader = _Reader(suffix)
    for element in page:
        reader.add_music(element)
    reader.end_piece()
    _, _, width, height = map(int, page.attrib["viewBox"].split())
    return Engraving(
        reader.definitions(glyphs),
        tuple(reader.pieces),
        width * SCALE,
        height * SCALE,
        tuple(reader.places),
        tuple(reader.bars),
    )


class _Reader:
    """Writes elements out again in the page's ink, and notes where each note and bar falls."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix
        self.pieces: list[str | int] = []
        self.markup: list[str] = []  # what has been written since the last piece
        self.places: list[Place] = []
        self.bars: list[Bar] = []
        self.ties = ""  # of the present bar
        self.staff_line = _Line(0, 0, 0)  # the top line of the present staff

    def definitions(self, glyphs: Element) -> str:
        markup = ""
        for glyph in glyphs:
            paths = "".join(f"<path{_written(path.attrib)}/>" for path in glyph)
            markup += f'<g id="{self._own_id(glyph.attrib["id"])}">{paths}</g>'
        return f"<defs>{markup}</defs>"

    def end_piece(self) -> None:
        self.pieces.append("".join(self.markup))
        self.markup.clear()

    def add_music(self, element: Element) -> None:
        kind = element.get("class", "")
        if "Milestone" in kind or "placeholder" in kind:  # a marker, and no part of the music
            return
        if kind == "measure":
            self._add_bar(element)
        elif kind == "note":
            self._add_note(element)
        elif kind == "staff":
            self.staff_line = _line(element[0])
            self._add_element(element)
        elif kind == "tie":
            start = len(self.markup)
            self._add_element(element)
            self.ties += "".join(self.markup[start:])
        else:
            self._add_element(element)

    def _add_element(self, element: Element, note: int | None = None) -> None:
        attributes = element.attrib
        attributes.pop("id", None)
        tag = element.tag.removeprefix(_SVG)
        if tag == "use":
            attributes["href"] = self._own_id(attributes["href"])
        elif tag in _SHAPES:
            attributes["stroke"] = "currentColor"
        self.markup.append(f"<{tag}{_written(attributes)}")
        if note is not None:
            self.end_piece()
            self.pieces.append(note)
        if not len(element) and not element.text:
            self.markup.append("/>")
            return
        self.markup.append(f">{escape(element.text)}" if element.text else ">")
        for child in element:
            self.add_music(child)
        self.markup.append(f"</{tag}>")

    def _add_bar(self, element: Element) -> None:
        self.end_piece()
        first_piece = len(self.pieces)
        first_note = len(self.places)
        self.ties = ""
        self._add_element(element)
        self.end_piece()
        bar = Bar(
            left=(LEFT_MARGIN + self.staff_line.left) * SCALE,
            right=(LEFT_MARGIN + self.staff_line.right) * SCALE,
            top=(TOP_MARGIN + self.staff_line.y) * SCALE,
            notes=range(first_note, len(self.places)),
            pieces=slice(first_piece, len(self.pieces)),
            ties=self.ties,
        )
        self.bars.append(bar)

    def _add_note(self, element: Element) -> None:
        _, note, tied_piece = element.attrib["id"].split("-")
        if tied_piece == "0":
            x, y = _translation(next(element.iter(f"{_SVG}use")))
            top = TOP_MARGIN + self.staff_line.y
            place = Place(
                x=(LEFT_MARGIN + x + _HALF_HEAD) * SCALE,
                y=(TOP_MARGIN + y) * SCALE,
                top=top * SCALE,
                bottom=(top + _STAFF_HEIGHT) * SCALE,
            )
            self.places.append(place)
        self._add_element(element, int(note))

    def _own_id(self, id: str) -> str:
        code_point, _ = id.split("-")
        return f"{code_point}-{self.suffix}"


def _written(attributes: dict[str, str]) -> str:
    """Attributes as markup. They hold none of the user's text, which `as_mei` leaves out."""
    return "".join([f' {name}="{value}"' for name, value in attributes.items()])


def _line(path: Element) -> _Line:
    """A level line, from a path such as "M0 540 L900 540"."""
    left, y, right, _ = path.attrib["d"].split()
    return _Line(int(left.removeprefix("M")), int(right.removeprefix("L")), int(y))


def _translation(glyph: Element) -> tuple[int, int]:
    """The x and y of a transform such as "translate(90, 540) scale(0.7, 0.7)"."""
    numbers, _, _ = glyph.attrib["transform"].removeprefix("translate(").partition(")")
    x, y = numbers.split(",")
    return int(x), int(y)
