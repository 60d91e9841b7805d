"""The counts of PPM*, for contexts of any length, in linear space.

The index is a suffix automaton over some sequences. A state stands for all the contexts that end
in the same places, so they share their counts; its `link` leads to the next shorter context that
ends in more. A sequence in the index counts only once it has been taught, and can be untaught.
So one structure serves a static model, one that learns as it predicts, and a corpus with a
melody left out.
"""

from typing import Any, NamedTuple

import numpy as np

from melsim_core._support.runtime import compiled

ROOT = 0  # the state of the empty context
_STATE_FIELDS = [
    "length",  # of its longest context
    "link",
    "edge",  # the first of its edges; 0 ends a list
    "degree",  # how many distinct taught symbols follow it
    "novel",  # the update-excluded count of its longest context; 0 until it is taught
    "count",  # the full count, once frozen
    "jump",  # a farther state along the links, for climbing in logarithmic time
    "depth",
    "child",  # the tree that the links form ...
    "sibling",
    "enter",  # ... and the span of its subtree in a tour of that tree
    "leave",
    "tally",  # a Fenwick tree over the tour, of where taught prefixes end
]
STATE = np.dtype([(field, np.int32) for field in _STATE_FIELDS], align=True)
EDGE = np.dtype([(field, np.uint32) for field in ("symbol", "target", "next")], align=True)

