"""The multiple-viewpoint model: total bits for many melodies, or every distribution for one."""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Bools, Floats, Ints
from melsim_core._support.runtime import in_threads, thread_count

from .blending import Settings, make_settings
from .encoding import MAX_CELLS, Alphabets, EncodedNotes, TooVaried, encode, make_tables
from .kernel import Groups, run
from .recalling import allocate_memo
from .system import System
from .workspace import NOBODY, SymbolTables, Workspace, allocate_counts, allocate_workspace

_COMFORTABLE_CELLS = 2_000_000  # above this, many jobs are quicker in two halves
_STEPS_PER_PIECE = 100_000  # some milliseconds of work


class Prediction(NamedTuple):
    """Everything about one attribute of one melody. Rows are notes; columns are `values`."""

    values: Floats  # pitches, or times in crotchets
    actual: Ints  # the column of each note's own value
    combined: Floats
    by_viewpoint: dict[str, Floats]  # NaN where the viewpoint is undefined
    orders: dict[str, Floats]  # the length of context that each viewpoint started from

    def bits(self, distributions: Floats) -> Floats:
        """What each note costs under `combined`, or under one of `by_viewpoint`."""
        probabilities = distributions[np.arange(len(self.actual)), self.actual]
        return 0.0 - np.log2(probabilities)  # a plain minus would give -0.0


