"""The compiled ways into the model: `run` for pairs of melodies, and `follow_steps` for a corpus.

Constants are passed as numpy scalars, because numba compiles a function anew for each literal.
"""

import math
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.runtime import compiled

from .alphabets import choose_candidates
from .blending import Alphabet, Settings
from .combining import VIEWPOINT_BIAS, mix, weigh
from .context_counts import (
    ROOT,
    ContextCounts,
    clear,
    extend,
    finish,
    freeze,
    inlined,
    inner,
    teach,
    unstack,
)
from .distributions import predict
from .recalling import Memo, memo_of, recall, start_memo
from .workspace import NOBODY, SymbolTables, Workspace

# What `_walk` does with a melody.
_INDEX = np.int64(0)
_TEACH = np.int64(1)
_UNTEACH = np.int64(-1)


# The steps that `follow_steps` takes, each with one melody.
INDEX_ALL = 0  # start afresh, with every melody indexed and none learnt
INDEX_ALONE = 1  # start afresh, with only this one indexed
LEARN = 2
FORGET = 3
PREDICT = 4
PREDICT_AND_LEARN = 5


class Groups(NamedTuple):
    """The sets of viewpoints whose predictions are combined. Each predicts one attribute."""

    attributes: Ints  # [group], in rising order
    members: Bools  # [group, viewpoint]
    lone: Ints  # [group]: its viewpoint if it has only one, which needs no mixing; or NOBODY


@inlined
def _end_symbol(counts: ContextCounts) -> int:
    return counts.first.shape[1] - 1


@inner
def _walk(
    tables: SymbolTables, counts: ContextCounts, melody: int, action: int, with_end: bool
) -> None:
    """Index, teach or unteach a melody, for every viewpoint."""
    for viewpoint in range(len(tables.sequences)):
        index = unstack(counts, viewpoint)
        state = ROOT
        stop = tables.starts[melody + 1]
        for note in range(tables.starts[melody], stop + 1 if with_end else stop):
            symbol = tables.sequences[viewpoint, note] if note < stop else _end_symbol(counts)
            if symbol == NOBODY:
                continue
            if action == _INDEX:
                state = extend(index, state, symbol)
            else:
                state = teach(index, state, symbol, action)


@inner
def _index(tables: SymbolTables, counts: ContextCounts, first: int, stop: int) -> None:
    """Index the melodies ``first:stop`` and no others. None is taught yet."""
    for viewpoint in range(len(tables.sequences)):
        clear(unstack(counts, viewpoint))
    for melody in range(first, stop):
        _walk(tables, counts, melody, np.int64(_INDEX), np.bool_(True))
    for viewpoint in range(len(tables.sequences)):
        finish(unstack(counts, viewpoint))


@inlined
def _cost(
    tables: SymbolTables, work: Workspace, x: int, attribute: int, chosen: Bools, lone: int
) -> float:
    """The bits for one attribute of x under the chosen viewpoints, or under the `lone` one."""
    first = tables.starts[x]
    notes = tables.starts[x + 1] - first
    size = work.sizes[attribute]
    mixed = work.mixed[attribute]
    if size == 1:  # every note is certain, as the onsets are when all notes are equally long
        for i in range(notes):
            mixed[i] = 1.0
        return 0.0
    if lone == NOBODY:
        mix(work.logs[attribute], work.weights[attribute], chosen, mixed, notes, size)
    bits = 0.0
    product = 1.0  # of probabilities, so that few logarithms are needed
    for i in range(1 if attribute == tables.onset else 0, notes):  # the first onset is given
        actual = i * size + work.position[attribute, tables.values[attribute, first + i]]
        if lone == NOBODY:
            total = 0.0
            for k in range(np.uint64(i * size), np.uint64(i * size + size)):
                total += mixed[k]
            product *= mixed[actual] / total
        elif tables.sequences[lone, first + i] != NOBODY:
            product *= work.p[attribute, lone, actual]
        else:
            product *= 1 / size
        if product < 1e-20:
            bits -= math.log2(product)
            product = 1.0
    return bits - math.log2(product)


@inlined
def _weigh_all(tables: SymbolTables, work: Workspace, x: int, attribute: int) -> None:
    """Give each viewpoint its weight at each note: 0 where it is undefined."""
    notes = tables.starts[x + 1] - tables.starts[x]
    size = work.sizes[attribute]
    for viewpoint in range(len(tables.sequences)):
        if tables.predicts[attribute, viewpoint]:
            weights = work.weights[attribute, viewpoint]
            logs = work.logs[attribute, viewpoint]
            weigh(work.p[attribute, viewpoint], logs, weights, notes, size, VIEWPOINT_BIAS)
            for i in range(notes):
                if tables.sequences[viewpoint, tables.starts[x] + i] == NOBODY:
                    weights[i] = 0.0
            if attribute == tables.onset:  # the first onset is given
                weights[0] = 0.0