# Compiled code here allocates nothing, so it can do without reference counts.
inner = compiled(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
inlined = compiled(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


class ContextCounts(NamedTuple):
    """One index, or several that are stacked along a first axis."""

    states: np.ndarray
    edges: np.ndarray
    first: np.ndarray  # the root's edge for each symbol
    sizes: np.ndarray  # the states and the edges in use


def allocate(count: int, length: int, symbols: int) -> ContextCounts:
    """Room for `count` indexes, stacked, each of sequences with this total length."""
    return ContextCounts(
        np.zeros((count, 2 * length + 2), STATE),
        np.zeros((count, 3 * length + 2), EDGE),
        np.zeros((count, symbols), np.uint32),
        np.zeros((count, 2), np.int64),
    )


@inlined
def unstack(stack: ContextCounts, k: int) -> ContextCounts:
    """Index k of a stack."""
    return ContextCounts(stack.states[k], stack.edges[k], stack.first[k], stack.sizes[k])


@inlined
def _state(states: np.ndarray, number: int) -> Any:
    """``states[number]``, without the test for a negative number, which slows a chain of links."""
    return states[np.uint64(number)]


@inlined
def find(index: ContextCounts, state: int, symbol: int) -> int:
    """The edge that leaves `state` with `symbol`, or 0."""
    if state == ROOT:
        return index.first[symbol]
    edge = index.states[state].edge
    while edge and index.edges[edge].symbol != symbol:
        edge = index.edges[edge].next
    return edge


@inlined
def follow(index: ContextCounts, state: int, symbol: int) -> int:
    """The state that `symbol` leads to from `state`, or 0 if there is none."""
    return index.edges[find(index, state, symbol)].target


@inlined
def _add_state(index: ContextCounts, length: int, link: int) -> int:
    new = index.sizes[0]
    index.sizes[0] += 1
    state = index.states[new]
    state.length = length
    state.link = link
    state.edge = state.degree = state.novel = state.child = state.tally = 0
    return new


@inlined
def _add_edge(index: ContextCounts, state: int, symbol: int, target: int) -> None:
    new = index.sizes[1]
    index.sizes[1] += 1
    edge = index.edges[new]
    edge.symbol = symbol
    edge.target = target
    edge.next = index.states[state].edge
    index.states[state].edge = new
    if state == ROOT:
        index.first[symbol] = new


@inner
def clear(index: ContextCounts) -> None:
    """Empty the index, leaving only its root."""
    edge = index.states[ROOT].edge
    while edge:
        index.first[index.edges[edge].symbol] = 0
        edge = index.edges[edge].next
    index.sizes[0] = 0
    index.sizes[1] = 1  # edge 0 stands for none
    _add_state(index, 0, -1)


@inner
def extend(index: ContextCounts, last: int, symbol: int) -> int:
    """Index one more symbol of a sequence whose prefix so far is `last`; return the new prefix."""
    states = index.states
    edges = index.edges
    new = ROOT
    state = last
    if not find(index, last, symbol):
        new = _add_state(index, states[last].length + 1, ROOT)
        while state >= 0 and not find(index, state, symbol):
            _add_edge(index, state, symbol, new)
            state = states[state].link
        if state < 0:
            return new
    known = follow(index, state, symbol)
    if states[known].length > states[state].length + 1:  # its shorter contexts now part from it
        longer = known
        known = _add_state(index, states[state].length + 1, states[known].link)
        states[longer].link = known
        edge = states[longer].edge
        while edge:
            _add_edge(index, known, edges[edge].symbol, edges[edge].target)
            edge = edges[edge].next
        while state >= 0 and follow(index, state, symbol) == longer:
            edges[find(index, state, symbol)].target = known
            state = states[state].link
    if not new:
        return known
    states[new].link = known
    return new


@inner
def finish(index: ContextCounts) -> None:
    """Tour the tree of links, after the last `extend` and before the first `teach`."""
    states = index.states
    for state in range(1, index.sizes[0]):
        parent = states[states[state].link]
        states[state].sibling = parent.child
        parent.child = state
    states[ROOT].jump = states[ROOT].depth = states[ROOT].enter = 0
    state = states[ROOT].child
    step = 0
    while state != ROOT:
        here = states[state]
        parent = states[states[state].link]
        far = states[parent.jump]
        is_even = parent.depth - far.depth == far.depth - states[far.jump].depth
        here.jump = far.jump if is_even else here.link
        here.depth = parent.depth + 1
        here.enter = step
        step += 1
        if here.child:
            state = here.child
            continue
        while state != ROOT:
            states[state].leave = step
            if states[state].sibling:
                state = states[state].sibling
                break
            state = states[state].link


@inner
def teach(index: ContextCounts, history: int, symbol: int, sign: int) -> int:
    """Count (`sign` 1) or uncount (-1) `symbol` after the prefix `history`; return the next."""
    states = index.states
    prefix = follow(index, history, symbol)
    place = states[prefix].enter + 1
    while place < index.sizes[0]:
        _state(states, place).tally += sign
        place += place & -place
    # A state is taught while a prefix ends in it or one of its children is taught.
    turning = 1 if sign > 0 else 0
    state = prefix
    while state != ROOT:
        states[state].novel += sign
        if states[state].novel != turning:
            break
        state = states[state].link
    # The states passed have just appeared or vanished, and with them the edges into them.
    while history >= 0 and states[history].length >= states[state].length:
        states[history].degree += sign
        history = states[history].link
    return prefix


@inlined
def occurrences(index: ContextCounts, state: int) -> int:
    """How often the contexts of `state` have been taught."""
    low = index.states[state].enter
    high = index.states[state].leave
    total = 0
    while low != high:
        if high > low:
            total += _state(index.states, high).tally
            high &= high - 1
        else:
            total -= _state(index.states, low).tally
            low &= low - 1
    return total


@inner
def freeze(index: ContextCounts) -> None:
    """Store every state's `count`, for a model that will be asked much and taught no more."""
    for state in range(1, index.sizes[0]):
        index.states[state].count = occurrences(index, state)


@inlined
def climb(index: ContextCounts, state: int, most_followers: int, least_length: int) -> int:
    """The last state along the links from `state` that is within both limits."""
    states = index.states
    while state != ROOT:
        here = _state(states, state)
        link = _state(states, here.link)
        if link.degree > most_followers or link.length < least_length:
            break
        jump = _state(states, here.jump)
        is_within = jump.degree <= most_followers and jump.length >= least_length
        state = here.jump if is_within else here.link
    return state


@inlined
def advance(index: ContextCounts, state: int, length: int, symbol: int) -> tuple[int, int]:
    """The state and length of the longest indexed context, once `symbol` joins the history."""
    while True:
        target = follow(index, state, symbol)
        if target or state == ROOT:
            return target, length + 1 if target else 0
        state = index.states[state].link
        length = index.states[state].length
