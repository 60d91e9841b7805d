"""The sum over every alignment and transposition: the forward algorithm, and the backward one.

Every number here is a probability given y, divided by the probability without y. Lane t holds the
transposition by t semitones, modulo 12; the last four lanes are idle. Each note of x rescales its
row to add up to 1, so nothing underflows, and only one row is kept.
"""

from typing import Any, NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.ragged import Sequences, sequence_at
from melsim_core._support.runtime import compiled
from melsim_core._support.simd import LANES, filled, load, load_row, store, store_row, total

from .odds import (
    ADD,
    ADDED,
    ANY_PITCH,
    FULL_LENGTH,
    GO_ON,
    JUMP,
    KEEP,
    LAND,
    RESUME,
    SKIP,
    SKIP_TOO,
    CopyOdds,
    probability,
    stricter,
)
from .symbols import INTERVAL, PITCH, SIZES, UNKNOWN

_ROW = (PITCH + 2) * LANES  # the pitch odds come twice, so that any rotation is one load
_ANY_KEY = np.array([1 / 12] * 12 + [0] * 4, np.float32)


class NoteSymbols(NamedTuple):
    """Many melodies, with a row of symbols and a row of transitions for each note."""

    symbols: Sequences
    transitions: Sequences


@compiled()
def _emissions(
    symbols: Any, transitions: Floats, shorter: int, model: CopyOdds
) -> tuple[Floats, Floats]:
    """Two things for each note of x, as predicted from the notes before it.

    The first is a row of odds: how much each symbol of a source would raise the note's probability.
    The second is its probability with no source. `shorter` is the length of the shorter melody.
    """
    affinities = model.affinities[min(shorter, FULL_LENGTH) - 1]
    w = model.weights[0]
    odds = np.empty((len(symbols), _ROW), np.float32)
    alone = np.ones(len(symbols))
    toll = np.float32(2.0**-w.toll)
    expected = np.empty(LANES, np.float32)
    for feature in range(PITCH + 1):
        is_pitch = feature == PITCH
        prior = model.priors[feature]
        symbol_rate = np.float32(2.0 ** (w.learn_pitches if is_pitch else w.learn_symbols))
        pair_rate = np.float32(2.0 ** (w.learn_pitch_pairs if is_pitch else w.learn_symbol_pairs))
        symbol_counts = np.zeros(LANES, np.float32)
        pair_counts = np.zeros((LANES, LANES), np.float32)
        before = UNKNOWN
        for i in range(len(symbols)):
            symbol = symbols[i, feature]
            at = i * _ROW + feature * LANES
            if symbol == UNKNOWN:
                store(odds, at, filled(1))
                continue
            weighted = filled(0)
            whole = np.float32(0)
            context = symbols[i - 1, INTERVAL if is_pitch else feature] if i else UNKNOWN
            habits = model.habits[feature, context]
            for other in range(SIZES[feature]):
                if is_pitch:
                    interval = (other - before) % 12 if i else 0
                    p = prior[interval] * (np.float32(1) + symbol_counts[other])
                    habit = habits[interval]
                else:
                    p = prior[other] + symbol_counts[other]
                    habit = habits[other]
                p = (p + pair_counts[before, other]) * habit
                expected[other] = p
                weighted = weighted + load_row(affinities, feature * LANES + other) * p
                whole += p
            floor = transitions[i, ANY_PITCH] if is_pitch else np.float32(0)
            found = load_row(affinities, feature * LANES + symbol) + floor
            found = found / (weighted / whole + floor)
            if is_pitch:
                store(odds, at, found * toll)
                store(odds, at + 12, found * toll)
            else:
                store(odds, at, found)
            alone[i] *= expected[symbol] / whole
            symbol_counts[symbol] += symbol_rate
            pair_counts[before, symbol] += pair_rate
            before = symbol
    return odds, alone


@compiled(forceinline=True)
def _copying(row: Floats, symbols: Any, j: int, scale: float) -> Any:
    """The odds, in each transposition, that the note with this row is a copy of note j."""
    for feature in range(PITCH):
        scale *= row[feature * LANES + symbols[j, feature]]
    return load(row, PITCH * LANES + symbols[j, PITCH]) * scale


@compiled(forceinline=True)
def _adding(row: Floats, scale: float) -> float:
    """The odds that the note with this row has no source."""
    for feature in range(PITCH):
        scale *= row[feature * LANES + ADDED]
    return scale


@compiled()
def _shared_transitions(model: CopyOdds) -> Any:
    """The probabilities that are the same at every note."""
    w = model.weights[0]
    return (
        np.float32(probability(w.add_more)),
        np.float32(probability(w.stray)),
        np.float32(probability(w.resume)),
        np.float32(probability(w.modulate)),
    )