@inner
def _walk_copies(tables: SymbolTables, counts: ContextCounts, x: int, y: int, action: int) -> None:
    """Teach or unteach the melodies of the corpus that have the notes of x or y."""
    for melody in range(tables.corpus_size):
        identity = tables.identities[melody]
        if identity == tables.identities[x] or (y != NOBODY and identity == tables.identities[y]):
            _walk(tables, counts, melody, action, np.bool_(True))


@compiled(_nrt=False)
def run(
    tables: SymbolTables,
    counts: ContextCounts,
    alphabet: Alphabet,
    work: Workspace,
    memos: Memo,
    settings: Settings,
    learns: bool,
    jobs: Ints,
    groups: Groups,
    out: Floats,
) -> None:
    """Put in ``out[job, group]`` the bits for the group's attribute, under its viewpoints.

    A job is ``(x, y, partner)``: x is predicted by a model that knows the corpus and y, over
    alphabets that include the partner's values. Jobs with the same y should be consecutive.
    """
    add = np.int64(_TEACH)
    remove = np.int64(_UNTEACH)
    with_end = np.bool_(True)
    zero = np.int64(0)
    viewpoints = len(tables.sequences)
    has_corpus = tables.corpus_size > 0
    is_frozen = not (has_corpus or learns)
    recalls = is_frozen and settings.mixtures
    if has_corpus:
        _index(tables, counts, zero, len(tables.starts) - 1)
        for melody in range(tables.corpus_size):
            _walk(tables, counts, melody, add, with_end)

    indexed = NOBODY
    for job in range(len(jobs)):
        x = jobs[job, 0]
        y = jobs[job, 1]
        teacher = x if y == NOBODY else y
        if has_corpus:
            _walk_copies(tables, counts, x, y, remove)
            if y != NOBODY:
                _walk(tables, counts, y, add, with_end)
        elif indexed != teacher:
            indexed = teacher
            _index(tables, counts, indexed, indexed + 1)
            if y != NOBODY:
                _walk(tables, counts, y, add, with_end)
                for viewpoint in range(viewpoints):
                    freeze(unstack(counts, viewpoint))
                    if recalls and tables.simple[viewpoint] != NOBODY:
                        start_memo(memo_of(memos, viewpoint), unstack(counts, viewpoint))

        choose_candidates(tables, work, x, jobs[job, 2])
        for viewpoint in range(viewpoints):
            index = unstack(counts, viewpoint)
            memo = memo_of(memos, viewpoint)
            if memo.width[0] and y != NOBODY:
                recall(tables, index, alphabet, work, memo, settings, viewpoint, x)
                continue
            predict(tables, index, alphabet, work, settings, viewpoint, x, zero, learns, is_frozen)
        weighed = NOBODY
        for group in range(len(groups.attributes)):
            attribute = groups.attributes[group]
            lone = groups.lone[group]
            if lone == NOBODY and weighed != attribute and work.sizes[attribute] > 1:
                weighed = attribute
                _weigh_all(tables, work, x, attribute)
            out[job, group] = _cost(tables, work, x, attribute, groups.members[group], lone)

        # Leave the counts as the next job expects them.
        if learns:
            _walk(tables, counts, x, remove, np.bool_(False))
        if has_corpus:
            if y != NOBODY:
                _walk(tables, counts, y, remove, with_end)
            _walk_copies(tables, counts, x, y, add)


@compiled(_nrt=False)
def follow_steps(
    tables: SymbolTables,
    counts: ContextCounts,
    alphabet: Alphabet,
    work: Workspace,
    settings: Settings,
    steps: Ints,
) -> None:
    """Take each ``(step, melody)`` in turn. The predictions go in the workspace, end to end.

    The counts are left as they are, so a later call goes on from here.
    """
    with_end = np.bool_(True)
    is_frozen = np.bool_(False)
    slot = np.int64(0)
    for k in range(len(steps)):
        step = steps[k, 0]
        x = steps[k, 1]
        if step == INDEX_ALL:
            _index(tables, counts, np.int64(0), len(tables.starts) - 1)
        elif step == INDEX_ALONE:
            _index(tables, counts, x, x + 1)
        elif step in (LEARN, FORGET):
            _walk(tables, counts, x, np.int64(_TEACH if step == LEARN else _UNTEACH), with_end)
        else:
            learns = step == PREDICT_AND_LEARN
            choose_candidates(tables, work, x, x)
            for viewpoint in range(len(tables.sequences)):
                index = unstack(counts, viewpoint)
                state = predict(
                    tables, index, alphabet, work, settings, viewpoint, x, slot, learns, is_frozen
                )
                if learns:
                    teach(index, state, _end_symbol(counts), np.int64(_TEACH))
            slot += tables.starts[x + 1] - tables.starts[x]
