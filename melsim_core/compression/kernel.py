"""The one compiled path: the bits that each melody of a list of jobs costs, given another."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..runtime import compiled
from .blending import FOLLOWER, MEMBER, Alphabet, Settings, blend
from .combining import VIEWPOINT_BIAS, mix, weigh
from .index import (
    ROOT,
    Index,
    advance,
    allocate,
    clear,
    extend,
    finish,
    freeze,
    inlined,
    inner,
    teach,
    unstack,
)

PITCH, ONSET = 0, 1
NOBODY = -1


class Tables(NamedTuple):
    """Melodies as integers. A *value* is a position among all the pitches, or IOIs, in use.

    A viewpoint has a part for each attribute. Were note n to take value v, the part's symbol
    would be ``symbols[rows[viewpoint, attribute, n] + v]``. IOI 0 is that of a first note.
    """

    starts: Ints  # of each melody, among the notes
    values: np.ndarray  # [attribute, note]
    rows: np.ndarray
    symbols: np.ndarray
    parts: Ints  # [viewpoint, attribute]: how many symbols the part has; 0 if it is absent
    skipped: Ints  # [viewpoint]: the notes at the start that have no symbol
    pool: np.ndarray  # [attribute, value]: whether it is in every alphabet
    twins: Ints  # [melody]: equal for melodies with the same notes
    corpus: int  # how many melodies, from the first, the model knows beforehand


class Work(NamedTuple):
    """One thread's room. After a run it holds the details of the last job."""

    sizes: Ints  # [attribute]: of the job's alphabet, IOI 0 aside
    candidates: np.ndarray  # [attribute, k]: its values; the IOIs are followed by 0
    position: np.ndarray  # [attribute, value]: the inverse
    which: np.ndarray  # [attribute, k]: the position of a candidate's symbol in its part
    shares: Floats  # [attribute, symbol]: how many candidates have that symbol
    distinct: np.ndarray  # [attribute, symbol]: a link's symbols for each part
    p: Floats  # [attribute, viewpoint, note * size + k]
    logs: Floats
    weights: Floats  # [attribute, viewpoint, note]
    orders: np.ndarray  # [viewpoint, note]: where prediction started
    mixed: Floats  # [attribute, note * size + k], not normalised


def make_room(tables: Tables, jobs: Ints) -> tuple[Index, Alphabet, Work]:
    """What one thread needs for `run`."""
    lengths = np.diff(tables.starts)
    viewpoints, notes, size = len(tables.parts), lengths[jobs[:, 0]].max(), tables.pool.shape[1] + 1
    indexed = lengths.sum() + len(lengths) if tables.corpus else lengths.max() + 1
    symbols = np.maximum(tables.parts, 1).prod(axis=1).max() + 1
    members = np.clip(tables.parts, 1, size).prod(axis=1).max() + 1
    alphabet = Alphabet(
        np.zeros(members, MEMBER), np.zeros(symbols, np.int32), np.zeros(members, FOLLOWER)
    )
    candidates, position, which, distinct = np.zeros((4, 2, size), np.uint32)
    p, logs = np.empty((2, 2, viewpoints, notes * size))
    work = Work(
        *(np.zeros(2, np.int64), candidates, position, which, np.zeros((2, size)), distinct),
        *(p, logs, np.zeros((2, viewpoints, notes)), np.zeros((viewpoints, notes), np.int32)),
        np.empty((2, notes * size)),
    )
    return allocate(viewpoints, indexed, symbols), alphabet, work


@inlined
def _symbol(tables: Tables, viewpoint: int, note: int) -> int:
    symbol = 0
    for attribute in range(2):
        count = tables.parts[viewpoint, attribute]
        if count:
            row = tables.rows[viewpoint, attribute, note]
            symbol = symbol * count + tables.symbols[row + tables.values[attribute, note]]
    return symbol


@inner
def _walk(tables: Tables, indexes: Index, melody: int, sign: int, with_end: bool) -> None:
    """Index (`sign` 0), teach (1) or unteach (-1) a melody, for every viewpoint."""
    end = indexes.first.shape[1] - 1
    for viewpoint in range(len(tables.parts)):
        index, state, stop = unstack(indexes, viewpoint), ROOT, tables.starts[melody + 1]
        first = min(tables.starts[melody] + tables.skipped[viewpoint], stop)
        for note in range(first, stop + with_end):
            symbol = _symbol(tables, viewpoint, note) if note < stop else end
            state = teach(index, state, symbol, sign) if sign else extend(index, state, symbol)


@inner
def _build(tables: Tables, indexes: Index, first: int, stop: int) -> None:
    for viewpoint in range(len(tables.parts)):
        clear(unstack(indexes, viewpoint))
    for melody in range(first, stop):
        _walk(tables, indexes, melody, np.int64(0), np.bool_(True))
    for viewpoint in range(len(tables.parts)):
        finish(unstack(indexes, viewpoint))


