"""The trained model: counts and weights, and the probability that they give to every pitch."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.blas import with_one_blas_thread
from melsim_core._support.checks import generator
from melsim_core.prediction.memories import Batch, Forecast

from .features import FEATURES, GROUPS, Memory, batches
from .history import WIDER, History, move_of
from .weights import Fit, Weights, shipped

PITCHES = np.arange(128)

_NOTES_IN_BATCH = 4000
_NOTES_IN_SWEEP = 12_000
_MOST_SWEEPS = 4  # of different notes, so a large corpus is sampled for the weights
_PASSES = 3
_RATES = (4e-3, 1e-3, 1e-3, 2e-3)  # for each part of the weights
_LEAST = 1e-9  # no pitch is less likely than about this
_MOVE_TO = move_of(PITCHES - PITCHES[:, None])  # [previous pitch, pitch]
_LEAP_ODDS = np.where(_MOVE_TO == WIDER, 0.8 ** abs(PITCHES - PITCHES[:, None]), 0)
_NEARBY = softmax(-abs(PITCHES - PITCHES[:, None]) / 3, axis=1)
_ANY_FIRST = softmax(-abs(PITCHES - 67) / 7)
_IN_GROUP = np.array([[group == each for each, _ in FEATURES] for group in GROUPS], np.float32)


@with_one_blas_thread
def fitted(
    memory: Memory, copies: list[list[int]], seed: int, start: Weights | None = None
) -> Weights:
    """Adapt the shipped weights to a corpus.

    Each melody is described without its `copies`, itself among them. Otherwise long contexts would
    look perfect.
    """
    rng = generator(seed, 2)
    order = rng.permutation(len(copies))
    lengths = np.diff(memory.train.starts)[order]
    parts = batches(lengths, _NOTES_IN_SWEEP)[:_MOST_SWEEPS]
    total = _PASSES * lengths[np.concatenate(parts)].sum()
    fit = Fit(start or shipped(), _RATES)
    pace = 1.0
    for part in parts:
        notes = memory.describe(memory.train.of(order[part]), [copies[k] for k in order[part]])
        for _ in range(_PASSES):
            slower = pace - len(notes.moves) / total
            fit.sweep(notes, rng, (pace, slower))
            pace = slower
        del notes
    return fit.weights


class Listener:
    """Counts and weights, which together predict any melody."""

    def __init__(self, memory: Memory, weights: Weights) -> None:
        self._memory = memory
        self._weights = weights

    def forecasts(
        self, notes: History, left_out: list[list[int]], with_details: bool = False
    ) -> Iterator[Batch]:
        """Predict some melodies, each without the training melodies that are listed for it."""
        for melodies in batches(np.diff(notes.starts), _NOTES_IN_BATCH):
            forgotten = [left_out[k] for k in melodies]
            forecast = self._forecast(notes.of(melodies), forgotten, with_details)
            yield Batch(melodies, {"pitch": forecast})

    @with_one_blas_thread
    def _forecast(self, notes: History, left_out: list[list[int]], with_details: bool) -> Forecast:
        described = self._memory.describe(notes, left_out)
        weights = self._weights.at(described.situations)[:, None]
        scores = (weights @ described.features)[:, 0].astype(np.float64)
        previous = notes.fact("previous")
        moves = _MOVE_TO[previous]
        p = np.take_along_axis(softmax(scores, axis=1), moves, axis=1)
        p *= np.where(moves == WIDER, _shares_of_leaps(notes), 1)
        p[notes.starts[:-1]] = [self._first_pitch(each) for each in left_out]
        p += _LEAST
        p /= p.sum(axis=1, keepdims=True)
        if not with_details:
            return Forecast(p, {})
        return Forecast(p, _reasons((weights * _IN_GROUP) @ described.features, p, moves, notes))

    def _first_pitch(self, left_out: list[int]) -> Floats:
        """The first pitches of the training melodies, smoothed, and a broad guess."""
        train = self._memory.train
        counts = np.bincount(np.delete(train.pitches[train.starts[:-1]], left_out), minlength=128)
        return (0.7 * counts + 0.3 * counts @ _NEARBY + 3 * _ANY_FIRST) / (counts.sum() + 3)


def _shares_of_leaps(notes: History) -> Floats:
    """How the chance of a wider leap is shared: by nearness, and most to pitches already heard."""
    odds = _LEAP_ODDS[notes.fact("previous")]
    for start, stop in zip(notes.starts[:-1], notes.starts[1:], strict=True):
        heard = np.cumsum(notes.pitches[start : stop - 1, None] == PITCHES, axis=0)
        odds[start + 1 : stop] *= 1 + 20 * heard
    return odds / odds.sum(axis=1, keepdims=True)


def _reasons(scores: np.ndarray, p: Floats, moves: Ints, notes: History) -> dict[str, Floats]:
    """Split each note's bits less its entropy among the groups, by their [note, group, move].

    A group's part is the score that it expected, less the score that it gave to the note.
    """
    rows = np.arange(len(p))
    errors = p - (notes.pitches[:, None] == PITCHES)
    by_move = np.zeros((len(p), scores.shape[2]))
    np.add.at(by_move, (rows[:, None], moves), errors)
    parts = dict(zip(GROUPS, np.einsum("ngm,nm->gn", scores, by_move) / np.log(2), strict=True))
    # What remains is the choice of a first pitch, or of one wide leap among them all.
    parts["register"] += (errors * np.log2(p)).sum(axis=1) - sum(parts.values())
    return parts
