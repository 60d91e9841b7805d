"""What the compiled model reads, and the arrays that it works in."""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints

from .blending import FOLLOWER, MEMBER, Alphabet
from .context_counts import ContextCounts, allocate

NOBODY = -1  # in place of a melody, a viewpoint, an attribute or a symbol
NO_SYMBOL = 2**32 - 1  # in `SymbolTables.symbols`
REUSE_SLOTS = 1024  # in the hash table of earlier predictions


class SymbolTables(NamedTuple):
    """Melodies as integers. A *value* is a position among all of an attribute's values in use.

    Attributes are numbered with the targets first. A viewpoint has a factor for some of them. If
    note n took value v, its symbol would be ``symbols[rows[viewpoint, attribute, n] + v]``.
    For the onset, value 0 is that of a first note.
    """

    starts: Ints  # of each melody, among the notes
    values: np.ndarray  # [attribute, note]
    sequences: np.ndarray  # [viewpoint, note]: the note's own symbol, or NOBODY
    rows: np.ndarray  # [viewpoint, attribute, note]
    symbols: np.ndarray
    factor_sizes: Ints  # [viewpoint, attribute]: how many symbols the factor has; 0 if it is absent
    variants: Ints  # [viewpoint, attribute]: how many symbols in a run stand for the same values
    strides: Ints  # [viewpoint, attribute, other]: how far a row moves with another's value, or 0
    simple: Ints  # [viewpoint]: its attribute, if it varies with one and has no test; or NOBODY
    one_to_one: Bools  # [viewpoint]: whether it is simple, and gives each value its own symbol
    shares_with_zero: (
        Bools  # [viewpoint]: whether an impossible IOI of 0 takes a share, as in IDyOM
    )
    predicts: Bools  # [target, viewpoint]
    always_possible: np.ndarray  # [attribute, value]: whether it is in every alphabet
    onset: int  # which attribute is the onset, or NOBODY
    identities: Ints  # [melody]: equal for melodies with the same notes
    corpus_size: int  # how many melodies, from the first, the model knows beforehand

    @property
    def lengths(self) -> Ints:
        """How many notes each melody has."""
        return self.starts[1:] - self.starts[:-1]


class Workspace(NamedTuple):
    """One thread's arrays. After a run they hold the details of the last job."""

    sizes: Ints  # [attribute]: of the job's alphabet, IOI 0 aside
    candidates: np.ndarray  # [attribute, k]: the alphabet's values; the IOIs are followed by 0
    position: np.ndarray  # [attribute, value]: the inverse of `candidates`
    which: np.ndarray  # [attribute, k]: the class of a candidate; those of a class share a symbol
    shares: Floats  # [attribute, class]: how many candidates are in it
    class_counts: Ints  # [attribute]
    distinct: np.ndarray  # [attribute, k]: the symbols of a link's factor
    distinct_counts: Ints  # [attribute]
    classes: Ints  # [attribute, k]: the class that each of those predicts, or NOBODY
    masses: Floats  # [class]
    joint: Floats  # [a link's symbol]
    points: Ints  # [note]: where prediction started, in the counts
    last_from_point: Ints  # [hash of a point]: the last note predicted from it
    p: Floats  # [target, viewpoint, note * size + k]
    logs: Floats  # of `p`
    weights: Floats  # [target, viewpoint, note]
    orders: np.ndarray  # [viewpoint, note]: the order at which prediction started
    mixed: Floats  # [target, note * size + k], not normalised


def allocate_counts(tables: SymbolTables, *, for_all: bool) -> ContextCounts:
    """Room to index all the melodies, or any one, for every viewpoint."""
    lengths = tables.lengths + 1  # each is followed by an end symbol
    indexed = lengths.sum() if for_all else lengths.max()
    return allocate(len(tables.sequences), indexed, _most_symbols(tables))


def allocate_workspace(tables: SymbolTables, notes: int) -> tuple[Alphabet, Workspace]:
    """Room to predict so many notes at a time."""
    viewpoints, attributes = tables.factor_sizes.shape
    targets = len(tables.predicts)
    size = tables.always_possible.shape[1] + 1
    # A factor that varies with one attribute has at most a symbol for each candidate.
    most_in_factor = np.where(tables.strides.any(axis=2), tables.factor_sizes, size)
    in_factor = np.maximum(np.minimum(tables.factor_sizes, most_in_factor), 1)
    members = in_factor.prod(axis=1).max() + 1
    most_distinct = in_factor.max()
    alphabet = Alphabet(
        members=np.zeros(members, MEMBER),
        place=np.zeros(_most_symbols(tables), np.uint32),
        followers=np.zeros(members, FOLLOWER),
    )
    work = Workspace(
        sizes=np.zeros(attributes, np.int64),
        candidates=np.zeros((attributes, size), np.uint32),
        position=np.zeros((attributes, size), np.uint32),
        which=np.zeros((attributes, size), np.uint32),
        shares=np.zeros((attributes, size)),
        class_counts=np.zeros(attributes, np.int64),
        distinct=np.zeros((attributes, most_distinct), np.uint32),
        distinct_counts=np.zeros(attributes, np.int64),
        classes=np.zeros((attributes, most_distinct), np.int64),
        masses=np.zeros(members),
        joint=np.zeros(members),
        points=np.zeros(notes, np.int64),
        last_from_point=np.zeros(REUSE_SLOTS, np.int64),
        p=np.zeros((targets, viewpoints, notes * size)),
        logs=np.empty((targets, viewpoints, notes * size)),
        weights=np.zeros((targets, viewpoints, notes)),
        orders=np.zeros((viewpoints, notes), np.int32),
        mixed=np.empty((targets, notes * size)),
    )
    return alphabet, work


def _most_symbols(tables: SymbolTables) -> int:
    """The most symbols that any viewpoint has, with the end symbol."""
    return np.maximum(tables.factor_sizes, 1).prod(axis=1).max() + 1
