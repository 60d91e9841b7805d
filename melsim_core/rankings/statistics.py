"""The statistics of Marsden's Tables 1 and 2, for many sets of rankings at once."""

from typing import Any

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.runtime import compiled

FIT_STATISTICS = {
    "a": "mean rank",
    "b": "mean variance",
    "c": "rank distribution",
    "d": "times ranked, mean p",
    "e": "mean rank, mean p",
    "f": "rank distribution, mean p",
}
PAIR_STATISTICS = {"a": "ranked together", "b": "gap in rank", "c": "rank with and without"}


def fit_columns(size: int) -> list[slice]:
    """Where each of `FIT_STATISTICS` lies in a row of `fit_values`."""
    overall = [slice(k, k + 1) for k in range(3)]
    by_candidate = [slice(3 + k * size, 3 + (k + 1) * size) for k in range(3)]
    return overall + by_candidate


@compiled()
def fit_values(ranks: Ints, average: Floats) -> Floats:
    """A row for each set: a, b and c, then every candidate's d, every one's e, every one's f.

    `average` is the mean simulated count of each ``[candidate, rank - 1]``. A candidate that was
    not ranked has no mean rank (NaN), and no part in a and b.
    """
    sets, judges, size = ranks.shape
    values = np.empty((sets, 3 + 3 * size))
    for k in range(sets):
        counts = np.zeros((size, size + 2), np.int32)
        for judge in range(judges):
            for c in range(size):
                counts[c, ranks[k, judge, c] + 1] += 1
        means = 0.0
        variances = 0.0
        misfits = 0.0
        present = 0
        for c in range(size):
            times = 0
            total = 0
            squares = 0
            misfit = 0.0
            for rank in range(1, average.shape[1] + 1):
                count = counts[c, rank + 1]
                times += count
                total += count * rank
                squares += count * rank * rank
                misfit += (count - average[c, rank - 1]) ** 2
            values[k, 3 + c] = times
            values[k, 3 + size + c] = total / times
            values[k, 3 + 2 * size + c] = misfit
            misfits += misfit
            if times:
                present += 1
                means += total / times
                variances += (squares * times - total * total) / (times * times)
        values[k, 0] = means / present
        values[k, 1] = variances / present
        values[k, 2] = misfits / size
    return values


def pair_edges(size: int) -> Ints:
    """Where each of `PAIR_STATISTICS` starts in a row of `pair_values`, and where the last ends."""
    return size * (size - 1) // 2 * np.array([0, 1, 2, 4])


def pair_candidates(size: int, statistic: str) -> tuple[Ints, Ints]:
    """The first and second candidate of each pair. Statistic c takes both orders."""
    first, second = np.triu_indices(size, 1)
    if statistic == "c":
        return np.r_[first, second], np.r_[second, first]
    return first, second


@compiled()
def _tally(ranks: Ints, order: Ints, before: Ints, unseen: Ints, own: Ints) -> None:
    """One set's counts and sums of ranks.

    ``before[a, b]``: how often a was ranked above b, and the sums of a's and b's ranks then.
    ``unseen[a, b]``: how often a was ranked with b not shown, and the sum of its ranks then.
    ``own[a]``: how often a was ranked, and the sum of its ranks.
    """
    size = ranks.shape[1]
    for judge in range(len(ranks)):
        length = 0
        hidden = 0
        for c in range(size):
            rank = ranks[judge, c]
            order[max(rank, 0)] = c
            length += rank > 0
            hidden += rank < 0
        for high in range(1, length + 1):
            a = np.uint64(order[high])  # unsigned, which spares a test for negative indices
            own[a, 0] += 1
            own[a, 1] += high
            for low in range(high + 1, length + 1):
                b = np.uint64(order[np.uint64(low)])
                before[a, b, 0] += 1
                before[a, b, 1] += high
                before[a, b, 2] += low
            if hidden:
                for c in range(size):
                    is_hidden = ranks[judge, c] < 0
                    unseen[a, c, 0] += is_hidden
                    unseen[a, c, 1] += high if is_hidden else 0


@compiled(forceinline=True)
def _shift(count: int, total: int, whole_count: int, whole_total: int) -> float:
    """The mean of a part, less the mean of the rest."""
    return float(total * whole_count - whole_total * count) / float(count * (whole_count - count))


@compiled()
def pair_values(ranks: Ints) -> Floats:
    """A row for each set: statistic a for every pair, then b, then c; NaN where undefined.

    a. How many judges ranked both.
    b. Their mean gap between the two, less the gap between the two mean ranks.
    c. The first's mean rank when the second was ranked, less that when it was rejected.

    Each is one division of whole numbers, so equal values stay equal.
    """
    sets, _, size = ranks.shape
    values: Any = np.empty((sets, 4, size * (size - 1) // 2), np.float32)
    order = np.empty(size + 1, np.int64)
    for k in range(sets):
        own = np.zeros((size, 2), np.int64)
        before = np.zeros((size, size, 3), np.int32)
        unseen = np.zeros((size, size, 2), np.int32)
        _tally(ranks[k], order, before, unseen, own)
        pair = np.uint64(0)
        for a in range(np.uint64(size)):
            count_a = own[a, 0]
            sum_a = own[a, 1]
            for b in range(a + np.uint64(1), np.uint64(size)):
                count_b = own[b, 0]
                sum_b = own[b, 1]
                both = before[a, b, 0] + before[b, a, 0]
                times = count_a * count_b
                gaps = before[a, b, 2] - before[a, b, 1] + before[b, a, 2] - before[b, a, 1]
                apart = abs(sum_a * count_b - sum_b * count_a)
                values[k, 0, pair] = both
                values[k, 1, pair] = float(gaps * times - apart * both) / float(both * times)
                with_b = before[a, b, 1] + before[b, a, 2]
                with_a = before[b, a, 1] + before[a, b, 2]
                values[k, 2, pair] = _shift(
                    both, with_b, count_a - unseen[a, b, 0], sum_a - unseen[a, b, 1]
                )
                values[k, 3, pair] = _shift(
                    both, with_a, count_b - unseen[b, a, 0], sum_b - unseen[b, a, 1]
                )
                pair += np.uint64(1)
    return values.reshape(sets, -1)


@compiled()
def count_extremes(values: Floats, limits: Floats, edges: Ints) -> Ints:
    """``[set, statistic]``: the pairs beyond the 5% limits, beyond the 1% limits, and defined.

    The rows of `limits` are the 1st, 5th, 95th and 99th percentiles.
    """
    counts = np.empty((len(values), 3, 3), np.int64)
    for k in range(len(values)):
        for statistic in range(3):
            rare = 0
            rarer = 0
            defined = 0
            for pair in range(np.uint64(edges[statistic]), np.uint64(edges[statistic + 1])):
                value = values[k, pair]
                rare += (value < limits[1, pair]) | (value > limits[2, pair])
                rarer += (value < limits[0, pair]) | (value > limits[3, pair])
                defined += not np.isnan(value)
            counts[k, statistic, 0] = rare
            counts[k, statistic, 1] = rarer
            counts[k, statistic, 2] = defined
    return counts