class ViewpointModel(NamedTuple):
    """A PPM* model for each viewpoint of a system.

    A job is ``(x, y, partner)``, three positions in some `EncodedNotes`. Melody x is predicted
    from the corpus and from y. The possible values are those of `alphabets`, x and the partner.
    y and the partner may be `NOBODY`.
    """

    system: System
    settings: Settings
    alphabets: Alphabets
    corpus: EncodedNotes  # known beforehand, except for any melody that is x or y
    learns: bool  # whether it learns from x as it goes

    def short_term(self) -> "ViewpointModel":
        """The model that starts empty for each melody, with the same order bound and alphabets."""
        settings = make_settings(None, "X", update_exclusion=True)
        settings = settings._replace(order=self.settings.order)
        return self._replace(settings=settings, corpus=encode(self.system, []), learns=True)

    def bits(self, notes: EncodedNotes, jobs: Ints, subsets: Bools | None = None) -> Floats:
        """Total bits ``[job, subset]``, under each subset of the viewpoints or under all."""
        known = len(self.corpus.melodies)
        can_halve = len(jobs) > 1
        most_cells = _COMFORTABLE_CELLS if can_halve and not known else MAX_CELLS
        all_notes = self.corpus.joined(notes)
        try:
            tables, _ = make_tables(self.system, all_notes, known, self.alphabets, most_cells)
        except TooVaried:
            if not can_halve:
                raise
            return self._bits_by_halves(notes, jobs, subsets)
        groups, groups_of_subsets = self._groups(subsets)
        jobs = _after_corpus(jobs, known)
        out = np.empty((len(jobs), len(groups.attributes)))

        def run_part(part: slice) -> None:
            self._run(tables, jobs[part], groups, out[part])

        steps_per_note = len(self.system.links) + len(groups.attributes)
        steps = steps_per_note * int(tables.lengths[jobs[:, 0]].sum())
        grain = max(len(jobs) * _STEPS_PER_PIECE // max(steps, 1), 1)
        if known:  # each piece indexes the corpus afresh
            grain = max(grain, len(jobs) // thread_count())
        in_threads(run_part, len(jobs), grain=grain)
        return np.stack([out[:, used].sum(axis=1) for used in groups_of_subsets], axis=1)

    def predict(self, notes: EncodedNotes, job: tuple[int, int, int]) -> dict[str, Prediction]:
        """One job in full, by attribute."""
        known = len(self.corpus.melodies)
        tables, values = make_tables(self.system, self.corpus.joined(notes), known, self.alphabets)
        jobs = _after_corpus(np.array([job]), known)
        groups, _ = self._groups(None)
        # Even a lone viewpoint is mixed, so that the workspace holds the combined distribution.
        groups.lone[:] = NOBODY
        work = self._run(tables, jobs, groups, np.empty((1, len(groups.attributes))))
        x = jobs[0, 0]
        own = slice(tables.starts[x], tables.starts[x + 1])
        defined = tables.sequences[:, own] != NOBODY
        return {
            target: self._read(work, k, values[target], tables.values[k, own], defined)
            for k, target in enumerate(self.system.targets)
        }

    def _run(self, tables: SymbolTables, jobs: Ints, groups: Groups, out: Floats) -> Workspace:
        counts = allocate_counts(tables, for_all=tables.corpus_size > 0)
        lengths = tables.lengths[jobs[:, 0]]
        alphabet, work = allocate_workspace(tables, lengths.max())
        is_frozen = not (self.learns or tables.corpus_size)
        memos = allocate_memo(counts, alphabet, lengths.sum() if is_frozen else 0)
        run(tables, counts, alphabet, work, memos, self.settings, self.learns, jobs, groups, out)
        return work

    def _bits_by_halves(self, notes: EncodedNotes, jobs: Ints, subsets: Bools | None) -> Floats:
        """`bits`, for half of the jobs at a time.

        Unquantised melodies share no IOIs, so their tables grow with the square of the notes.
        """
        sides = np.sort(jobs[:, [0, 2]]).T
        more_varied_side = max(sides, key=lambda side: len(np.unique(side)))
        order = np.argsort(more_varied_side)
        halves = []
        for half in np.array_split(order, 2):
            halves.append(self.bits(*_named_by(jobs[half], notes), subsets))
        return np.vstack(halves)[np.argsort(order)]

    def _read(
        self, work: Workspace, attribute: int, values: Floats, actual: Ints, defined: Bools
    ) -> Prediction:
        """One attribute's distributions, from the workspace of a finished job."""
        count = len(actual)
        size = work.sizes[attribute]

        def by_note(flat: Floats) -> Floats:
            rows = flat[: count * size].reshape(count, size)
            if self.system.targets[attribute] == "onset":  # the first note's IOI, 0, is certain
                rows = np.hstack([np.zeros((count, 1)), rows])
                rows[0] = np.arange(size + 1) == 0
            return rows

        by_viewpoint = {}
        orders = {}
        for viewpoint in np.flatnonzero(self.system.predicts[attribute]):
            name = self.system.labels[viewpoint]
            is_defined = defined[viewpoint]
            p = by_note(work.p[attribute, viewpoint])
            by_viewpoint[name] = np.where(is_defined[:, None], p, np.nan)
            orders[name] = np.where(is_defined, work.orders[viewpoint, :count], np.nan)
        mixed = by_note(work.mixed[attribute])
        mixed /= mixed.sum(axis=1, keepdims=True)
        used = np.sort(work.candidates[attribute, : mixed.shape[1]])
        return Prediction(values[used], used.searchsorted(actual), mixed, by_viewpoint, orders)

    def _groups(self, subsets: Bools | None) -> tuple[Groups, list[list[int]]]:
        """The distinct sets of viewpoints for one attribute, and which of them each subset uses."""
        if subsets is None:
            subsets = np.ones((1, len(self.system.links)), bool)
        numbers: dict[tuple[int, tuple[bool, ...]], int] = {}
        groups_of_subsets: list[list[int]] = [[] for _ in subsets]
        for attribute, predicts in enumerate(self.system.predicts):
            for used, chosen in zip(groups_of_subsets, (subsets & predicts).tolist(), strict=True):
                if any(chosen):
                    used.append(numbers.setdefault((attribute, tuple(chosen)), len(numbers)))
        attributes, members = zip(*numbers, strict=True)
        lone = [chosen.index(True) if sum(chosen) == 1 else NOBODY for chosen in members]
        return Groups(np.array(attributes), np.array(members), np.array(lone)), groups_of_subsets


def _after_corpus(jobs: Ints, corpus_size: int) -> Ints:
    """The jobs, renumbered for notes that have the corpus first."""
    if corpus_size:
        jobs = np.where(jobs == NOBODY, NOBODY, jobs + corpus_size)
    return np.ascontiguousarray(jobs)


def _named_by(jobs: Ints, notes: EncodedNotes) -> tuple[EncodedNotes, Ints]:
    """Just the melodies that the jobs name, and the jobs renumbered."""
    used = np.unique(jobs[jobs != NOBODY])
    return notes.only(used), np.where(jobs == NOBODY, NOBODY, used.searchsorted(jobs))