@inner
def _choose_alphabets(tables: Tables, work: Work, x: int, partner: int) -> None:
    for attribute in range(2):
        position, size = work.position[attribute], 0
        for value in range(tables.pool.shape[1]):
            position[value] = tables.pool[attribute, value]
        for melody in (x, x if partner == NOBODY else partner):
            for note in range(tables.starts[melody], tables.starts[melody + 1]):
                position[tables.values[attribute, note]] = 1
        for value in range(attribute == ONSET, tables.pool.shape[1]):
            is_used = position[value]
            work.candidates[attribute, size], position[value] = value, size
            size += is_used
        work.candidates[attribute, size], work.sizes[attribute] = 0, size


@inlined
def _gather(
    tables: Tables, work: Work, alphabet: Alphabet, viewpoint: int, attribute: int, note: int
) -> int:
    """Make the alphabet the symbols that the candidates would give `note`; return its size."""
    row, size = tables.rows[viewpoint, attribute, note], 0
    for k in range(work.sizes[attribute]):
        symbol = tables.symbols[row + work.candidates[attribute, k]]
        if not alphabet.place[symbol]:
            member = alphabet.members[size]
            member.symbol, member.mass, member.seen = symbol, 0.0, 0
            work.shares[attribute, size] = 0.0
            size += 1
            alphabet.place[symbol] = size
        work.which[attribute, k] = alphabet.place[symbol] - 1
        work.shares[attribute, work.which[attribute, k]] += 1.0
    place = alphabet.place[tables.symbols[row]]
    if attribute == ONSET and place:  # an IOI of 0 takes its share, which is then lost
        work.shares[ONSET, place - 1] += 1.0
    return size


@inlined
def _release(alphabet: Alphabet, size: int) -> None:
    for k in range(size):
        alphabet.place[alphabet.members[k].symbol] = 0


