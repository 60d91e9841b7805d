"""A distance between summaries of whole melodies, which ignores the order of their phrases."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.ragged import Sequences
from melsim_core.collection import Melodies
from melsim_core.measures.base import Measure
from melsim_core.melody import Melody
from melsim_core.viewpoints import INVARIANCES

# Each feature, and the difference in it that counts as 1. The units are round guesses, not fitted.
UNITS = {
    "length": 1.0,  # log2 of the number of notes
    "range": 4.0,  # semitones from the lowest note to the highest
    "spread": 1.0,  # the standard deviation of pitch
    "start": 4.0,  # the first pitch less the mean
    "end": 4.0,  # the last pitch less the mean
    "interval size": 1.0,  # the mean, in semitones
    "repeats": 0.1,  # these four are shares of the intervals
    "steps": 0.15,
    "wide leaps": 0.1,
    "rises": 0.1,
    "turns": 0.15,  # the share of successive intervals that go opposite ways
    "rhythmic contrast": 0.2,  # the mean difference of successive IOIs over their mean
    "even rhythm": 0.2,  # the share of successive IOIs that are equal
}


def _means(each: Sequences, *values: Floats) -> list[Floats]:
    """Each melody's mean of each of `values`, which are laid out as `each` is."""
    return [np.add.reduceat(v.astype(float), each.starts[:-1]) / each.lengths for v in values]


def _features(melodies: Sequence[Melody]) -> Floats:
    """``[melody, feature]``, in the order of `UNITS`."""
    notes = Sequences.of([melody.pitches for melody in melodies])
    firsts = notes.starts[:-1]
    pitches = notes.values - np.minimum.reduceat(notes.values, firsts)[notes.owners]
    lasts = notes.starts[1:] - 1
    mean, mean_square = _means(notes, pitches, pitches**2)
    position = np.arange(len(pitches)) - firsts[notes.owners]
    intervals = np.diff(pitches, prepend=0)
    iois = np.concatenate([melody.ioi_ticks for melody in melodies])

    # Features of one interval are counted from the second note of each melody.
    second = np.flatnonzero(position >= 1)
    from_second = Sequences(second, np.searchsorted(second, notes.starts))
    size = np.abs(intervals[second])
    is_step = (size > 0) & (size <= 2)
    is_rise = intervals[second] > 0

    # Features of two successive intervals are counted from the third.
    third = np.flatnonzero(position >= 2)
    from_third = Sequences(third, np.searchsorted(third, notes.starts))
    is_turn = intervals[third] * intervals[third - 1] < 0
    ioi = iois[third]
    previous_ioi = iois[third - 1]
    contrast = 2 * abs(ioi - previous_ioi) / (ioi + previous_ioi)

    return np.column_stack(
        [
            np.log2(notes.lengths),
            np.maximum.reduceat(pitches, firsts),
            np.sqrt(mean_square - mean**2),
            pitches[firsts] - mean,
            pitches[lasts] - mean,
            *_means(from_second, size, size == 0, is_step, size > 4, is_rise),
            *_means(from_third, is_turn, contrast, ioi == previous_ioi),
        ]
    )


class FeatureDistance(Measure):
    """The root mean square difference in 13 features, such as range and the share of leaps.

    Each feature has a fixed unit, so that a distance depends on its pair alone. The units are round
    guesses, not fitted. The distance is 0 or more, is symmetric and obeys the triangle inequality.
    It ignores key, tempo and delay, and needs three notes.

    Examples
    --------
    >>> x = Melody([60, 62, 67], [0, 1, 2], id="x")
    >>> FeatureDistance().features(x).loc["x", ["range", "steps"]].tolist()
    [7.0, 0.5]
    >>> FeatureDistance()(x, x.transpose(3))
    0.0
    """

    name = "Feature distance"
    symmetric = True
    invariances = INVARIANCES
    min_notes = 3
    block_size = 1024

    def features(self, melodies: Melodies) -> pd.DataFrame:
        """List each melody's features, before they are divided by their units.

        Parameters
        ----------
        melodies : Melody, Collection or list of Melody
            Melodies of three notes or more.

        Returns
        -------
        pandas.DataFrame
            A row for each melody. ``length`` is log₂ of the number of notes. ``range``, ``spread``
            and ``interval size`` are in semitones, as are ``start`` and ``end`` above the mean
            pitch. ``repeats``, ``steps``, ``wide leaps`` and ``rises`` are shares of the intervals.
            ``turns``, ``rhythmic contrast`` and ``even rhythm`` compare successive intervals.
        """
        found = self.checked(melodies)
        ids = pd.Index([melody.id for melody in found], name="id")
        return pd.DataFrame(_features(found) if found else None, ids, list(UNITS))

    def prepare(self, melodies: Sequence[Melody]) -> Floats:
        return _features(melodies) / list(UNITS.values()) / np.sqrt(len(UNITS))

    def compare(self, xs: Floats, ys: Floats, i: Ints, j: Ints) -> Floats:
        return np.linalg.norm(xs[i] - ys[j], axis=1)

    def block(self, xs: Floats, ys: Floats, shape: tuple[int, int]) -> Floats:
        from scipy.spatial.distance import cdist

        return cdist(xs, ys)
