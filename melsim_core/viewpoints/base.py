"""What a viewpoint is, and the register of viewpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.checks import as_list
from melsim_core.errors import MelsimError
from melsim_core.melody import TICKS, Melody

from .attributes import NoteColumns, target_named

INVARIANCES = frozenset({"transposition", "tempo", "delay"})
VIEWPOINTS: dict[str, "Viewpoint"] = {}
RESERVED_NAMES: set[str] = set()


@dataclass(frozen=True)
class Viewpoint:
    """One way of hearing a note. Making one enters it in `VIEWPOINTS`, under its name.

    Parameters
    ----------
    name : str
        What measures and menus call it.
    attribute : str
        What it predicts: "pitch", "onset", "ioi", "duration" or "rest".
    value : callable
        ``value(now, before)`` gives the symbol, a number, and must work on numpy arrays. `now` is
        the note's MIDI pitch, or a time in crotchets. For "onset" it is the time since the
        previous onset.
    starts_at : int, default 1
        The number of notes at the start for which it has no value.
    context : callable, optional
        Given a list of melodies, returns for each one the `before` of its every note. It must use
        earlier notes only. By default `before` is the previous note's `now`.
    invariances : list of str, optional
        Which of "transposition", "tempo" and "delay" leave the symbols unchanged.

    Examples
    --------
    >>> leap = Viewpoint("leap", "pitch", lambda now, before: abs(now - before) > 2)
    >>> VIEWPOINTS.pop("leap").values(Melody([60, 62, 67], [0, 1, 2])).tolist()
    [0.0, 1.0]
    """

    name: str
    attribute: str
    value: Callable[..., Any]
    starts_at: int = 1
    context: Callable[[Sequence[Melody]], Sequence[Any]] | None = None
    invariances: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "attribute", target_named(self.attribute))
        object.__setattr__(self, "invariances", tuple(as_list(self.invariances)))
        if self.name in RESERVED_NAMES:
            raise MelsimError(f"{self.name!r} is a built-in viewpoint. Choose another name.")
        VIEWPOINTS[self.name] = self

    def values(self, melody: Melody) -> Floats:
        """See a melody through this viewpoint.

        Parameters
        ----------
        melody : Melody
            Any melody.

        Returns
        -------
        ndarray
            The value at each note from `starts_at` on. It is NaN where there is none.
        """
        notes = NoteColumns([melody])
        codes = note_codes(self, notes)
        return np.where(self.defined(notes), codes / TICKS, np.nan)[self.starts_at :]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The attributes of the note itself that `value` is given."""
        return (self.attribute,)

    def contexts(self, notes: NoteColumns) -> list[Floats]:
        """Find what each note's value depends on, besides the note itself.

        Parameters
        ----------
        notes : NoteColumns
            The notes of some melodies.

        Returns
        -------
        list of ndarray
            What `value` is given after its inputs, for every note.
        """
        if self.context is None:
            return [notes.previous(notes[self.attribute])]
        contexts = []
        for context, melody in zip(self.context(notes.melodies), notes.melodies, strict=True):
            contexts.append(context if np.ndim(context) else np.full(len(melody), context))
        return [np.concatenate(contexts, dtype=np.float64)]

    def defined(self, notes: NoteColumns) -> Bools:
        """Find the notes that have a value.

        Parameters
        ----------
        notes : NoteColumns
            The notes of some melodies.

        Returns
        -------
        ndarray of bool
            True for each note that has one.
        """
        return notes.positions >= self.starts_at


def arguments_of(viewpoint: Viewpoint, notes: NoteColumns) -> list[Floats]:
    """The arguments of a viewpoint's `value`, for every note."""
    return [*(notes[name] for name in viewpoint.inputs), *viewpoint.contexts(notes)]


def evaluate(viewpoint: Viewpoint, arguments: Sequence[Floats]) -> Floats:
    """A viewpoint's values, for arguments that are broadcast together."""
    with np.errstate(all="ignore"):  # the model also asks about an IOI of 0
        values = np.asarray(viewpoint.value(*arguments), np.float64)
    shape = np.broadcast(*arguments).shape
    return values if values.shape == shape else np.broadcast_to(values, shape)


def as_codes(values: Floats) -> Ints:
    """Values as integers, which are equal wherever the values are equal but for rounding error."""
    with np.errstate(all="ignore"):
        scaled = np.rint(values * TICKS)
    return np.fmax(np.minimum(scaled, 2.0**62), -(2.0**62)).astype(np.int64)


def note_codes(viewpoint: Viewpoint, notes: NoteColumns) -> Ints:
    """Every note's value as an integer. Where there is no value, it means nothing."""
    return as_codes(evaluate(viewpoint, arguments_of(viewpoint, notes)))
