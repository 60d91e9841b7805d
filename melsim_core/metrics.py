"""Correlations and retrieval scores, on arrays."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._support.arrays import Floats, Ints
from ._support.runtime import compiled
from .errors import notify

__all__ = ["dynamic_recall", "fitted_line"]


def logged(distances: Floats) -> Floats:
    """Logarithms of distances ``[pair, ...]``. A 0 counts as its column's least positive value."""
    is_positive = distances > 0
    if not is_positive.all():
        notify(
            "A distance of 0 has no logarithm, so it counts as the least one above 0.", shared=True
        )
        least = np.where(is_positive, distances, distances.max() + 1).min(axis=0)
        distances = np.where(is_positive, distances, least)
    return np.log(distances)


def pearson(xs: Floats, y: Floats, weights: Floats | None = None) -> Floats:
    """The correlation ``[sample, column]`` of each column of `xs` with `y`; NaN if constant.

    Each row of `weights` is a sample, with a weight for each row of `xs`.
    """
    if weights is None:
        weights = np.ones((1, len(y)))
    shares = weights / weights.sum(axis=1, keepdims=True)
    columns = np.column_stack([xs, y])
    rounding_error = (1e-12 * np.abs(columns).max(axis=0)) ** 2
    columns = columns - columns.mean(axis=0)
    means = shares @ columns
    squares = shares @ columns**2
    variances = squares - means**2
    variances[variances <= 1e-12 * squares + rounding_error] = np.nan
    covariances = shares @ (columns[:, :-1] * columns[:, -1:]) - means[:, :-1] * means[:, -1:]
    return np.clip(covariances / np.sqrt(variances[:, :-1] * variances[:, -1:]), -1, 1)


def spearman(xs: Floats, y: Floats, weights: Floats) -> Floats:
    """As `pearson`, on ranks. Weights are counts, and each sample is ranked afresh.

    Examples
    --------
    >>> xs = np.array([[1.0], [2.0], [9.0]])
    >>> spearman(xs, np.array([1.0, 3.0, 2.0]), np.ones((1, 3))).round(2).tolist()
    [[0.5]]
    """
    levels = np.array([np.unique(column, return_inverse=True)[1] for column in (*xs.T, y)])
    counts = np.ascontiguousarray(weights, dtype=np.float64)
    return np.clip(_rank_correlations(levels.astype(np.uint32), counts), -1, 1)


@compiled()
def _rank_correlations(levels: Ints, counts: Floats) -> Floats:
    """Correlate each row of `levels` with the last. A level is a place among distinct values."""
    columns = len(levels) - 1
    units = levels.shape[1]
    found = np.empty((len(counts), columns))
    ranks = np.empty(units)
    weighted_y = np.empty(units)
    for sample in range(len(counts)):
        y_spread = _centre_ranks(levels[columns], counts[sample], ranks)
        for unit in range(units):
            weighted_y[unit] = counts[sample, unit] * ranks[levels[columns, unit]]
        for column in range(columns):
            x_spread = _centre_ranks(levels[column], counts[sample], ranks)
            products = 0.0
            for unit in range(units):
                products += ranks[levels[column, unit]] * weighted_y[unit]
            found[sample, column] = products / np.sqrt(x_spread * y_spread)  # NaN if constant
    return found


@compiled()
def _centre_ranks(levels: Ints, counts: Floats, ranks: Floats) -> float:
    """Fill `ranks` with each level's mid-rank less the mean rank. Return the sum of squares."""
    ranks[:] = 0
    total = 0.0
    for unit in range(len(levels)):
        ranks[levels[unit]] += counts[unit]
        total += counts[unit]
    below = -total / 2
    spread = 0.0
    for level in range(len(ranks)):
        tied = ranks[level]
        rank = below + tied / 2
        ranks[level] = rank
        spread += tied * rank * rank
        below += tied
    return spread


