"""The key and metre of melodies that do not state them."""

import functools
from collections.abc import Sequence

import numpy as np

from ._support.arrays import Floats, Ints
from .errors import notify, quote_names
from .keys import Key
from .melody import TICKS, Melody, Metre, gaps_after

# Krumhansl and Kessler's probe-tone ratings, from the tonic upwards.
_MAJOR = [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88]
_MINOR = [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17]
# How often each degree sounds in the Kostka-Payne corpus (Temperley 2007, Music and Probability).
_MAJOR_USE = [0.748, 0.060, 0.488, 0.082, 0.670, 0.460, 0.096, 0.715, 0.104, 0.366, 0.057, 0.400]
_MINOR_USE = [0.712, 0.084, 0.474, 0.618, 0.049, 0.460, 0.105, 0.747, 0.404, 0.067, 0.133, 0.330]
DEGREE_USE = (_MAJOR_USE, _MINOR_USE)
# What a key's correlation gains if the last note is its tonic. Chosen on Aird's Airs and MTC-ANN.
_FINAL_TONIC = 0.1

# Each candidate metre, with the levels of its hierarchy in quavers. Ties go to the first.
_METRES = {(4, 4): (8, 4, 2), (3, 4): (6, 2), (6, 8): (6, 3), (2, 4): (4, 2), (9, 8): (9, 3)}


def _standardised(rows: Floats) -> Floats:
    """Rows with mean 0 and length 1, whose dot products are Pearson's correlations."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-9)


def _profiles(major: list[float], minor: list[float]) -> Floats:
    """A row for each of 12 major, then 12 minor keys."""
    rows = [np.roll(degrees, tonic) for degrees in (major, minor) for tonic in range(12)]
    return _standardised(np.array(rows))


_RATING_PROFILES = _profiles(_MAJOR, _MINOR)
_USE_PROFILES = _profiles(_MAJOR_USE, _MINOR_USE)


def key_fit(histograms: Floats) -> Floats:
    """How well pitch-class histograms ``[..., 12]`` fit 12 major, then 12 minor keys.

    The values are in the order of Pearson's correlation with each key's probe-tone ratings.
    """
    return histograms @ _RATING_PROFILES.T


def _best_keys(histograms: Floats) -> Ints:
    """The likeliest of the 24 keys, for pitch-class histograms that count from the last note.

    Counting from the last note settles ties in the same way in every transposition.
    """
    fit = _standardised(histograms) @ _USE_PROFILES.T
    fit[..., [0, 12]] += _FINAL_TONIC
    return np.argmax(fit >= fit.max(axis=-1, keepdims=True) - 1e-9, axis=-1)


def estimate_key(melody: Melody) -> Key:
    """The major or minor key that best fits how long each pitch class sounds, and the last note."""
    last = int(melody.pitches[-1])
    histogram = np.bincount((melody.pitches - last) % 12, melody.durations, minlength=12)
    is_minor, tonic = divmod(int(_best_keys(histogram.astype(float))), 12)
    return Key.on(last + tonic, "minor" if is_minor else "major")


def running_tonics(melody: Melody) -> tuple[Ints, Ints]:
    """After each note, from it and those before: the tonic's pitch class, and 1 for minor."""
    sounding = np.zeros((len(melody), 12))
    sounding[np.arange(len(melody)), melody.pitches % 12] = melody.durations
    from_latest = (melody.pitches[:, None] + np.arange(12)) % 12
    histograms = np.take_along_axis(sounding.cumsum(axis=0), from_latest, axis=1)
    is_minor, above_latest = np.divmod(_best_keys(histograms), 12)
    return (melody.pitches + above_latest) % 12, is_minor


@functools.lru_cache(maxsize=1024)  # each measure and each drawing asks again
def estimate_metre(melody: Melody) -> Metre:
    """The common metre that best explains where long notes fall and when pitches recur.

    Each metre scores the share of the variance in accent, from quaver to quaver, that its levels
    explain, plus the share of notes that return two, four and eight bars later. Time 0 is taken
    to be a barline.
    """
    quavers, remainder = np.divmod(melody.onset_ticks, TICKS // 2)
    span = np.arange(quavers[0], quavers[-1] + 1)
    on_grid = remainder == 0
    accents = np.zeros(len(span))
    pitches = np.full(len(span), np.nan)
    places = quavers[on_grid] - span[0]
    accents[places] = np.sqrt(gaps_after(melody))[on_grid]
    accents -= accents.mean()
    pitches[places] = melody.pitches[on_grid]

    def fit(metre: Metre) -> float:
        level = np.sum([span % period == 0 for period in _METRES[metre]], axis=0)
        explained = np.bincount(level, accents) ** 2 / np.maximum(np.bincount(level), 1)
        lags = [bars * _METRES[metre][0] for bars in (2, 4, 8)]
        returns = sum(np.sum(pitches[lag:] == pitches[:-lag]) for lag in lags)
        chances = sum(np.sum(pitches[lag:] >= 0) for lag in lags)
        score = explained.sum() / max(float(accents @ accents), 1e-9) + returns / (chances + 8)
        return round(float(score), 9)

    return max(_METRES, key=fit)


def keys_of(melodies: Sequence[Melody]) -> list[Key]:
    """Each melody's key, estimated with a notice where it is unknown."""
    _notify_estimated("key", [melody for melody in melodies if melody.key is None])
    return [melody.key or estimate_key(melody) for melody in melodies]


def metres_of(melodies: Sequence[Melody]) -> list[Metre]:
    """Each melody's metre, estimated with a notice where it is unknown."""
    _notify_estimated("metre", [melody for melody in melodies if melody.metre is None])
    return [melody.metre or estimate_metre(melody) for melody in melodies]


def _notify_estimated(what: str, melodies: list[Melody]) -> None:
    if melodies:
        names = quote_names(dict.fromkeys(melody.id for melody in melodies), 3)
        notify(f"No {what} is given for {names}, so it was estimated from the notes.", shared=True)
