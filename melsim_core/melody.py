"""The melody: one small, immutable type that everything else takes."""

import functools
import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._support.arrays import Floats, Ints
from ._support.checks import check_choice, check_whole_number
from .chords import chord_tones, transposed_chord
from .errors import MelsimError
from .keys import Key, pitch_class_of
from .sharing import Origin

MAX_NOTES = 20_000
MAX_CROTCHETS = 1_000_000
_COMMON_GRID = 2**7 * 3**2 * 5 * 7
TICKS = _COMMON_GRID * 3 * 11 * 13  # to the crotchet: a whole number for any written rhythm

Metre = tuple[int, int]


def to_ticks(crotchets: Floats) -> Ints:
    """Times as exact integers. A time such as 0.333333 counts as the fraction that it rounds."""
    common = np.rint(crotchets * _COMMON_GRID)
    is_common = np.abs(crotchets - common / _COMMON_GRID) < 1.5e-6
    ticks = np.where(is_common, common * (TICKS // _COMMON_GRID), np.rint(crotchets * TICKS))
    return ticks.astype(np.int64)


def bar_length(metre: Metre) -> float:
    """The length of a bar in crotchets."""
    return 4 * metre[0] / metre[1]


class Melody:
    """A sequence of notes, one at a time.

    Parameters
    ----------
    pitches : array_like
        MIDI numbers; 60 is middle C. A melody has 1 to 20,000 notes.
    onsets : array_like
        When each note starts, in crotchets from a barline. They must rise, and are taken as given.
    durations : array_like, optional
        In crotchets. By default each note lasts until the next, and the last as long as the one
        before it.
    id : str, default "melody"
        The melody's name in collections and results.
    metre : str or tuple of int, optional
        Such as ``"6/8"`` or ``(6, 8)``. None means unknown.
    key : str or Key, optional
        Such as ``"G major"``. None means unknown.
    spelling : list of str, optional
        A name for each note, without its octave, such as ``"F#"``.
    chords : list of str, optional
        The chord symbol in force at each note, such as ``"G7"``, or ``""`` where there is none.
    phrases : list of int, optional
        The notes that start phrases, counting from 0. None means unknown.
    tempo : float, optional
        In crotchets a minute. None means unknown.
    tempos : array_like, optional
        If the tempo changes: its mean from each note to the next. `tempo` is then the first.
    seconds : array_like, optional
        For a performance: when each note started, in seconds. None for written music.
    sung : array_like, optional
        For a performance: each pitch as a fractional MIDI number. None for written music.
    curve : array_like, optional
        For a recording: a row for each moment that has a pitch, with its time, on the clock of
        `seconds`, and its fractional MIDI number.
    origin : {"real", "simulated", "copyrighted"}
        Where the music comes from. A shared page does not show copyrighted notes.
    private_id : str, optional
        On an anonymous page, the id that was replaced because it names a person.
    meta : mapping, optional
        Anything else known of it: title, source, family and so on.

    Examples
    --------
    >>> m = Melody(pitches=[60, 62, 64], onsets=[0, 1, 1.5], id="m")
    >>> m.transpose(2).pitches.tolist(), m.durations.tolist()
    ([62, 64, 66], [1.0, 0.5, 0.5])
    """

    pitches: Ints
    onsets: Floats
    durations: Floats
    id: str
    metre: Metre | None
    key: Key | None
    spelling: tuple[str, ...] | None
    chords: tuple[str, ...] | None
    phrases: tuple[int, ...] | None
    tempo: float | None
    tempos: Floats | None
    seconds: Floats | None
    sung: Floats | None
    curve: Floats | None
    origin: Origin
    private_id: str | None
    meta: Mapping[str, Any]

    def __init__(
        self,
        pitches: ArrayLike,
        onsets: ArrayLike,
        durations: ArrayLike | None = None,
        *,
        id: str = "melody",
        metre: Metre | str | None = None,
        key: Key | str | None = None,
        spelling: Sequence[str] | None = None,
        chords: Sequence[str] | None = None,
        phrases: Sequence[int] | None = None,
        tempo: float | None = None,
        tempos: ArrayLike | None = None,
        seconds: ArrayLike | None = None,
        sung: ArrayLike | None = None,
        curve: ArrayLike | None = None,
        origin: Origin = "real",
        private_id: str | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> None:
        try:
            notes = _checked_notes(pitches, onsets, durations)
            vars(self).update(
                notes,
                id=str(id),
                metre=None if metre is None else _checked_metre(metre),
                key=key if key is None or isinstance(key, Key) else Key.parse(key),
                spelling=None if spelling is None else _checked_names(spelling, notes["pitches"]),
                chords=None if chords is None else _checked_chords(chords, notes["pitches"]),
                phrases=None if phrases is None else _checked_phrases(phrases, notes["pitches"]),
                **_checked_tempos(tempo, tempos, notes["pitches"]),
                seconds=None if seconds is None else _checked_seconds(seconds, notes["pitches"]),
                sung=None if sung is None else _checked_sung(sung, notes["pitches"]),
                curve=None if curve is None else _checked_curve(curve),
                origin=check_choice("origin", origin, ["real", "simulated", "copyrighted"]),
                private_id=private_id,
                meta=MappingProxyType(dict(meta or {})),
            )
        except MelsimError as error:
            raise MelsimError(f"Melody {id!r}: {error}") from None

    @property
    def title(self) -> str:
        """What to call it on a page: its title, or failing that its id."""
        return str(self.meta.get("title") or self.id)

    @functools.cached_property
    def ioi_ticks(self) -> Ints:
        """The time since the previous onset, in exact `TICKS`; 0 for the first note."""
        ticks = np.zeros(len(self), dtype=np.int64)
        ticks[1:] = np.maximum(to_ticks(self.onsets[1:] - self.onsets[:-1]), 1)
        return _frozen(ticks)

    @functools.cached_property
    def onset_ticks(self) -> Ints:
        """The onsets in exact `TICKS`."""
        return _frozen(to_ticks(self.onsets[:1]) + np.cumsum(self.ioi_ticks))

    @functools.cached_property
    def fingerprint(self) -> bytes:
        """Equal for two melodies exactly when they have the same pitches and onsets."""
        return self.pitches.astype(np.uint8).tobytes() + self.onset_ticks.tobytes()

    def replace(self, **changes: Any) -> "Melody":
        """Copy the melody, with some of the constructor's arguments changed.

        Parameters
        ----------
        **changes : dict
            Any arguments of `Melody`.

        Returns
        -------
        Melody
            The copy. New pitches or onsets are not those that were performed, so it then has no
            `sung` or no `seconds`, and no `curve`, unless they are given too. With another number
            of notes, it has no `phrases` or `tempos`. With new pitches, it has no `chords`. A new
            `tempo` is steady.
        """
        if "pitches" in changes:
            changes.setdefault("sung", None)
            changes.setdefault("chords", None)
        if "onsets" in changes:
            changes.setdefault("seconds", None)
        if "pitches" in changes or "onsets" in changes:
            changes.setdefault("curve", None)
        if "pitches" in changes and np.size(changes["pitches"]) != len(self):
            changes.setdefault("phrases", None)
            changes.setdefault("tempos", None)
        if "tempo" in changes:
            changes.setdefault("tempos", None)
        if "id" in changes:
            changes.setdefault("private_id", None)
        return Melody(**self._arguments() | changes)

    def transpose(self, semitones: int) -> "Melody":
        """Move the melody up or down.

        Parameters
        ----------
        semitones : int
            How far up.

        Returns
        -------
        Melody
            A copy, with its key and chords moved too.
        """
        return self.replace(
            pitches=self.pitches + semitones,
            key=self.key and self.key.transpose(semitones),
            spelling=None if semitones % 12 else self.spelling,
            chords=self.chords and [transposed_chord(chord, semitones) for chord in self.chords],
            sung=None if self.sung is None else self.sung + semitones,
        )

    def delay(self, crotchets: float) -> "Melody":
        """Start the melody later.

        Parameters
        ----------
        crotchets : float
            What to add to every onset.

        Returns
        -------
        Melody
            The delayed copy.
        """
        return self.replace(onsets=self.onsets + crotchets, seconds=self.seconds)

    def stretch(self, factor: float) -> "Melody":
        """Change every note value in proportion.

        Parameters
        ----------
        factor : float
            2 doubles the note values, and 0.5 halves them.

        Returns
        -------
        Melody
            A copy, in the same metre.
        """
        return self.replace(
            onsets=self.onsets * factor,
            durations=self.durations * factor,
            seconds=None if self.seconds is None else self.seconds * factor,
        )

    def excerpt(self, start: int = 0, stop: int | None = None) -> "Melody":
        """Take some consecutive notes.

        Parameters
        ----------
        start : int, default 0
            The first note, counting from 0.
        stop : int, optional
            The note after the last, as in a slice.

        Returns
        -------
        Melody
            The notes keep their places in the bar, and empty leading bars vanish.
        """
        part = slice(start, stop)
        kept = range(len(self))[part]
        onsets = self.onsets[part]
        bar = bar_length(self.metre) if self.metre else 1.0
        return self.replace(
            pitches=self.pitches[part],
            onsets=onsets - (onsets[:1] + 1e-9) // bar * bar,
            durations=self.durations[part],
            spelling=self.spelling and self.spelling[part],
            chords=self.chords and self.chords[part],
            phrases=self.phrases and [0, *(k - kept.start for k in self.phrases if k in kept)],
            tempos=None if self.tempos is None else self.tempos[part],
            seconds=None if self.seconds is None else self.seconds[part] - self.seconds[part][:1],
            sung=None if self.sung is None else self.sung[part],
        )

    def _arguments(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in Melody.__annotations__}
        arguments["meta"] = dict(self.meta)
        return arguments

    def __len__(self) -> int:
        return len(self.pitches)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Melody):
            return NotImplemented
        return (
            self.id == other.id
            and self.fingerprint == other.fingerprint
            and self.metre == other.metre
            and self.key == other.key
            and np.array_equal(to_ticks(self.durations), to_ticks(other.durations))
        )

    def __hash__(self) -> int:
        return hash((self.id, self.fingerprint))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A Melody cannot be changed. Use melody.replace({name}=...).")

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Melody, **self._arguments()), ()

    def __repr__(self) -> str:
        return f"<Melody {self.id!r}: {len(self)} notes>"


def gaps_after(melody: Melody) -> Floats:
    """The crotchets from each onset to the next; for the last note, its duration."""
    return np.append(np.diff(melody.onsets), melody.durations[-1])


def _frozen(array: Any) -> Any:
    array.flags.writeable = False
    return array


def _numbers(what: str, values: ArrayLike, count: int | None = None) -> Floats:
    """The values as a flat array, of `count` numbers if that is given."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(())
    if array.ndim != 1:
        raise MelsimError(f"{what} must be a list of numbers.")
    if count is not None and len(array) != count:
        raise MelsimError(f"there are {count} pitches but {len(array)} {what}. Give one per note.")
    return array


def _require(holds: Any, values: np.ndarray, complaint: str, first_note: int = 1) -> None:
    """Raise an error about the first note for which `holds` is false."""
    if np.count_nonzero(holds) < len(holds):  # several times as quick as `all`
        index = int(holds.argmin())
        raise MelsimError(f"note {index + first_note} {complaint.format(values[index])}")


def _checked_notes(
    pitches: ArrayLike, onsets: ArrayLike, durations: ArrayLike | None
) -> dict[str, Any]:
    numbers = _numbers("pitches", pitches)
    count = len(numbers)
    if not 0 < count <= MAX_NOTES:
        raise MelsimError(f"it has {count:,} notes, and a melody must have 1 to {MAX_NOTES:,}.")
    is_midi = (numbers >= 0) & (numbers <= 127) & (numbers == np.rint(numbers))
    _require(is_midi, numbers, "has pitch {:g}. Use whole MIDI numbers from 0 to 127.")

    times = _numbers("onsets", onsets, count)
    limit = f"{MAX_CROTCHETS:,} crotchets"
    is_time = np.abs(times) <= MAX_CROTCHETS
    _require(is_time, times, f"has onset {{:g}}. Use a number, up to {limit}.")
    gaps = times[1:] - times[:-1]
    complaint = "starts at {:g}, no later than the note before. Onsets must rise."
    _require(gaps > 0, times[1:], complaint, first_note=2)

    if durations is None:
        lengths = np.append(gaps, gaps[-1] if len(gaps) else 1.0)
    else:
        lengths = _numbers("durations", durations, count)
        is_length = (lengths > 0) & (lengths <= 2 * MAX_CROTCHETS)
        _require(is_length, lengths, f"has duration {{:g}}. Use a number above 0, up to {limit}.")
    return {
        "pitches": _frozen(numbers.astype(np.int64)),
        "onsets": _frozen(times),
        "durations": _frozen(lengths),
    }


def _checked_chords(chords: Sequence[str], pitches: Ints) -> tuple[str, ...] | None:
    symbols = tuple(map(str, chords))
    if isinstance(chords, str) or len(symbols) != len(pitches):
        raise MelsimError(f"there are {len(pitches)} pitches. Give a list of as many chords.")
    for symbol in dict.fromkeys(symbols):
        if symbol and not chord_tones(symbol):
            raise MelsimError(f"{symbol!r} is not a chord. Write it like C, F#m or G7.")
    return symbols if any(symbols) else None


def _checked_phrases(phrases: Sequence[int], pitches: Ints) -> tuple[int, ...]:
    notes = sorted(set(_numbers("phrases", phrases).tolist()))
    last = len(pitches) - 1
    for note in notes:
        if not (0 <= note <= last and note.is_integer()):
            raise MelsimError(f"a phrase starts at note {note:g}, but its notes are 0 to {last}.")
    return tuple(map(int, notes))


def _checked_tempos(tempo: float | None, tempos: ArrayLike | None, pitches: Ints) -> dict[str, Any]:
    if tempos is None:
        return {"tempo": None if tempo is None else _checked_tempo(tempo), "tempos": None}
    each = _numbers("tempos", tempos, len(pitches))
    _require((each > 0) & (each < math.inf), each, "has tempo {:g}. Use a number above 0.")
    is_steady = (each == each[0]).all()
    return {"tempo": float(each[0]), "tempos": None if is_steady else _frozen(each)}


def _checked_tempo(tempo: float) -> float:
    if not isinstance(tempo, Real) or not 0 < float(tempo) < math.inf:
        raise MelsimError(f"{tempo!r} is not a tempo. Give the crotchets a minute, such as 96.")
    return float(tempo)


def _checked_seconds(seconds: ArrayLike, pitches: Ints) -> Floats:
    times = _numbers("times in seconds", seconds, len(pitches))
    _require(np.isfinite(times), times, "starts at {:g} seconds. Use a number.")
    complaint = "starts at {:g} seconds, no later than the note before. Times must rise."
    _require(times[1:] > times[:-1], times[1:], complaint, 2)
    return _frozen(times)


def _checked_sung(sung: ArrayLike, pitches: Ints) -> Floats:
    fractional = _numbers("sung pitches", sung, len(pitches))
    is_midi = (fractional > -1) & (fractional < 128)
    _require(is_midi, fractional, "is sung at {:g}. Use MIDI numbers from 0 to 127.")
    return _frozen(fractional)


def _checked_curve(curve: ArrayLike) -> Floats:
    try:
        points = np.array(curve, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.empty(())
    if points.shape[1:] != (2,) or not np.isfinite(points).all():
        raise MelsimError("a pitch curve must be rows of two numbers: seconds and pitch.")
    return _frozen(points)


def _checked_metre(metre: Metre | str) -> Metre:
    if isinstance(metre, str):
        match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", metre)
        metre = (int(match[1]), int(match[2])) if match else metre
    if not isinstance(metre, tuple | list) or len(metre) != 2:
        raise MelsimError(f"{metre!r} is not a metre. Write it like '3/4' or (3, 4).")
    beats, unit = (check_whole_number("each part of a metre", part, 1) for part in metre)
    return beats, unit


_pitch_class = functools.lru_cache(maxsize=256)(pitch_class_of)


def _checked_names(spelling: Sequence[str], pitches: Ints) -> tuple[str, ...]:
    names = tuple(spelling)
    classes = _numbers("note names", list(map(_pitch_class, names)), len(pitches))
    _require(classes == pitches % 12, pitches, "has a name that does not spell pitch {:g}.")
    return names