@inner
def _gather_link(
    tables: Tables, work: Work, alphabet: Alphabet, viewpoint: int, note: int, is_first: bool
) -> tuple[int, int]:
    """Make the alphabet every pairing of a pitch symbol with an onset symbol; count each kind."""
    pitches = onsets = 0
    for attribute in range(2):
        pitches, onsets = onsets, _gather(tables, work, alphabet, viewpoint, attribute, note)
        for k in range(onsets):
            work.distinct[attribute, k] = alphabet.members[k].symbol
        _release(alphabet, onsets)
    if is_first:
        onsets, work.distinct[ONSET, 0] = 1, tables.symbols[tables.rows[viewpoint, ONSET, note]]
    for k in range(pitches * onsets):
        member, high = alphabet.members[k], work.distinct[PITCH, k // onsets]
        member.symbol = high * tables.parts[viewpoint, ONSET] + work.distinct[ONSET, k % onsets]
        member.mass, member.seen, alphabet.place[member.symbol] = 0.0, 0, k + 1
    return pitches, onsets


@inlined
def _spread(work: Work, viewpoint: int, attribute: int, i: int) -> None:
    """Write note i's distribution, when `shares` holds each symbol's mass for one candidate."""
    size, total = work.sizes[attribute], 0.0
    for k in range(size):
        total += work.shares[attribute, work.which[attribute, k]]
    scale, row = 1 / total, work.p[attribute, viewpoint, i * size :]
    for k in range(size):
        row[k] = work.shares[attribute, work.which[attribute, k]] * scale


@inner
def _predict(
    tables: Tables,
    index: Index,
    alphabet: Alphabet,
    work: Work,
    model: Settings,
    viewpoint: int,
    x: int,
    learns: bool,
    frozen: bool,
) -> None:
    """Fill in one viewpoint's distributions for every note of x at which it is defined."""
    members, shares, first = alphabet.members, work.shares, tables.starts[x]
    attribute = PITCH if tables.parts[viewpoint, PITCH] else ONSET
    is_link = attribute == PITCH and tables.parts[viewpoint, ONSET] > 0
    state = length = pitches = onsets = 0
    for note in range(first + tables.skipped[viewpoint], tables.starts[x + 1]):
        i = note - first
        if is_link:
            pitches, onsets = _gather_link(tables, work, alphabet, viewpoint, note, i == 0)
            size = pitches * onsets
        else:
            size = _gather(tables, work, alphabet, viewpoint, attribute, note)
        floor, order = blend(index, state, length, alphabet, size, model, frozen)
        work.orders[viewpoint, i] = order
        if is_link:
            for part, count, step in ((PITCH, pitches, onsets), (ONSET, onsets, 1)):
                for k in range(count):
                    mass = 0.0
                    for other in range(size // count):
                        mass += members[k * step + other * (onsets + 1 - step)].mass + floor
                    shares[part, k] = mass / shares[part, k]
                _spread(work, viewpoint, part, i)
        else:
            for k in range(size):
                shares[attribute, k] = (members[k].mass + floor) / shares[attribute, k]
            _spread(work, viewpoint, attribute, i)
        _release(alphabet, size)
        symbol = _symbol(tables, viewpoint, note)
        if learns:
            teach(index, state, symbol, np.int64(1))
        state, length = advance(index, state, length, symbol)


@inner
def _cost(tables: Tables, work: Work, x: int, attribute: int, chosen: Bools, lone: int) -> float:
    """The bits for one attribute of x under the chosen viewpoints, or under the `lone` one."""
    first, size = tables.starts[x], work.sizes[attribute]
    notes, mixed = tables.starts[x + 1] - first, work.mixed[attribute]
    if lone == NOBODY:
        mix(work.logs[attribute], work.weights[attribute], chosen, mixed, notes, size)
    bits, product = 0.0, 1.0
    for i in range(attribute == ONSET, notes):  # the first onset is given
        true = i * size + work.position[attribute, tables.values[attribute, first + i]]
        if lone == NOBODY:
            total = 0.0
            for k in range(np.uint64(i * size), np.uint64(i * size + size)):
                total += mixed[k]
            product *= mixed[true] / total
        else:
            product *= work.p[attribute, lone, true] if i >= tables.skipped[lone] else 1 / size
        if product < 1e-20:
            bits, product = bits - math.log2(product), 1.0
    return bits - math.log2(product) if size > 1 else 0.0


@inner
def _weigh_all(tables: Tables, work: Work, x: int, attribute: int) -> None:
    notes, size = tables.starts[x + 1] - tables.starts[x], work.sizes[attribute]
    for viewpoint in range(len(tables.parts)):
        if tables.parts[viewpoint, attribute]:
            first = min(max(tables.skipped[viewpoint], attribute == ONSET), notes)
            p, logs = work.p[attribute, viewpoint], work.logs[attribute, viewpoint]
            weights, at = work.weights[attribute, viewpoint], first * size
            weigh(p[at:], logs[at:], weights[first:], notes - first, size, VIEWPOINT_BIAS)
            for i in range(first):
                weights[i] = 0.0


@inner
def _recall(tables: Tables, indexes: Index, x: int, y: int, sign: int) -> None:
    """Teach (1) or unteach (-1) the melodies of the corpus that are x or y."""
    for melody in range(tables.corpus):
        twin = tables.twins[melody]
        if twin == tables.twins[x] or (y != NOBODY and twin == tables.twins[y]):
            _walk(tables, indexes, melody, sign, np.bool_(True))


@compiled(_nrt=False)
def run(
    tables: Tables,
    indexes: Index,
    alphabet: Alphabet,
    work: Work,
    model: Settings,
    learns: bool,
    jobs: Ints,
    targets: Ints,
    chosen: Bools,
    lone: Ints,
    out: Floats,
) -> None:
    """Put in ``out[job, g]`` the bits for attribute ``targets[g]`` under viewpoints ``chosen[g]``.

    A job is ``(x, y, partner)``: x is predicted by a model that knows the corpus and y, over
    alphabets that include the partner's values. Jobs with the same y should be consecutive.
    """
    add, remove, ended = np.int64(1), np.int64(-1), np.bool_(True)
    frozen, indexed = not (tables.corpus or learns), NOBODY
    if tables.corpus:
        _build(tables, indexes, np.int64(0), len(tables.starts) - 1)
        for melody in range(tables.corpus):
            _walk(tables, indexes, melody, add, ended)
    for job in range(len(jobs)):
        x, y = jobs[job, 0], jobs[job, 1]
        if not tables.corpus and indexed != (x if y == NOBODY else y):
            indexed = x if y == NOBODY else y
            _build(tables, indexes, indexed, indexed + 1)
            if y != NOBODY:
                _walk(tables, indexes, y, add, ended)
                for viewpoint in range(len(tables.parts)):
                    freeze(unstack(indexes, viewpoint))
        if tables.corpus:
            _recall(tables, indexes, x, y, remove)
            if y != NOBODY:
                _walk(tables, indexes, y, add, ended)
        _choose_alphabets(tables, work, x, jobs[job, 2])
        for viewpoint in range(len(tables.parts)):
            index = unstack(indexes, viewpoint)
            _predict(tables, index, alphabet, work, model, viewpoint, x, learns, frozen)
        weighed = NOBODY
        for g in range(len(targets)):
            if lone[g] == NOBODY and weighed != targets[g]:
                weighed = targets[g]
                _weigh_all(tables, work, x, weighed)
            out[job, g] = _cost(tables, work, x, targets[g], chosen[g], lone[g])
        if learns:
            _walk(tables, indexes, x, remove, not ended)
        if tables.corpus:
            if y != NOBODY:
                _walk(tables, indexes, y, remove, ended)
            _recall(tables, indexes, x, y, add)