def fitted_line(x: ArrayLike, y: ArrayLike) -> Floats:
    """Predict y from x by the least-squares line.

    Parameters
    ----------
    x, y : array of float
        The points. If x does not vary, every prediction is the mean of y.

    Returns
    -------
    array of float
        The height of the line at each x.

    Examples
    --------
    >>> fitted_line([0, 1, 2], [1, 2, 6]).round(1).tolist()
    [0.5, 3.0, 5.5]
    """
    xs = np.asarray(x, float)
    ys = np.asarray(y, float)
    if np.ptp(xs) <= 1e-9:
        return np.full(len(ys), ys.mean())
    return np.polyval(np.polyfit(xs, ys, 1), xs)


def places_of(distances: Floats, relevant: Ints, own: int | None) -> tuple[Floats, Floats]:
    """For each relevant candidate, how many are nearer, and how many tie (itself included).

    `own` is the query's position among the candidates, which is then left out.
    """
    ordered = np.sort(distances if own is None else np.delete(distances, own))
    wanted = distances[relevant]
    before = ordered.searchsorted(wanted)
    tied = ordered.searchsorted(wanted, "right") - before
    return before.astype(float), tied.astype(float)


def average_precision(before: Floats, tied: Floats) -> float:
    """AP, averaged over every order of the tied candidates (McSherry & Najork 2008).

    The arguments are as `places_of` gives them. `before` is infinite if one was not retrieved.
    """
    from scipy.special import digamma

    relevant = len(before)
    is_retrieved = np.isfinite(before)
    before = before[is_retrieved]
    tied = tied[is_retrieved]
    ordered = np.sort(before)
    hits_before = ordered.searchsorted(before)
    other_hits_tied = ordered.searchsorted(before, "right") - hits_before - 1
    hit_rate = other_hits_tied / np.maximum(tied - 1, 1)
    # The sum of 1 / place, over the places that a tie covers.
    first = before + 1
    harmonic = np.where(tied == 1, 1 / first, digamma(first + tied) - digamma(first))
    precision = ((hits_before + 1) * harmonic + hit_rate * (tied - first * harmonic)) / tied
    return min(float(precision.sum() / relevant), 1.0)


def group_scores(before: Floats, tied: Floats, sizes: Ints, at_end: bool = True) -> list[float]:
    """ADR, NRGB, AP and PND, from the places of the relevant candidates in the groups' order."""
    ends = np.cumsum(sizes)
    recall = np.empty(ends[-1])
    for place, allowed in enumerate(np.repeat(ends, sizes), 1):
        chances_by_then = np.clip((place - before[:allowed]) / tied[:allowed], 0, 1)
        recall[place - 1] = chances_by_then.sum() / place
    boundaries = ends - 1 if at_end else ends - sizes
    at_boundaries = recall[boundaries] @ sizes / ends[-1]
    return [recall.mean(), at_boundaries, average_precision(before, tied), recall[-1]]


def dynamic_recall(ranking: Sequence[str], groups: Sequence[Sequence[str]]) -> pd.DataFrame:
    """Show the working behind the average dynamic recall of a ranking.

    Parameters
    ----------
    ranking : sequence of str
        Ids, best first.
    groups : sequence of sequence of str
        Groups of relevant ids, most similar first.

    Returns
    -------
    DataFrame
        A row for each of the first N places, where N ids are relevant. ``groups`` says how many
        groups count by that place, ``hits`` how many of the results so far belong to them, and
        ``recall`` is hits over place.

    Examples
    --------
    >>> dynamic_recall("bcax", ["ab", "c"])["recall"].tolist()
    [1.0, 0.5, 1.0]
    """
    reached = [count for count, group in enumerate(groups, 1) for _ in group]
    hits = [
        len(set(ranking[:place]) & set().union(*groups[:count]))
        for place, count in enumerate(reached, 1)
    ]
    places = pd.RangeIndex(1, len(hits) + 1, name="place")
    return pd.DataFrame({"groups": reached, "hits": hits, "recall": hits / places}, places)
