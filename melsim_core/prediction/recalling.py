"""Predicting many melodies from one that was learnt, by recalling what was worked out before.

A blend depends only on its context, and on which of the learnt symbols are possible. Melodies share
those far more often than they share whole alphabets. The distributions are those of `predict`.
Positions are unsigned, which spares numba its test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import FIBONACCI_HASH, Floats

from .alphabets import gather_classes, gather_one_to_one, release, spread
from .blending import Alphabet, Settings, blend, starting_point
from .context_counts import ROOT, ContextCounts, advance, inlined, inner
from .workspace import NOBODY, SymbolTables, Workspace

_RANKS = 64  # so that a set of them fits in one integer
_MOST_BLENDS = 2048
_UNKNOWN = -1
_ONE = np.uint64(1)

_BLEND = np.dtype(
    [
        ("context", np.int64),  # the turn and the starting point, as one number
        ("possible", np.uint64),  # a bit for the rank of each symbol in the alphabet
        ("remainder", np.float64),
        ("total", np.float64),  # of the masses
        ("excluded", np.int64),
    ],
    align=True,
)
_MOVE = np.dtype([("state", np.int32), ("longest", np.int32)], align=True)


class Memo(NamedTuple):
    """What one thread has worked out for one viewpoint, or for several along a first axis."""

    ranks: np.ndarray  # [symbol]: from 1 for the learnt symbols, and 0 for all others
    ranked: np.ndarray  # [rank]: the symbol that last had it
    turn: np.ndarray  # [0]: how often it has been started, which outdates the blends
    width: np.ndarray  # [0]: the number of ranks, or 0 if the viewpoint is not recalled
    moves: np.ndarray  # [state * width + rank]: where `advance` leads
    blends: np.ndarray  # [slot]: a hash table
    masses: Floats  # [slot * width + rank]
    members: np.ndarray  # [k]: the rank of each member of the current alphabet


def allocate_memo(counts: ContextCounts, alphabet: Alphabet, notes: int) -> Memo:
    """Room for every viewpoint's predictions of so many notes. With 0, it must not be started."""
    viewpoints, states = counts.states.shape
    slots = min(1 << int(notes).bit_length(), _MOST_BLENDS)
    return Memo(
        ranks=np.zeros(counts.first.shape, np.uint8),
        ranked=np.zeros((viewpoints, _RANKS), np.uint32),
        turn=np.zeros((viewpoints, 1), np.int64),
        width=np.zeros((viewpoints, 1), np.uint64),
        moves=np.empty((viewpoints, states * _RANKS if notes else 0), _MOVE),
        blends=np.zeros((viewpoints, slots), _BLEND),
        masses=np.empty((viewpoints, slots * _RANKS)),
        members=np.zeros((viewpoints, len(alphabet.members)), np.uint8),
    )


@inlined
def memo_of(stack: Memo, k: int) -> Memo:
    """The memo of viewpoint k."""
    ranks, ranked, turn, width, moves, blends, masses, members = stack
    return Memo(ranks[k], ranked[k], turn[k], width[k], moves[k], blends[k], masses[k], members[k])


@inner
def start_memo(memo: Memo, index: ContextCounts) -> None:
    """Rank the symbols of a newly frozen index. With too many of them, nothing is recalled."""
    memo.turn[0] += 1
    memo.width[0] = 0
    if index.states[ROOT].degree >= _RANKS:
        return
    for symbol in memo.ranked:
        memo.ranks[symbol] = 0
    width = 1
    edge = index.states[ROOT].edge
    while edge:
        memo.ranks[index.edges[edge].symbol] = width
        memo.ranked[width] = index.edges[edge].symbol
        width += 1
        edge = index.edges[edge].next
    memo.width[0] = width
    for k in range(index.sizes[0] * width):
        memo.moves[k].state = _UNKNOWN


@inlined
def _gather(
    tables: SymbolTables, work: Workspace, alphabet: Alphabet, viewpoint: int, row: int
) -> int:
    """Make the alphabet that of a row; return its size."""
    attribute = tables.simple[viewpoint]
    if tables.one_to_one[viewpoint]:
        return gather_one_to_one(tables, work, alphabet, attribute, row)
    return gather_classes(tables, work, alphabet, viewpoint, attribute, row)


