"""Putting a variant into the key, note values and bars of another tune."""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core.melody import Melody, bar_length, gaps_after

from .profiles import GAP, PLACES, VALUES, Features, align_two

_FACTORS = np.array([1 / 8, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 3, 4, 8])
_SHIFTS_TRIED = 5
_SHARE_IN_STEP = 0.6  # of linked notes, above which two tunes are taken to be barred alike


class Placing(NamedTuple):
    """How a variant is moved to lie over the central tune."""

    transposition: int
    factor: float  # on its note values
    delay: float | None  # that then puts its notes in the same places of the bar, if any does


def features_of(tune: Melody, placing: Placing, centre: Melody) -> Features:
    """A tune's notes as they are compared, once it is placed."""
    values = np.rint(2 * np.log2(gaps_after(tune) * placing.factor)).astype(np.int64) + VALUES // 2
    places = np.full(len(tune), PLACES)
    if placing.delay is not None:
        places = _places(tune.onsets * placing.factor + placing.delay, centre)
    pitches = np.clip(tune.pitches + placing.transposition, 0, 127)
    return Features(pitches, np.clip(values, 0, VALUES - 1), places)


def place(tune: Melody, centre: Melody) -> Placing:
    """The transposition, note values and barring under which a tune best matches another."""
    target = features_of(centre, Placing(0, 1, None), centre)
    factor = _nearest_factor(float(np.median(gaps_after(centre)) / np.median(gaps_after(tune))))
    tried = {
        shift: align_two(features_of(tune, Placing(shift, factor, None), centre), target)
        for shift in _likely_shifts(tune, centre)
    }
    shift = max(tried, key=lambda shift: tried[shift][1])
    path = tried[shift][0]
    own, theirs = path[:, (path != GAP).all(axis=0)]
    if not len(own):
        return Placing(shift, factor, None)
    factor = _nearest_factor(np.median(gaps_after(centre)[theirs] / gaps_after(tune)[own]))
    if not (tune.metre and centre.metre):
        return Placing(shift, factor, None)
    lags = np.bincount(_places(centre.onsets[theirs] - tune.onsets[own] * factor, centre))
    if lags.max() < _SHARE_IN_STEP * len(own):
        return Placing(shift, factor, None)
    return Placing(shift, factor, int(lags.argmax()) * bar_length(centre.metre) / PLACES)


def _likely_shifts(tune: Melody, centre: Melody) -> list[int]:
    """The transpositions under which the two tunes share most pitches. Ties go to the smallest."""
    own, theirs = (np.bincount(each.pitches, minlength=128) for each in (tune, centre))
    overlaps = np.correlate(np.sqrt(theirs), np.sqrt(own), "full").round(9)
    shifts = np.arange(-127, 128)
    return shifts[np.lexsort([np.abs(shifts), -overlaps])[:_SHIFTS_TRIED]].tolist()


def _nearest_factor(ratio: float) -> float:
    return float(_FACTORS[np.abs(np.log(_FACTORS / ratio)).argmin()])


def _places(times: Floats, centre: Melody) -> Ints:
    bar = bar_length(centre.metre or (4, 4))
    return np.rint(times / bar * PLACES).astype(np.int64) % PLACES
