"""Melodies seen through a system of viewpoints, as the integer tables that compiled code takes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.ragged import starts_of
from melsim_core.errors import MelsimError, quote_names
from melsim_core.melody import Melody
from melsim_core.viewpoints import BuiltIn, NoteColumns, Viewpoint
from melsim_core.viewpoints.base import as_codes, evaluate
from melsim_core.viewpoints.links import link_defined

from .system import Factor, System
from .workspace import NO_SYMBOL, NOBODY, SymbolTables

MAX_CELLS = 30_000_000  # notes times distinct IOIs

Alphabets = Mapping[str, Floats]  # for each attribute, its values in rising order


class TooVaried(MelsimError):
    """The tables would be larger than allowed."""


class EncodedNotes(NamedTuple):
    """Melodies, and what a system needs to know of their notes. The last axis is the notes."""

    melodies: list[Melody]
    attributes: dict[str, Floats]
    contexts: dict[str, Floats]  # by the name of a part or a test: [context, note]
    defined: Bools  # [viewpoint, note]

    def joined(self, other: "EncodedNotes") -> "EncodedNotes":
        """These melodies, followed by the others."""
        if not self.melodies:
            return other
        return EncodedNotes(
            self.melodies + other.melodies,
            {name: np.append(own, other.attributes[name]) for name, own in self.attributes.items()},
            {name: np.hstack([own, other.contexts[name]]) for name, own in self.contexts.items()},
            np.hstack([self.defined, other.defined]),
        )

    def only(self, chosen: Iterable[int]) -> "EncodedNotes":
        """The melodies at the chosen positions."""
        chosen = list(chosen)
        notes = notes_of(starts_of(self.melodies), chosen)
        return EncodedNotes(
            [self.melodies[m] for m in chosen],
            {name: values[notes] for name, values in self.attributes.items()},
            {name: values[:, notes] for name, values in self.contexts.items()},
            self.defined[:, notes],
        )


def notes_of(starts: Ints, melodies: Sequence[int] | Ints) -> Ints:
    """The positions of all the notes of the melodies, in that order."""
    lengths = np.diff(starts)[melodies]
    offsets = starts[melodies] - (np.cumsum(lengths) - lengths)
    return np.repeat(offsets, lengths) + np.arange(lengths.sum())


def encode(system: System, melodies: Sequence[Melody] | NoteColumns) -> EncodedNotes:
    """What the system's viewpoints need to know of each note."""
    notes = melodies if isinstance(melodies, NoteColumns) else NoteColumns(melodies)
    if not notes.melodies:
        return EncodedNotes([], {}, {}, np.empty((len(system.links), 0), bool))
    members = {
        member.name: member
        for factors in system.factors
        for factor in factors
        for member in factor.parts + factor.tests
    }
    names = [*system.attributes, *(name for member in members.values() for name in member.inputs)]
    contexts = {
        name: np.array(member.contexts(notes)).reshape(-1, notes.starts[-1])
        for name, member in members.items()
    }
    return EncodedNotes(
        notes.melodies,
        {name: notes[name] for name in names},
        contexts,
        np.array([link_defined(notes, link) for link in system.links]),
    )


def alphabets_of(system: System, melodies: Sequence[Melody] | NoteColumns) -> dict[str, Floats]:
    """The values that each of the system's attributes takes in the melodies."""
    notes = melodies if isinstance(melodies, NoteColumns) else NoteColumns(melodies)
    return {name: np.unique(notes[name]) for name in system.attributes}


def make_tables(
    system: System,
    notes: EncodedNotes,
    corpus_size: int,
    alphabets: Alphabets,
    most_cells: int = MAX_CELLS,
) -> tuple[SymbolTables, Alphabets]:
    """The tables for some notes, and the values of each attribute that they number.

    The first `corpus_size` melodies are known beforehand. The values in `alphabets` are possible
    in every melody.
    """

    def check_size(cells: int) -> None:
        if cells > most_cells:
            names = quote_names(melody.id for melody in notes.melodies[corpus_size:])
            raise TooVaried(
                f"The rhythms of {names} have too many different note values to model. "
                "Round their onsets to a grid."
            )

    starts = starts_of(notes.melodies)
    index = {name: k for k, name in enumerate(system.attributes)}
    values = {name: _distinct(notes.attributes[name], alphabets[name]) for name in index}
    positions = np.array([values[name].searchsorted(notes.attributes[name]) for name in index])
    always_possible = np.zeros((len(index), max(map(len, values.values()))), np.uint8)
    for name, k in index.items():
        always_possible[k, values[name].searchsorted(alphabets[name])] = 1
    check_size(max(map(len, notes.melodies)) * always_possible.shape[1])

    shape = len(system.links), len(index)
    rows = np.zeros((*shape, starts[-1]), np.uint32)
    strides = np.zeros((*shape, len(index)), np.int64)
    sizes = np.zeros(shape, np.int64)
    variants = np.ones(shape, np.int64)
    one_to_one = np.zeros(len(system.links), bool)
    sequences = np.zeros((len(system.links), starts[-1]), np.int32)
    symbols = []
    cells = 0
    for v, factors in enumerate(system.factors):
        for factor in sorted(factors, key=lambda factor: index[factor.attribute]):
            a = index[factor.attribute]
            contexts, examples = _number_contexts(factor, notes)
            widths = [len(values[name]) for name in [*factor.others, factor.attribute]]
            check_size(cells + len(examples) * math.prod(widths))
            table, sizes[v, a], variants[v, a] = _symbol_table(factor, notes, examples, values)
            check_size(math.prod(filter(None, sizes[v].tolist())))
            row = np.zeros(starts[-1], np.int64)
            if not (table == table[0]).all():  # with one row, the model can keep its alphabet
                row += contexts * table.shape[1]
            for k, name in enumerate(factor.others):
                strides[v, a, index[name]] = math.prod(widths[k + 1 :])
                row += positions[index[name]] * strides[v, a, index[name]]
            rows[v, a] = cells + row
            sequences[v] = sequences[v] * sizes[v, a] + table.ravel()[row + positions[a]]
            one_to_one[v] = _is_simple(factors) and _has_no_repeats(table)
            symbols.append(table.ravel())
            cells += table.size
    sequences[~notes.defined] = NOBODY

    has_zero_ioi = "onset" in index and 0 in values.get("ioi", alphabets.get("ioi", [0]))
    tables = SymbolTables(
        starts=starts,
        values=positions.astype(np.uint32),
        sequences=sequences,
        rows=rows,
        symbols=np.concatenate(symbols),
        factor_sizes=sizes,
        variants=variants,
        strides=strides,
        simple=np.array(
            [index[f[0].attribute] if _is_simple(f) else NOBODY for f in system.factors]
        ),
        one_to_one=one_to_one,
        shares_with_zero=np.array([has_zero_ioi and _has_inverse(link) for link in system.links]),
        predicts=system.predicts,
        always_possible=always_possible,
        onset=index.get("onset", NOBODY),
        identities=_identities(notes.melodies if corpus_size else []),
        corpus_size=corpus_size,
    )
    return tables, values


