"""The music that a pair of tunes is judged against, read once into arrays."""

import functools
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from melsim_core import datasets
from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.ragged import Sequences
from melsim_core.collection import Collection, Melodies, melodies_in
from melsim_core.errors import MelsimError, Shareable
from melsim_core.melody import Melody

BUILT_IN = ("bach", "oneill", "ryan", "aird")
BUILT_IN_NAME = "the built-in music"
FEWEST_NOTES = 4
FEWEST_TUNES = 20
SYMBOLS = 27  # the kinds of interval, and of rhythm

_FIGURE = 4  # intervals
_VERSION_SHARE = 0.5  # of a melody's figures, which a version of it holds too
TELLING_FIGURES = 16  # fewer may all be shared by chance

_KEPT: WeakKeyDictionary[Collection, "Reference"] = WeakKeyDictionary()


def interval_symbols(pitches: Ints) -> Ints:
    """The step to each note, from 0 to 26. All leaps over an octave up, or down, are alike."""
    steps = np.diff(pitches, prepend=pitches[0])
    return np.clip(steps, -13, 13) + 13


def rhythm_symbols(gaps: Floats) -> Ints:
    """Each gap between onsets over the gap before, in thirds of a doubling, from 0 to 26."""
    logs = np.log2(np.maximum(gaps, 1e-9))
    changes = np.rint(3 * np.diff(logs, prepend=logs[0]))
    return np.clip(changes, -13, 13).astype(np.int64) + 13


def run_codes(symbols: Ints, length: int) -> Ints:
    """A number for the run of `length` symbols that ends at each note."""
    padded = np.append(np.zeros(length - 1, np.int64), symbols)
    codes = np.zeros(len(symbols), np.int64)
    for offset in range(length):
        codes = codes * SYMBOLS + padded[offset : offset + len(symbols)]
    return codes


def gaps_before(melody: Melody) -> Floats:
    """The crotchets since the previous onset; 0 for the first note."""
    return np.diff(melody.onsets, prepend=melody.onsets[0])


def figures_of(melody: Melody) -> Ints:
    """A number for each run of four intervals, in order."""
    return run_codes(interval_symbols(melody.pitches), _FIGURE)[_FIGURE:]


def _styles(intervals: Ints, rhythms: Ints, owners: Ints, places: Ints) -> Floats:
    """For each tune, the roots of its shares of each interval and of each rhythm."""
    is_counted = places >= 2  # the first two notes have no rhythm symbol
    shape = owners[-1] + 1, SYMBOLS
    shares = []
    for symbols in (intervals, rhythms):
        cells = (owners * SYMBOLS + symbols)[is_counted]
        counts = np.bincount(cells, minlength=shape[0] * SYMBOLS).reshape(shape)
        shares.append(counts / counts.sum(axis=1, keepdims=True))
    return np.sqrt(np.hstack(shares))


def style_of(melody: Melody) -> Floats:
    """A row like those of `Reference.styles`."""
    places = np.arange(len(melody))
    rhythms = rhythm_symbols(gaps_before(melody))
    return _styles(interval_symbols(melody.pitches), rhythms, np.zeros_like(places), places)[0]


class Reference:
    """Reference tunes, with their notes end to end. Tunes of under four notes are left out."""

    def __init__(self, tunes: Melodies, name: str = "the reference") -> None:
        self.name = name
        self.tunes = [tune for tune in melodies_in(tunes) if len(tune) >= FEWEST_NOTES]
        require_enough(len(self.tunes))
        notes = Sequences.of([tune.pitches for tune in self.tunes])
        self.pitches = notes.values
        self.starts = notes.starts
        self.lengths = notes.lengths
        self.owners = notes.owners
        self.places = np.arange(len(self.pitches)) - self.starts[self.owners]
        self.onsets = np.concatenate([tune.onsets for tune in self.tunes])
        self.gaps = np.where(self.places > 0, np.diff(self.onsets, prepend=0), 0)
        self.intervals = interval_symbols(self.pitches)
        self.rhythms = rhythm_symbols(self.gaps)
        self._runs: dict[int, Ints] = {}
        self._families = np.array([str(tune.meta.get("family") or "") for tune in self.tunes])

    def runs(self, length: int) -> Ints:
        """The `run_codes` of the intervals."""
        if length not in self._runs:
            self._runs[length] = run_codes(self.intervals, length)
        return self._runs[length]

    @functools.cached_property
    def styles(self) -> Floats:
        """A row for each tune. Tunes of like style have rows that are close."""
        return _styles(self.intervals, self.rhythms, self.owners, self.places)

    @functools.cached_property
    def _distinct_figures(self) -> tuple[Ints, Ints]:
        """Each tune's distinct figures: the tunes' positions, and the figures."""
        codes = self.owners * SYMBOLS**_FIGURE + self.runs(_FIGURE)
        return np.divmod(np.unique(codes[self.places >= _FIGURE]), SYMBOLS**_FIGURE)

    def versions_of(self, melody: Melody) -> NDArray[np.bool_]:
        """Which tunes have the melody's intervals, its family, or half of its figures."""
        own = np.unique(figures_of(melody))
        is_version = np.zeros(len(self.tunes), bool)
        if len(own) >= TELLING_FIGURES:
            owners, figures = self._distinct_figures
            is_shared = np.isin(figures, own, kind="table")
            shared = np.bincount(owners[is_shared], minlength=len(self.tunes))
            held = np.bincount(owners, minlength=len(self.tunes))
            is_version = shared >= _VERSION_SHARE * np.sqrt(len(own) * np.maximum(held, len(own)))
        for k in np.flatnonzero(self.lengths == len(melody)):
            is_version[k] |= np.ptp(self.tunes[k].pitches - melody.pitches) == 0
        if family := melody.meta.get("family"):
            is_version |= self._families == str(family)
        return is_version

    def unrelated_to(self, x: Melody, y: Melody) -> Ints:
        """The positions of the tunes that are not plainly versions of either melody."""
        positions = np.flatnonzero(~(self.versions_of(x) | self.versions_of(y)))
        require_enough(len(positions))
        return positions


@functools.cache
def _built_in() -> Reference:
    tunes = [tune for name in BUILT_IN for tune in datasets.load(name)]
    return Reference(tunes, BUILT_IN_NAME)


def as_reference(reference: Melodies | None) -> Reference:
    """The reference that a ``reference=`` argument means. That of a `Collection` is kept."""
    if reference is None:
        return _built_in()
    if not isinstance(reference, Collection):
        return Reference(reference)
    if reference not in _KEPT:
        _KEPT[reference] = Reference(reference)
    return _KEPT[reference]


def require_enough(count: int) -> None:
    """Refuse a reference that has too few usable tunes to say what is usual."""
    if count < FEWEST_TUNES:
        raise MelsimError(
            Shareable(
                f"The reference is too small. It needs at least {FEWEST_TUNES} tunes that have "
                f"{FEWEST_NOTES} notes or more and are not versions of the two being compared, and "
                f"it has {count}. Give more tunes, or no reference, to use the built-in music."
            )
        )


def check_pair(x: Melody, y: Melody) -> None:
    """Refuse anything but two melodies that are long enough to be evidence."""
    for melody in melodies_in([x, y]):
        if len(melody) < FEWEST_NOTES:
            raise MelsimError(
                Shareable(
                    f"{melody.id!r} is too short to judge. It needs at least {FEWEST_NOTES} notes, "
                    f"and has {len(melody)}."
                )
            )
