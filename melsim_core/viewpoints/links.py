"""Links of viewpoints, and melodies as sequences of their symbols."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from melsim_core._support.arrays import Bools, Ints
from melsim_core.errors import MelsimError
from melsim_core.melody import Melody

from .attributes import NoteColumns
from .base import INVARIANCES, Viewpoint, note_codes
from .built_in import viewpoint_named

ViewpointName = str | Sequence[str]  # several names make a link

_NO_VALUE = np.iinfo(np.int64).min


def link_parts(viewpoint: ViewpointName) -> tuple[Viewpoint, ...]:
    """The viewpoint with this name, or each viewpoint of a link."""
    names: Sequence[Any] = viewpoint if isinstance(viewpoint, tuple | list) else [viewpoint]
    if not names:
        raise MelsimError("A link needs at least one viewpoint, such as ('interval', 'ioi').")
    return tuple(name if isinstance(name, Viewpoint) else viewpoint_named(name) for name in names)


def link_name(link: Sequence[Viewpoint]) -> str:
    """A viewpoint's name, or the names of a link's parts joined by ⊗."""
    return "⊗".join(part.name for part in link)


def invariances_of(link: Sequence[Viewpoint]) -> frozenset[str]:
    """What leaves the symbols of every part unchanged."""
    return INVARIANCES.intersection(*(part.invariances for part in link))


def notes_before(link: Sequence[Viewpoint]) -> int:
    """How many notes of a melody come before its first symbol."""
    return max(part.starts_at for part in link)


def link_codes(notes: NoteColumns, link: Sequence[Viewpoint]) -> tuple[Ints, Bools]:
    """Every note's symbol as an integer, and whether it has one.

    Equal values have equal codes in every call. A link's code is a 64-bit hash of its parts.
    """
    codes = note_codes(link[0], notes)
    for part in link[1:]:
        codes = (codes ^ (codes >> 31)) * 0x2545F4914F6CDD1D + note_codes(part, notes)
    return codes, link_defined(notes, link)


def link_defined(notes: NoteColumns, link: Sequence[Viewpoint]) -> Bools:
    """Whether each note has a value for every part."""
    return functools.reduce(np.logical_and, (part.defined(notes) for part in link))


def symbol_sequences(melodies: Sequence[Melody], link: Sequence[Viewpoint]) -> tuple[Ints, Ints]:
    """Each melody's symbols, as ``(codes end to end, starts)``.

    The notes before the first symbol are left out. Later notes that have no value all share one
    code, so that symbols and notes stay in step.
    """
    notes = NoteColumns(melodies)
    codes, is_defined = link_codes(notes, link)
    codes[~is_defined] = _NO_VALUE
    skipped = notes_before(link)
    lengths = np.maximum(notes.lengths - skipped, 0)
    return codes[notes.positions >= skipped], np.concatenate([[0], lengths.cumsum()])