def _is_simple(factors: list[Factor]) -> bool:
    """Whether a viewpoint's symbols vary with one attribute, and every candidate has one."""
    return len(factors) == 1 and not factors[0].others and not factors[0].tests


def _has_no_repeats(table: np.ndarray) -> bool:
    """Whether the symbols within each row all differ."""
    ordered = np.sort(table)
    return bool((ordered[:, 1:] != ordered[:, :-1]).all())


def _has_inverse(link: Sequence[Viewpoint]) -> bool:
    return all(part.has_inverse for part in link if isinstance(part, BuiltIn))


def _number_contexts(factor: Factor, notes: EncodedNotes) -> tuple[Ints, Ints]:
    """A number for each note's context, and for each number a note that has it."""
    varied = {factor.attribute, *factor.others}
    columns = []
    for member in factor.parts + factor.tests:
        columns += [notes.attributes[name] for name in member.inputs if name not in varied]
        columns += list(notes.contexts[member.name])
    if not columns:
        return np.zeros(notes.defined.shape[1], np.int64), np.zeros(1, np.int64)
    numbers, count = _number_rows(columns)
    examples = np.empty(count, np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples


def _symbol_table(
    factor: Factor, notes: EncodedNotes, examples: Ints, values: Alphabets
) -> tuple[np.ndarray, int, int]:
    """A factor's symbols, with a row for each context and a column for each candidate.

    Also returns the number of symbols, and the number of *variants*. Symbols that differ only in
    parts that do not rest on the factor's own attribute are variants, and are numbered in a run.
    """
    varied = [*factor.others, factor.attribute]
    axes: list[np.ndarray] = [examples, *(values[name] for name in varied)]
    shape = tuple(map(len, axes))
    at, *grid = (axis.reshape(-1, *[1] * (len(varied) - k)) for k, axis in enumerate(axes))
    candidates = dict(zip(varied, grid, strict=True))

    def tabulate(member: Viewpoint) -> Floats:
        arguments = [
            candidates[name] if name in candidates else notes.attributes[name][at]
            for name in member.inputs
        ]
        arguments += [context[at] for context in notes.contexts[member.name]]
        return np.full(shape, evaluate(member, arguments)).ravel()

    def number(parts: list[Viewpoint]) -> tuple[Ints, int]:
        if not parts:
            return np.zeros(math.prod(shape), np.int64), 1
        return _number_rows([as_codes(tabulate(part)) for part in parts])

    own, own_count = number([part for part in factor.parts if part.attribute == factor.attribute])
    rest, variants = number([part for part in factor.parts if part.attribute != factor.attribute])
    table = (own * variants + rest).astype(np.uint32)
    for test in factor.tests:
        table[tabulate(test) != 1] = NO_SYMBOL
    return table.reshape(len(examples), -1), own_count * variants, variants


def _identities(melodies: Sequence[Melody]) -> Ints:
    """A number for each melody, equal for those with the same notes."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(m.fingerprint, len(numbers)) for m in melodies], np.int64)


def _distinct(*arrays: np.ndarray) -> np.ndarray:
    """The distinct values of them all, in order."""
    ordered = np.concatenate(arrays)  # np.unique takes several times as long
    ordered.sort()
    before = ordered[:-1]
    is_new = (ordered[1:] != before) & (before == before)  # NaN counts once
    return np.concatenate([ordered[:1], ordered[1:][is_new]])


def _number_rows(columns: Sequence[np.ndarray]) -> tuple[Ints, int]:
    """A number from 0 for each distinct row across the columns, and how many there are."""
    distinct = _distinct(columns[0])
    numbers = distinct.searchsorted(columns[0])
    if len(columns) == 1:
        return numbers, len(distinct)
    rest, count = _number_rows(columns[1:])
    return _number_rows([numbers * count + rest])
