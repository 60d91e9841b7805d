"""The key and metre of melodies that do not state them."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .errors import listing, notify
from .keys import Key
from .melody import TICKS, Melody, Metre

# Krumhansl and Kessler's probe-tone ratings, from the tonic upwards.
_MAJOR = [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88]
_MINOR = [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17]
_PROFILES = np.array(
    [np.roll(ratings, tonic) for ratings in (_MAJOR, _MINOR) for tonic in range(12)]
)
_PROFILES -= _PROFILES.mean(axis=1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)

# Each candidate metre, with the levels of its hierarchy in quavers. Ties go to the first.
_METRES = {(4, 4): (8, 4, 2), (3, 4): (6, 2), (6, 8): (6, 3), (2, 4): (4, 2), (9, 8): (9, 3)}


def key_fit(histograms: Floats) -> Floats:
    """How well pitch-class histograms ``[..., 12]`` fit 12 major, then 12 minor keys.

    The values are in the order of Pearson's correlation with each key's profile.
    """
    return histograms @ _PROFILES.T


def estimate_key(melody: Melody) -> Key:
    """The key whose profile best fits how long each pitch class sounds (Krumhansl–Schmuckler)."""
    # Counting from the last note settles ties in the same way in every transposition.
    last = int(melody.pitches[-1])
    fit = key_fit(np.bincount((melody.pitches - last) % 12, melody.durations, minlength=12) * 1.0)
    is_minor, tonic = divmod(int(np.argmax(fit >= fit.max() - 1e-9 * melody.durations.sum())), 12)
    return Key.on(last + tonic, "minor" if is_minor else "major")


def estimate_metre(melody: Melody) -> Metre:
    """The common metre that best explains where long notes fall and when pitches recur.

    Each metre scores the share of the variance in accent, from quaver to quaver, that its levels
    explain, plus the share of notes that return two, four and eight bars later. Time 0 is taken
    to be a barline.
    """
    quavers, remainder = np.divmod(melody.onset_ticks, TICKS // 2)
    span, on_grid = np.arange(quavers[0], quavers[-1] + 1), remainder == 0
    accents, pitches = np.zeros(len(span)), np.full(len(span), np.nan)
    places = quavers[on_grid] - span[0]
    accents[places] = np.sqrt(np.append(np.diff(melody.onsets), melody.durations[-1]))[on_grid]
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
        names = listing((melody.id for melody in melodies), 3)
        notify(f"No {what} is given for {names}, so it was estimated from the notes.")