@inlined
def _rank_member(memo: Memo, k: int, symbol: int) -> np.uint64:
    """Note the rank of member k of the alphabet; return its bit."""
    rank = memo.ranks[symbol]
    memo.members[k] = rank
    return _ONE << np.uint64(rank)


@inlined
def _keep_masses(memo: Memo, masses: Floats, alphabet: Alphabet, size: int) -> float:
    """Move each member's mass to its rank in `masses`, ready for the next blend; return the sum."""
    width = memo.width[0]
    for rank in range(width):
        masses[rank] = 0.0
    for k in range(np.uint64(size)):
        member = alphabet.members[k]
        masses[memo.members[k]] = member.mass
        member.mass = 0.0
        member.seen = 0
    total = 0.0
    for rank in range(width):  # in an order that does not depend on who asked first
        total += masses[rank]
    return total


@inlined
def _advance(
    memo: Memo, index: ContextCounts, state: int, length: int, symbol: int
) -> tuple[int, int]:
    """As `advance`, which it calls only once for each state and symbol."""
    move = memo.moves[np.uint64(state) * memo.width[0] + memo.ranks[np.uint32(symbol)]]
    if move.state == _UNKNOWN:
        move.state, move.longest = advance(index, state, index.states[state].length, symbol)
    return move.state, min(length + 1, move.longest)


@inlined
def recall(
    tables: SymbolTables,
    index: ContextCounts,
    alphabet: Alphabet,
    work: Workspace,
    memo: Memo,
    settings: Settings,
    viewpoint: int,
    x: int,
) -> None:
    """Fill in the distributions for x of a viewpoint that is no link."""
    first = tables.starts[x]
    symbols = tables.sequences[viewpoint, first : tables.starts[x + 1]]
    attribute = tables.simple[viewpoint]
    is_one_to_one = tables.one_to_one[viewpoint]
    rows = tables.rows[viewpoint, attribute, first:]
    candidates = work.candidates[attribute]
    p = work.p[attribute, viewpoint]
    orders = work.orders[viewpoint]
    last_slot = np.uint64(len(memo.blends) - 1)
    size = count = work.sizes[attribute]
    state = length = 0
    possible = _ONE
    gathered = NOBODY
    for i in range(np.uint64(len(symbols))):
        if symbols[i] == NOBODY:
            continue
        row = rows[i]
        if gathered != row:
            gathered = row
            possible = _ONE
            if is_one_to_one:
                for k in range(np.uint64(size)):
                    possible |= _rank_member(memo, k, tables.symbols[row + candidates[k]])
            else:
                size = _gather(tables, work, alphabet, viewpoint, row)
                release(alphabet, size)
                for k in range(np.uint64(size)):
                    possible |= _rank_member(memo, k, alphabet.members[k].symbol)

        start, order, was_shortened = starting_point(index, state, length, settings.order)
        orders[i] = order
        point = start << 21 | order << 1 | (was_shortened & settings.update_exclusion)
        context = memo.turn[0] << 41 | point
        scattered = (np.uint64(context) * FIBONACCI_HASH ^ possible) * FIBONACCI_HASH
        slot = scattered >> np.uint64(40) & last_slot
        known = memo.blends[slot]
        masses = memo.masses[slot * memo.width[0] :]
        if (known.context != context) | (known.possible != possible):
            known.context = context
            known.possible = possible
            _gather(tables, work, alphabet, viewpoint, row)
            known.remainder, known.excluded = blend(
                index, start, order, was_shortened, alphabet, size, settings, True
            )
            known.total = _keep_masses(memo, masses, alphabet, size)
            release(alphabet, size)

        floor = known.remainder / (size - known.excluded)
        out = p[i * np.uint64(count) :]
        if is_one_to_one:
            factor = 1 / (known.total + size * floor)
            for k in range(np.uint64(size)):
                out[k] = (masses[memo.members[k]] + floor) * factor
        else:
            for k in range(np.uint64(size)):
                work.masses[k] = masses[memo.members[k]] + floor
            spread(work, attribute, out)
        state, length = _advance(memo, index, state, length, np.int64(symbols[i]))
