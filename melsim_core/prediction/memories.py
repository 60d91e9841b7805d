"""The long-term and short-term models, run over many melodies a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints

from . import kernel
from .combining import combined
from .encoding import Alphabets, EncodedNotes, make_tables, notes_of
from .options import Options
from .workspace import NOBODY, SymbolTables, allocate_counts, allocate_workspace

_CELLS_IN_BATCH = 1_000_000  # notes, times values, times viewpoints and targets


class Fold(NamedTuple):
    """Melodies that are predicted in turn, and what the long-term model knows before the first."""

    tested: Ints
    known: Bools  # for every melody


class Sources(NamedTuple):
    """One memory's predictions of one target, by each viewpoint that predicts it."""

    labels: list[str]
    p: Floats  # [viewpoint, note, value]
    defined: Bools  # [viewpoint, note]
    orders: np.ndarray  # [viewpoint, note]


class Forecast(NamedTuple):
    """What was expected of one target at each note of a batch."""

    p: Floats  # [note, value]; for the onset, a first note's row means nothing
    details: dict[str, Floats]  # the model's working, by the name of a column
    totals: Floats | float = 1.0  # what each row of `p` summed to before it was normalised


class Batch(NamedTuple):
    """The forecasts for some whole melodies."""

    melodies: Ints
    forecasts: dict[str, Forecast]


def possible_values(alphabets: Alphabets, target: str) -> Floats:
    """What the columns of a forecast stand for. Only a first note has no time since the last."""
    values = alphabets[target]
    return values[values > 0] if target == "onset" else values


def ppm_batches(
    options: Options,
    notes: EncodedNotes,
    alphabets: Alphabets,
    folds: Iterable[Fold],
    with_details: bool = False,
) -> Iterator[Batch]:
    """The model's forecasts for every tested melody. `alphabets` must hold all their targets."""
    for melodies, by_target in predict_by_viewpoint(options, notes, alphabets, folds):
        forecasts = {
            target: combine(by_memory, options.biases, with_details)
            for target, by_memory in by_target.items()
        }
        yield Batch(melodies, forecasts)


def predict_by_viewpoint(
    options: Options, notes: EncodedNotes, alphabets: Alphabets, folds: Iterable[Fold]
) -> Iterator[tuple[Ints, dict[str, dict[str, Sources]]]]:
    """Each batch's melodies, and their `Sources` by target and by memory."""
    system = options.system
    tables, _ = make_tables(system, notes, 0, alphabets)
    lengths = tables.lengths
    cells_per_note = system.predicts.size * (tables.always_possible.shape[1] + 1)
    most_notes = max(min(_CELLS_IN_BATCH // cells_per_note, lengths.sum()), lengths.max())
    alphabet, work = allocate_workspace(tables, most_notes)
    counts = {name: allocate_counts(tables, for_all=name == "ltm") for name in options.memories}

    for melodies, long_term_steps in _batched_steps(folds, lengths, most_notes, options.learns):
        steps = {"ltm": long_term_steps, "stm": _short_term_steps(melodies)}
        tested = notes_of(tables.starts, melodies)
        by_target: dict[str, dict[str, Sources]] = {target: {} for target in system.targets}
        for name, settings in options.memories.items():
            kernel.follow_steps(tables, counts[name], alphabet, work, settings, steps[name])
            for k, target in enumerate(system.targets):
                used = np.flatnonzero(system.predicts[k])
                shape = len(used), len(tested), work.sizes[k]
                by_target[target][name] = Sources(
                    labels=[system.labels[v] for v in used],
                    p=work.p[k, used, : shape[1] * shape[2]].reshape(shape),
                    defined=_defined(tables, k, used, tested),
                    orders=work.orders[used, : len(tested)],
                )
        yield melodies, by_target


def combine(
    by_memory: Mapping[str, Sources], biases: Mapping[str, int], with_details: bool = False
) -> Forecast:
    """Combine the viewpoints within each memory, and then the memories."""
    details: dict[str, Floats] = {}
    each = []
    totals: Floats | float = 1.0
    for memory, sources in by_memory.items():
        if len(sources.p) == 1 and not with_details:
            each.append(np.where(sources.defined.T, sources.p[0], 1 / sources.p.shape[2]))
            continue
        p, weights, totals = combined(sources.p, sources.defined, biases["viewpoints"])
        each.append(p)
        if with_details:
            orders = np.where(sources.defined, sources.orders, np.nan)
            shares = np.where(
                sources.defined, weights / np.maximum(weights.sum(axis=0), 1e-300), np.nan
            )
            for label, order, share in zip(sources.labels, orders, shares, strict=True):
                details[f"order[{memory}, {label}]"] = order
                details[f"weight[{memory}, {label}]"] = share
    if len(each) == 1:
        return Forecast(each[0], details, totals)
    everywhere = np.ones((len(each), len(each[0])), bool)
    p, weights, totals = combined(np.array(each), everywhere, biases["memories"])
    if with_details:
        for memory, share in zip(by_memory, weights / weights.sum(axis=0), strict=True):
            details[f"weight[{memory}]"] = share
    return Forecast(p, details, totals)


def _defined(tables: SymbolTables, target: int, viewpoints: Ints, notes: Ints) -> Bools:
    """Where each viewpoint predicts the target. A first onset is given, and not predicted."""
    defined = tables.sequences[np.ix_(viewpoints, notes)] != NOBODY
    if target == tables.onset:
        defined &= tables.values[target, notes] > 0
    return np.ascontiguousarray(defined)


def _short_term_steps(melodies: Ints) -> Ints:
    steps = np.tile([kernel.INDEX_ALONE, kernel.PREDICT_AND_LEARN], len(melodies))
    return np.column_stack([steps, melodies.repeat(2)])


def _batched_steps(
    folds: Iterable[Fold], lengths: Ints, most_notes: int, learns: bool
) -> Iterator[tuple[Ints, Ints]]:
    """The melodies of each batch, and the long-term model's steps to predict them."""
    predict = kernel.PREDICT_AND_LEARN if learns else kernel.PREDICT
    is_learnt = np.zeros(len(lengths), bool)
    steps = [(kernel.INDEX_ALL, 0)]
    melodies: list[int] = []
    notes = 0
    for fold in folds:
        steps += [(kernel.FORGET, m) for m in np.flatnonzero(is_learnt & ~fold.known).tolist()]
        steps += [(kernel.LEARN, m) for m in np.flatnonzero(fold.known & ~is_learnt).tolist()]
        is_learnt = fold.known.copy()
        is_learnt[fold.tested] = learns
        for melody in fold.tested.tolist():
            if notes + lengths[melody] > most_notes:
                yield np.array(melodies), np.array(steps)
                steps = []
                melodies = []
                notes = 0
            steps.append((predict, melody))
            melodies.append(melody)
            notes += lengths[melody]
    yield np.array(melodies), np.array(steps)
