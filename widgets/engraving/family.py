"""The variants of a tune on staves one under another, with the notes of a column level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melsim_core.keys import Key, signature, written_note
from melsim_core.melody import Melody

from .mei import ACCIDENTALS, as_document, clefs_of, staff_definition
from .rendering import engrave_mei
from .verovio_svg import Engraving

# The note values that can be drawn with one symbol: crotchets, MEI's value and dots.
_VALUES = [
    (4 / value * (1.5 if dots else 1), value, dots)
    for value in (1, 2, 4, 8, 16, 32)
    for dots in (0, 1)
]


class ColumnNote(NamedTuple):
    """One note of a variant."""

    column: int
    pitch: int
    crotchets: float


def engrave_family(
    rows: Sequence[Sequence[ColumnNote]], columns: range, consensus: Melody, key: Key, width: int
) -> Engraving:
    """Engrave a staff for each row, in the clef that suits the consensus.

    The engraving's notes are numbered column by column, from the top down. Each column is a bar
    with no barline, so every note that leaves the key has its own accidental.
    """
    clef = clefs_of(consensus)[0]
    staves = "".join(staff_definition(clef, key.sharps, None, k + 1) for k in range(len(rows)))
    by_column = [{note.column: note for note in row} for row in rows]
    count = 0
    measures = ""
    for column in columns:
        layers = ""
        for number, notes in enumerate(by_column, 1):
            symbol = '<space dur="4"/>'
            if column in notes:
                symbol = _note(notes[column], count, key)
                count += 1
            layers += f'<staff n="{number}"><layer n="1">{symbol}</layer></staff>'
        measures += f'<measure right="invis" metcon="false">{layers}</measure>'
    return engrave_mei(as_document(staves, measures), width, room=24, stretch=0.5)


def _note(note: ColumnNote, number: int, key: Key) -> str:
    letter, sharps, octave = written_note(note.pitch, key.spell(note.pitch))
    _, value, dots = min(_VALUES, key=lambda each: abs(np.log(each[0] / note.crotchets)))
    attributes = f'pname="{letter.lower()}" oct="{max(octave, 0)}" dur="{value}" dots="{dots}"'
    if sharps != signature(key.sharps)[letter]:
        attributes += f' accid="{ACCIDENTALS[sharps]}"'
    return f'<note xml:id="note-{number}-0" {attributes}/>'
