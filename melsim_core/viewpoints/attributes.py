"""The basic attributes of notes, on which every viewpoint rests."""

import functools
from collections.abc import Sequence

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.checks import check_choice
from melsim_core._support.ragged import starts_of
from melsim_core.errors import MelsimError, quote_names
from melsim_core.estimation import keys_of, metres_of
from melsim_core.keys import Key, written_note
from melsim_core.melody import TICKS, Melody, Metre, bar_length, to_ticks

# Each attribute, and IDyOM's name for it. Times are in crotchets.
ATTRIBUTES = {
    "pitch": "cpitch",
    "onset": "onset",  # held as the time since the previous onset, which is 0 for a first note
    "ioi": "bioi",  # the same time, as an attribute in its own right
    "duration": "dur",
    "rest": "deltast",  # the silence before the note
    "phrase": "phrase",  # 1 starts a phrase, -1 ends one, and 0 does neither
    "key_signature": "keysig",
    "mode": "mode",  # semitones from the signature's major tonic up to the tonic
    "bar_length": "barlength",
    "pulses": "pulses",  # the upper figure of the time signature
    "staff_position": "mpitch",  # middle C is 35, and the D above it 36
    "accidental": "accidental",  # flats are negative
}
TARGETS = ("pitch", "onset", "ioi", "duration", "rest")  # the attributes that can be predicted

_PLAIN_NAMES = {ATTRIBUTES[name]: name for name in TARGETS}


def target_named(name: str) -> str:
    """A target's plain name, given that name or IDyOM's."""
    return check_choice("target", _PLAIN_NAMES.get(str(name).lower(), name), TARGETS)


class NoteColumns:
    """All the notes of some melodies, end to end. ``columns["pitch"]`` is an attribute's values.

    Each attribute is worked out when it is first asked for. It can be set before then.
    """

    def __init__(self, melodies: Sequence[Melody]) -> None:
        self.melodies = list(melodies)
        self.starts = starts_of(self.melodies)
        self.lengths = self.starts[1:] - self.starts[:-1]
        self._columns: dict[str, Floats] = {}

    def __getitem__(self, attribute: str) -> Floats:
        if attribute not in self._columns:
            values = getattr(self, f"_{attribute}")() if self.melodies else []
            self._columns[attribute] = np.asarray(values, np.float64)
        return self._columns[attribute]

    def __setitem__(self, attribute: str, values: Floats) -> None:
        self._columns[attribute] = values

    @functools.cached_property
    def positions(self) -> Ints:
        """Each note's position in its melody, from 0."""
        return np.arange(self.starts[-1]) - self.for_each_note(self.starts[:-1])

    @functools.cached_property
    def times(self) -> Floats:
        """Each note's onset, in crotchets from the barline before its melody."""
        elapsed = to_ticks(self["onset"]).cumsum()
        first_onsets = to_ticks(np.array([melody.onsets[0] for melody in self.melodies]))
        return (elapsed + self.for_each_note(first_onsets - elapsed[self.starts[:-1]])) / TICKS

    @functools.cached_property
    def keys(self) -> list[Key]:
        """Each melody's key, estimated with a notice where it is unknown."""
        return keys_of(self.melodies)

    @functools.cached_property
    def metres(self) -> list[Metre]:
        """Each melody's metre, estimated with a notice where it is unknown."""
        return metres_of(self.melodies)

    def for_each_note(self, by_melody: Sequence[float] | np.ndarray) -> np.ndarray:
        """A value for each melody, repeated for each of its notes."""
        return np.asarray(by_melody).repeat(self.lengths)

    def previous(self, values: Floats) -> Floats:
        """The value at the note before. A first note has its own."""
        before = np.concatenate([values[:1], values[:-1]])
        before[self.starts[:-1]] = values[self.starts[:-1]]
        return before

    def first(self, values: np.ndarray) -> np.ndarray:
        """The value at the first note of each note's melody."""
        return self.for_each_note(values[self.starts[:-1]])

    def latest(self, values: Floats, where: Bools) -> Floats:
        """The value at the latest earlier note of the melody for which `where` holds, or NaN."""
        notes = np.arange(len(values))
        latest = np.maximum.accumulate(np.where(where, notes, -1))
        earlier = np.append(-1, latest[:-1])
        return np.where(earlier >= notes - self.positions, values[earlier], np.nan)

    def _pitch(self) -> np.ndarray:
        return np.concatenate([melody.pitches for melody in self.melodies])

    def _onset(self) -> np.ndarray:
        return np.concatenate([melody.ioi_ticks for melody in self.melodies]) / TICKS

    def _ioi(self) -> np.ndarray:
        return self["onset"]

    def _duration(self) -> np.ndarray:
        durations = np.concatenate([melody.durations for melody in self.melodies])
        return np.maximum(to_ticks(durations), 1) / TICKS

    def _rest(self) -> np.ndarray:
        silence = to_ticks(self["onset"]) - to_ticks(self.previous(self["duration"]))
        return np.maximum(silence, 0) / TICKS

    def _phrase(self) -> np.ndarray:
        unmarked = [melody.id for melody in self.melodies if melody.phrases is None]
        if unmarked:
            raise MelsimError(
                f"No phrases are marked in {quote_names(unmarked)}. Give them with "
                "melody.replace(phrases=[0, 8]), or use viewpoints that need no phrases."
            )
        starts_phrase = np.zeros(self.starts[-1], bool)
        for first, melody in zip(self.starts, self.melodies, strict=False):
            starts_phrase[first + np.array(melody.phrases, np.int64)] = True
        ends_phrase = np.roll(starts_phrase, -1)
        ends_phrase[self.starts[1:] - 1] = True
        return np.select([starts_phrase, ends_phrase], [1, -1], 0)

    def _key_signature(self) -> np.ndarray:
        return self.for_each_note([key.sharps for key in self.keys])

    def _mode(self) -> np.ndarray:
        return self.for_each_note([(key.tonic - 7 * key.sharps) % 12 for key in self.keys])

    def _bar_length(self) -> np.ndarray:
        return self.for_each_note([bar_length(metre) for metre in self.metres])

    def _pulses(self) -> np.ndarray:
        return self.for_each_note([metre[0] for metre in self.metres])

    def _staff_position(self) -> list[int]:
        return ["CDEFGAB".index(letter) + 7 * (octave + 1) for letter, _, octave in self._written]

    def _accidental(self) -> list[int]:
        return [sharps for _, sharps, _ in self._written]

    @functools.cached_property
    def _written(self) -> list[tuple[str, int, int]]:
        """Each note's letter, sharps and octave. The key spells a melody that has no spelling."""
        unspelt = [melody for melody in self.melodies if not melody.spelling]
        keys = iter(keys_of(unspelt))
        written = []
        for melody in self.melodies:
            pitches = melody.pitches.tolist()
            names = melody.spelling or map(next(keys).spell, pitches)
            written += list(map(written_note, pitches, names))
        return written
