"""Reference tunes that could have stood in a melody's place: as long as it, and of its style."""

import numpy as np

from melsim_core._support.arrays import Ints
from melsim_core.measures import Measure
from melsim_core.melody import Melody, gaps_after

from .reference import Reference, figures_of, style_of

MOST = 200
_LONG_ENOUGH = 0.8  # of the melody's length


def _of_like_style(melody: Melody, reference: Reference, pool: Ints) -> Ints:
    """The tunes of the pool that are nearest to the melody in style, and about long enough."""
    lengths = reference.lengths[pool]
    long_enough = pool[lengths >= _LONG_ENOUGH * len(melody)]
    if len(long_enough) < MOST:
        return pool[np.argsort(-lengths, kind="stable")[:MOST]]
    differences = reference.styles[long_enough] - style_of(melody)
    return long_enough[np.argsort((differences**2).sum(axis=1), kind="stable")[:MOST]]


def _lengthened(tunes: list[Melody], length: int, variety: int) -> Melody:
    """The first tunes, end to end until they hold about `variety` figures, and then repeated."""
    parts: list[Melody] = []
    figures: set[int] = set()
    for tune in tunes:
        more = figures.union(figures_of(tune).tolist())
        if parts and len(more) - variety > variety - len(figures):
            break
        parts.append(tune)
        figures = more
        if sum(map(len, parts)) >= length:
            break
    first = parts[0]
    pitches = np.concatenate([part.pitches for part in parts])
    durations = np.concatenate([part.durations for part in parts])
    gaps = np.concatenate([gaps_after(part) for part in parts])
    onsets = first.onsets[0] + np.append(0, np.cumsum(np.resize(gaps, length - 1)))
    return Melody(
        np.resize(pitches, length),
        onsets,
        np.resize(durations, length),
        id=first.id,
        metre=first.metre,
        key=first.key,
    )


def _moved(tune: Melody, model: Melody, measure: Measure) -> Melody:
    """The tune in the model's key, register and note values, as far as the measure minds them."""
    if "transposition" not in measure.invariances:
        wanted = np.sqrt(np.bincount(model.pitches, minlength=128))
        present = np.sqrt(np.bincount(tune.pitches, minlength=128))
        shift = np.correlate(wanted, present, "full").argmax() - 127
        tune = tune.transpose(np.clip(shift, -tune.pitches.min(), 127 - tune.pitches.max()).item())
    if "tempo" not in measure.invariances:
        ratio = np.log2(np.diff(model.onsets)).mean() - np.log2(np.diff(tune.onsets)).mean()
        if round(ratio):
            tune = tune.stretch(2.0 ** round(ratio))
    return tune


def stand_ins(
    melody: Melody, reference: Reference, pool: Ints, measure: Measure, count: int
) -> list[Melody]:
    """At most `count` of the tunes in the `pool`, each made as long as the melody."""
    length = len(melody)
    chosen = _of_like_style(melody, reference, pool)
    tunes = [reference.tunes[k] for k in np.random.default_rng(0).permutation(chosen)]
    variety = len(np.unique(figures_of(melody)))
    found = []
    for k, tune in enumerate(tunes[:count]):
        if len(tune) >= length:
            tune = tune.excerpt(0, length)
        else:
            tune = _lengthened(tunes[k:] + tunes[:k], length, variety)
        found.append(_moved(tune, melody, measure))
    return found
