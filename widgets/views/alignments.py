"""Any measure's alignment, drawn between two staves."""

import math
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

from melsim_core.errors import notify
from melsim_core.measures import MAX_ALIGNED_CELLS, Measure, TransposedEditDistance
from melsim_core.melody import Melody

from .base import View, picture, stack
from .colours import BLUE, GREEN, ORANGE, PINK
from .figures import Figure, figure
from .linked_staves import Link, alignment
from .sources import source_of
from .svg import svg_text
from .texts import text

_MOST_ALIGNED = math.isqrt(MAX_ALIGNED_CELLS)  # notes; no other measure's limit is lower


class _Style(NamedTuple):
    """How an edit operation is shown."""

    words: str
    colour: str


class _Step(NamedTuple):
    """A row of an alignment."""

    notes: tuple[int, int]  # of x and of y
    weight: float
    style: _Style


_NO_NOTE = -1
_STYLES = {
    "match": _Style("matched", BLUE),
    "substitute": _Style("changed", ORANGE),
    "split": _Style("split or merged", GREEN),
    "merge": _Style("split or merged", GREEN),
    "insert": _Style("without a partner", PINK),
    "delete": _Style("without a partner", PINK),
}


def aligned(x: Melody, y: Melody, table: pd.DataFrame) -> View:
    """Show two melodies with the notes that correspond joined, and a key to the colours.

    Parameters
    ----------
    x, y : Melody
        The upper and the lower melody.
    table : pandas.DataFrame
        From a measure's ``align``. The columns are ``x_note``, ``y_note`` (missing for a note
        without a partner) and ``operation``. If there is a ``weight`` from 0 to 1, less certain
        links are fainter.

    Returns
    -------
    View
        The two staves and the key.

    Examples
    --------
    >>> import melsim_core as ms
    >>> import melsim_widgets as mw
    >>> x = ms.Melody([60, 62, 64, 60], [0, 1, 2, 3], id="x")
    >>> y = ms.Melody([60, 62, 65, 60], [0, 1, 2, 3], id="y")
    >>> view = mw.aligned(x, y, ms.measures.TransposedEditDistance().align(x, y))
    """
    return _aligned(x, y, _steps(table), operation_key(table))


def _aligned(x: Melody, y: Melody, steps: list[_Step], key: View) -> View:
    links = [
        Link(*step.notes, step.weight, step.style.colour)
        for step in steps
        if _NO_NOTE not in step.notes
    ]
    upper = _staff_options(x, _note_styles(steps, 0))
    lower = _staff_options(y, _note_styles(steps, 1))
    return stack(alignment(x, y, links, upper=upper, lower=lower), key)


def why_alike(x: Melody, y: Melody, measure: Measure) -> Figure:
    """Show two tunes aligned, with a count of the notes that match and differ.

    Parameters
    ----------
    x, y : Melody
        The upper and the lower melody. Very long ones are cut short, with a notice.
    measure : Measure
        What aligns them. If it cannot align, edit distance in the best transposition does.

    Returns
    -------
    Figure
        The alignment, with a title and a source.

    Examples
    --------
    >>> import melsim_core as ms
    >>> import melsim_widgets as mw
    >>> x = ms.Melody([60, 62, 64, 60], [0, 1, 2, 3], id="x")
    >>> y = ms.Melody([60, 62, 65, 60], [0, 1, 2, 3], id="y")
    >>> "3 matched, 1 changed" in mw.why_alike(x, y, ms.measures.TransposedEditDistance()).html
    True
    """
    aligner: Any = measure if hasattr(measure, "align") else TransposedEditDistance()
    longest = max(len(x), len(y))
    if longest > _MOST_ALIGNED:
        notify(f"Only the first {_MOST_ALIGNED:,} notes of each tune are aligned.", shared=True)
        x = x.excerpt(0, _MOST_ALIGNED)
        y = y.excerpt(0, _MOST_ALIGNED)
    table = aligner.align(x, y)
    steps = _steps(table)
    return figure(
        f"Note against note, by {aligner.name}",
        source_of([x, y]),
        text(f"Notes above: {_tally(steps, 0)}. Notes below: {_tally(steps, 1)}."),
        _aligned(x, y, steps, operation_key(table)),
    )


def style_of(operation: str) -> _Style:
    """The words and the colour for an edit operation."""
    return _STYLES.get(operation, _Style(operation, GREEN))


def _steps(table: pd.DataFrame) -> list[_Step]:
    """An alignment from its least certain row to its most certain."""
    x_notes, y_notes = (
        [_NO_NOTE if pd.isna(note) else int(note) for note in table[column].tolist()]
        for column in ("x_note", "y_note")
    )
    weights = table["weight"].tolist() if "weight" in table else [1.0] * len(table)
    styles = map(style_of, table["operation"].tolist())
    steps = map(_Step, zip(x_notes, y_notes, strict=True), weights, styles)
    return sorted(steps, key=lambda step: step.weight)


def _note_styles(steps: list[_Step], side: int) -> dict[int, _Style]:
    """The style of the most probable operation on each note of x (side 0) or of y (side 1)."""
    return {step.notes[side]: step.style for step in steps if step.notes[side] != _NO_NOTE}


def _tally(steps: list[_Step], side: int) -> str:
    counts = Counter(style.words for style in _note_styles(steps, side).values())
    return ", ".join(f"{count:,} {words}" for words, count in counts.most_common())


def _staff_options(melody: Melody, styles: dict[int, _Style]) -> dict[str, Any]:
    by_note = [styles.get(note) for note in range(len(melody))]
    return {
        "tooltips": [style.words if style else "" for style in by_note],
        "colours": [style.colour if style else None for style in by_note],
    }


def operation_key(table: pd.DataFrame) -> View:
    """A key to the colours of the operations in a table."""
    body = ""
    left = 0
    for words, colour in sorted(set(map(style_of, table["operation"]))):
        body += f'<circle cx="{left + 6}" cy="9" r="5" fill="{colour}"/>'
        body += svg_text(words, left + 16, 13)
        left += 40 + 6 * len(words)
    if "weight" in table:
        body += svg_text("Fainter lines are less certain.", left, 13)
        left += 180
    return picture(body, left, 18)
