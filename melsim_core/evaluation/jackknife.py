"""Intervals and paired tests, from leaving out each unit and each shared melody in turn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.blas import with_one_blas_thread
from melsim_core._support.checks import check_whole_number, generator
from melsim_core._support.runtime import progress
from melsim_core._support.statistics import LEVEL, t_critical, t_test

from .units import Units

_CELLS_AT_ONCE = 2_000_000
_FEWEST_BATCHES = 100
_TIE = 1e-9


class Jackknife(NamedTuple):
    """Scores on all the data, and with each part of it left out.

    The variance is that of the multiway cluster jackknife (MacKinnon, Nielsen & Webb 2024). It
    adds up the effect of leaving out each shared melody, and subtracts the cases that this counts
    more than once. It is never less than if the cases were independent.

    Attributes
    ----------
    scores : ndarray
        ``[sample, measure, metric]``. Sample 0 is the data itself, and the only one if there are
        too few units.
    dependent, independent : ndarray
        The weight of each later sample's squared change in the two estimates of the variance.
    units : Units
    are_correlations : bool
        Correlations are handled as Fisher's z. Other scores are shares, from 0 to 1.
    """

    scores: Floats
    dependent: Floats
    independent: Floats
    units: Units
    are_correlations: bool

    @classmethod
    @with_one_blas_thread
    def of(
        cls,
        score: Callable[[Floats], Floats],
        units: Units,
        *,
        are_correlations: bool = False,
        resamples: int = 1000,
        seed: int = 0,
    ) -> "Jackknife":
        """Apply `score` to weights ``[sample, unit]``, in which 0 leaves a unit out."""
        random = generator(seed)
        parts: list[list[int]] = []
        dependent = []
        independent = []
        if check_whole_number("resamples", resamples) and units.are_enough:
            # Each kind of set to leave out, with its weight in the two estimates of the variance.
            kinds = [(units.shared, 1, 0)]
            kinds += [(cases, 1 - links, 1) for links, cases in units.cases.items()]
            for sets, if_dependent, if_independent in kinds:
                for part in _batches(sets, max(resamples, _FEWEST_BATCHES), random):
                    kept = 1 - units.shares[part].sum()
                    parts.append(part)
                    dependent.append(kept * if_dependent)
                    independent.append(kept * if_independent)
        scores = [score(np.ones((1, len(units))))]
        step = _CELLS_AT_ONCE // len(units) + 1
        for start in progress(range(0, len(parts), step), "Intervals"):
            some = parts[start : start + step]
            weights = np.ones((len(some), len(units)))
            for row, part in zip(weights, some, strict=True):
                row[part] = 0
            scores.append(score(weights))
        return cls(
            np.concatenate(scores),
            np.array(dependent),
            np.array(independent),
            units,
            are_correlations,
        )

    @property
    def has_intervals(self) -> bool:
        return len(self.scores) > 1

    def interval(self, metric: int = 0, *, among: int = 1) -> tuple[Floats, Floats, Floats]:
        """Each measure's score, and the ends of its 95% interval.

        For a measure that was picked as the best `among` several, it has Bonferroni's correction.
        """
        score = self.scores[0, :, metric]
        if not self.has_intervals:
            unknown = np.full(len(score), np.nan)
            return score, unknown, unknown
        values = self._scaled(metric)
        variance = self._variance(values)
        t = t_critical(self.units.degrees, LEVEL / among)
        if self.are_correlations:
            margin = t * np.sqrt(np.maximum(variance, 1 / (len(self.units) - 3)))
            low = np.tanh(values[0] - margin)
            high = np.tanh(values[0] + margin)
        else:
            # A few units can all score alike by luck. So each end allows for an unseen one at its
            # own extreme.
            unseen = 1 / (self.units.count + 1)
            low = score - t * np.sqrt(variance + (score * unseen) ** 2)
            high = score + t * np.sqrt(variance + ((1 - score) * unseen) ** 2)
            low = low.clip(0, 1)
            high = high.clip(0, 1)
        return score, np.minimum(low, score), np.maximum(high, score)

    def difference(
        self, first: Ints, second: Ints, metric: int = 0, *, comparisons: int = 1
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The scores of the measures `first` less those of `second`, a 95% interval, and p.

        The interval and p have Bonferroni's correction for this many `comparisons`. The interval
        leaves out 0 just when p is below .05. There is no p if a few references were taken as
        fixed.
        """
        score = self.scores[0, :, metric]
        gap = score[first] - score[second]
        if not self.has_intervals:
            unknown = np.full(len(gap), np.nan)
            return gap, unknown, unknown, unknown
        values = self._scaled(metric)
        gaps = values[:, first] - values[:, second]
        is_tie = np.abs(gaps[0]) < _TIE
        size = np.where(is_tie, 0, np.abs(gaps[0]))
        error = np.sqrt(self._variance(gaps))
        p = t_test(size, np.maximum(error, _TIE), self.units.degrees)
        # Where units differ by equal amounts, as in forced choices, t overstates the evidence.
        p = np.maximum(p, self._sign_test_bound(gaps))
        p = np.minimum(comparisons * p, 1)

        slope = np.ones(len(gap))  # of the score, against the scale on which it was tested
        if self.are_correlations:
            slope = np.divide(gap, gaps[0], out=1 - score[first] ** 2, where=~is_tie)
        margin = slope * error * t_critical(self.units.degrees, LEVEL / comparisons)
        margin = np.where(p < LEVEL, margin, np.maximum(margin, np.abs(gap)))
        widest = 2 if self.are_correlations else 1
        if self.units.references:
            # A measure may suit a few references by luck, and more variants do not undo that.
            p = np.full_like(p, np.nan)
        return gap, (gap - margin).clip(-widest), (gap + margin).clip(max=widest), p

    def _scaled(self, metric: int) -> Floats:
        """The scores ``[sample, measure]`` on the scale on which they are tested."""
        scores = self.scores[..., metric]
        if not self.are_correlations:
            return scores
        # A measure that tells none of the remaining pairs apart explains nothing.
        scores = np.where(np.isnan(scores[0]), np.nan, np.nan_to_num(scores))
        return np.arctanh(scores.clip(-1 + 1e-6, 1 - 1e-6))

    def _variance(self, values: Floats) -> Floats:
        squares = (values[1:] - values[0]) ** 2
        return np.maximum(self.dependent @ squares, self.independent @ squares)

    def _sign_test_bound(self, gaps: Floats) -> Floats:
        """The chance that all the cases on which two measures differ favour the same one."""
        is_case = self.independent > 0
        own_parts = gaps[0] - self.independent[is_case, None] * gaps[1:][is_case]
        return 2.0 ** (1 - (np.abs(own_parts) > _TIE).sum(axis=0))


def _batches(sets: list[list[int]], most: int, random: np.random.Generator) -> list[list[int]]:
    """The sets of units; or, if there are over `most`, that many random unions of them."""
    if len(sets) <= most:
        return sets
    dealt = np.array_split(random.permutation(len(sets)), most)
    return [list({unit for k in batch for unit in sets[k]}) for batch in dealt]


def interval_columns(name: str, value: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    """A value and the ends of its interval, under the names that tables give them."""
    return {name: value, f"{name}_low": low, f"{name}_high": high}
