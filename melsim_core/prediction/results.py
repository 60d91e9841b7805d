"""What a model expected of every note of some melodies, as tables."""

import functools
from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.checks import check_choice
from melsim_core._support.runtime import progress
from melsim_core.viewpoints import NoteColumns, target_named

from .combining import information
from .encoding import Alphabets, notes_of
from .memories import Batch, Forecast, possible_values
from .records import Record
from .timing import start_times


class Forecaster(Protocol):
    """A model that gives its forecasts for the same melodies, as often as it is asked."""

    def __call__(self, with_details: bool = False) -> Iterable[Batch]: ...


class Run:
    """What a model expected of every note of some melodies.

    Attributes
    ----------
    notes : DataFrame
        A row for each note, as `ms.predict` describes.
    melodies : DataFrame
        A row for each melody, by id: its number of ``notes``, and their mean ``bits`` and
        ``entropy``.
    mean_bits : float
        The mean of the melodies' means, which is IDyOM's score for a run.
    record : Record
        All that is needed to repeat the run.
    targets : list of str
        What was predicted.
    """

    def __init__(
        self,
        columns: NoteColumns,
        targets: list[str],
        alphabets: Alphabets,
        forecaster: Forecaster,
        make_record: Callable[[], Record],
        *,
        idyom_entropy: bool = False,
    ) -> None:
        self.columns = columns  # of every melody that the model met, predicted or not
        self.targets = targets
        self._alphabets = alphabets
        self._forecaster = forecaster
        self._make_record = make_record
        self._idyom_entropy = idyom_entropy
        self._figures = {target: np.zeros((3, columns.starts[-1])) for target in targets}
        batches = []
        for batch in progress(forecaster(), "Predicting"):
            batches.append(batch.melodies)
            notes = notes_of(columns.starts, batch.melodies)
            for target, forecast in batch.forecasts.items():
                self._figures[target][:, notes] = self._information(target, forecast, notes)
        self.tested: Ints = np.sort(np.concatenate(batches))
        self.rows = notes_of(columns.starts, self.tested)  # the tested notes, among `columns`

    @functools.cached_property
    def record(self) -> Record:
        """All that is needed to repeat the run."""
        return self._make_record()

    @functools.cached_property
    def notes(self) -> pd.DataFrame:
        """A row for each note."""
        melodies = [self.columns.melodies[k] for k in self.tested]
        positions = self.columns.positions[self.rows]
        figures = {target: each[:, self.rows] for target, each in self._figures.items()}
        bits, entropy, gain = np.sum(list(figures.values()), axis=0)
        table = {
            "id": pd.Index([melody.id for melody in melodies]).repeat(list(map(len, melodies))),
            "note": positions,
            "pitch": np.concatenate([melody.pitches for melody in melodies]),
            "onset": np.concatenate([melody.onsets for melody in melodies]),
            "duration": np.concatenate([melody.durations for melody in melodies]),
            "seconds": np.concatenate([start_times(melody) for melody in melodies]),
            "bits": bits,
            "entropy": entropy,
            "information_gain": np.where(positions > 0, gain, np.nan),
        }
        for target, each in figures.items():
            table[f"{target}_bits"] = each[0]
            table[f"{target}_entropy"] = each[1]
        return pd.DataFrame(table)

    @property
    def melodies(self) -> pd.DataFrame:
        """A row for each melody."""
        return self.notes.groupby("id", sort=False).agg(
            notes=("note", "size"), bits=("bits", "mean"), entropy=("entropy", "mean")
        )

    @property
    def mean_bits(self) -> float:
        """The mean of the melodies' mean bits."""
        bits = np.sum([each[0, self.rows] for each in self._figures.values()], axis=0)
        lengths = self.columns.lengths[self.tested]
        return float(np.mean(np.add.reduceat(bits, np.cumsum(lengths) - lengths) / lengths))

    def distributions(self, target: str | None = None) -> pd.DataFrame:
        """Give the probability of every possible value at every note.

        Parameters
        ----------
        target : str, optional
            One of the run's targets. By default, the first.

        Returns
        -------
        DataFrame
            A row for each ``(id, note)``, and a column for each MIDI pitch or time in crotchets.
            For the onset it is the time since the previous note, and a first note's row is empty.
        """
        target = self._target(target)
        values = possible_values(self._alphabets, target)
        p = np.empty((len(self.rows), len(values)))
        for batch in self._forecaster():
            p[self._rows_of(batch)] = batch.forecasts[target].p
        if target == "onset":
            p[self.columns.positions[self.rows] == 0] = np.nan
        labels = pd.Index(values.astype(int) if target == "pitch" else values, name=target)
        return pd.DataFrame(p, self._index(), labels)

    def explain(self, target: str | None = None) -> pd.DataFrame:
        """Show the model's working at every note.

        Parameters
        ----------
        target : str, optional
            One of the run's targets. By default, the first.

        Returns
        -------
        DataFrame
            A row for each ``(id, note)``. For each memory, "ltm" or "stm", and each viewpoint,
            ``order[MEMORY, VIEWPOINT]`` is the length of context that prediction started from, and
            ``weight[MEMORY, VIEWPOINT]`` is the viewpoint's share. Both are empty where it has no
            value. ``weight[MEMORY]`` is the memory's own share.

            The log-linear model has instead the columns ``scale``, ``interval``, ``register``,
            ``repetition`` and ``metre``: the bits by which each group of features made the note
            more surprising than was to be expected. They sum to its bits less its entropy.
        """
        target = self._target(target)
        parts = [
            pd.DataFrame(batch.forecasts[target].details, self._rows_of(batch))
            for batch in self._forecaster(with_details=True)
        ]
        return pd.concat(parts).sort_index().set_axis(self._index())

    def __repr__(self) -> str:
        return f"<Run of {len(self.tested):,} melodies: {self.mean_bits:.3f} bits a note>"

    def _target(self, target: str | None) -> str:
        if target is None:
            return self.targets[0]
        return check_choice("target of this run", target_named(target), self.targets)

    def _index(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.notes[["id", "note"]])

    def _rows_of(self, batch: Batch) -> Ints:
        return self.rows.searchsorted(notes_of(self.columns.starts, batch.melodies))

    def _information(self, target: str, forecast: Forecast, notes: Ints) -> Floats:
        """Bits, entropy and information gain for one target."""
        values = possible_values(self._alphabets, target)
        figures = information(forecast.p, values.searchsorted(self.columns[target][notes]))
        if self._idyom_entropy:
            # IDyOM leaves a sum above 0.999 as it is, which lowers the entropy by up to 0.004.
            totals = np.where(forecast.totals > 0.999, forecast.totals, 1)
            figures[1] = totals * (figures[1] - np.log2(totals))
        if target == "onset":  # the first is given, so the second has no forecast to follow
            positions = self.columns.positions[notes]
            figures[:, positions == 0] = 0
            figures[2, positions == 1] = 0
        return figures