@compiled()
def _forward(
    odds: Floats, symbols: Any, transitions: Floats, model: CopyOdds, trace: Floats
) -> Floats:
    """How many times likelier y makes each note of x, given those before.

    `trace` has no rows, or one for each note of x, which gets the odds of copying each note of y.
    """
    n = len(odds)
    m = len(symbols)
    one = np.float32(1)
    add_more, stray, resume, modulate = _shared_transitions(model)
    transitions = stricter(transitions, min(n, m))
    any_key = load(_ANY_KEY, 0)
    # Row 2j of the states is for having copied note j, and row 2j + 1 for having added a note
    # after it. They start on a 64-byte boundary, which is quicker.
    spare = np.zeros((2 * m + 1) * LANES, np.float32)
    states = spare[-(spare.ctypes.data // 4 % LANES) % LANES :]
    gains = np.empty(n)
    scale = one
    opening = np.float32(probability(model.weights[0].opening) * min(n / m, 1.0) ** 2)
    arriving = any_key * opening
    jumping = any_key * (one - opening)
    straying = filled(0)
    for i in range(n):
        landing = jumping * (one - stray) + straying * resume
        straying = jumping * stray + straying * (one - resume)
        landing = landing * (one - modulate) + any_key * (total(landing) * modulate)
        row = odds[i]
        adding = _adding(row, scale)
        skipping = jumping = mass = filled(0)
        for j in range(m):
            p = transitions[j]
            copied = load_row(states, 2 * j)
            added = load_row(states, 2 * j + 1)
            ready = arriving * p[KEEP] + skipping * p[RESUME] + landing * p[LAND]
            skipping = arriving * p[SKIP] + skipping * p[SKIP_TOO]
            arriving = copied * p[GO_ON] + added * (one - add_more)
            added = (copied * p[ADD] + added * add_more) * adding
            copied = ready * _copying(row, symbols, j, scale)
            store_row(states, 2 * j, copied)
            store_row(states, 2 * j + 1, added)
            jumping = jumping + copied * p[JUMP]
            mass = mass + (copied + added)
        straying = (straying + arriving + skipping) * scale  # these have passed the end of y
        arriving = filled(0)
        gain = total(mass + straying)
        gains[i] = gain
        scale = one / gain
        if len(trace) > 0:
            for j in range(m):
                store_row(trace, i * m + j, load_row(states, 2 * j) * scale)
    return gains


@compiled()
def _backward(
    odds: Floats, symbols: Any, transitions: Floats, model: CopyOdds, gains: Floats, trace: Floats
) -> None:
    """Multiply `trace` by the odds of the rest of x, taking `_forward`'s steps in reverse."""
    n = len(odds)
    m = len(symbols)
    one = np.float32(1)
    add_more, stray, resume, modulate = _shared_transitions(model)
    transitions = stricter(transitions, min(n, m))
    any_key = load(_ANY_KEY, 0)
    states = np.ones(2 * m * LANES, np.float32)
    straying = filled(1)
    for i in range(n - 1, 0, -1):
        row = odds[i]
        scale = np.float32(1 / gains[i])
        landing = filled(0)
        for j in range(m):
            ready = load_row(states, 2 * j) * _copying(row, symbols, j, scale)
            store_row(states, 2 * j, ready)
            landing = landing + ready * transitions[j, LAND]
        landing = landing * (one - modulate) + total(landing * any_key) * modulate
        arriving = skipping = straying = straying * scale
        jumping = landing * (one - stray) + straying * stray
        straying = landing * resume + straying * (one - resume)
        adding = _adding(row, scale)
        for j in range(m - 1, -1, -1):
            p = transitions[j]
            ready = load_row(states, 2 * j)
            added = load_row(states, 2 * j + 1) * adding
            copied = arriving * p[GO_ON] + added * p[ADD] + jumping * p[JUMP]
            store_row(states, 2 * j, copied)
            store_row(states, 2 * j + 1, arriving * (one - add_more) + added * add_more)
            cell = (i - 1) * m + j
            store_row(trace, cell, load_row(trace, cell) * copied)
            arriving = ready * p[KEEP] + skipping * p[SKIP]
            skipping = ready * p[RESUME] + skipping * p[SKIP_TOO]


@compiled()
def savings(xs: NoteSymbols, ys: NoteSymbols, i: Ints, j: Ints, model: CopyOdds) -> Floats:
    """The bits that ``ys[j[k]]`` saves in describing ``xs[i[k]]``. Quickest when `i` is sorted."""
    saved = np.zeros(len(i))
    no_trace = np.empty((0, 0, LANES), np.float32)
    odds = np.empty((0, _ROW), np.float32)
    odds_are_for = (-1, -1)
    for k in range(len(i)):
        x = sequence_at(xs.symbols, i[k])
        y = sequence_at(ys.symbols, j[k])
        shorter = min(len(x), len(y), FULL_LENGTH)
        if odds_are_for != (i[k], shorter):
            odds = _emissions(x, sequence_at(xs.transitions, i[k]), shorter, model)[0]
            odds_are_for = (i[k], shorter)
        for gain in _forward(odds, y, sequence_at(ys.transitions, j[k]), model, no_trace):
            saved[k] += np.log2(gain)
    return saved


def note_by_note(pair: NoteSymbols, model: CopyOdds) -> tuple[Floats, Floats]:
    """The bits that each note of the first melody takes alone, and that the second saves."""
    x, y = pair.symbols.split()
    x_transitions, y_transitions = pair.transitions.split()
    odds, alone = _emissions(x, x_transitions, min(len(x), len(y)), model)
    gains = _forward(odds, y, y_transitions, model, np.empty((0, 0, LANES), np.float32))
    return -np.log2(alone), np.log2(gains)


def sources(pair: NoteSymbols, model: CopyOdds) -> Floats:
    """``[i, j, t]``: the probability that note i of x copies note j of y, in transposition t."""
    x, y = pair.symbols.split()
    x_transitions, y_transitions = pair.transitions.split()
    odds, _ = _emissions(x, x_transitions, min(len(x), len(y)), model)
    trace = np.empty((len(x), len(y), LANES), np.float32)
    gains = _forward(odds, y, y_transitions, model, trace)
    _backward(odds, y, y_transitions, model, gains, trace)
    return trace[..., :12]
