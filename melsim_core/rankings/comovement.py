"""Do similar candidates move up and down together from judge to judge?"""

from typing import NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.blas import with_one_blas_thread
from melsim_core._support.checks import check_whole_number, generator
from melsim_core._support.runtime import progress
from melsim_core.errors import MelsimError, notify
from melsim_core.judgements import Queries, Rankings, queries_in
from melsim_core.judgements.rankings import MAX_PAIRED

from .distances import Distances, closeness, distances_for
from .effects import EffectTest, Evidence, combine, no_evidence, p_value
from .residuals import residuals

_REACH = 0.3  # see `closeness`
_BAND = 5  # the fewest candidates in a band of mean rank


class _QueryTest(NamedTuple):
    evidence: Evidence
    correlations: Floats  # the observed effect, and then the effect in each permutation
    comovement: Floats  # [candidate, candidate], with length 1


class _Untestable(Exception):
    """A query's rankings say nothing about co-movement. The message says why."""


@with_one_blas_thread
def comovement_test(
    rankings: Queries, distances: Distances, seed: int = 0, *, permutations: int = 1999
) -> EffectTest:
    """Test whether similar candidates move up and down together from judge to judge.

    This is a one-sided permutation test. Judges' residuals are correlated between each two
    candidates, and the effect is the partial correlation of that with the pair's closeness. It
    controls for the judges' care and list lengths, for the two mean ranks, and for each candidate
    alone. The p comes from shuffling the melodies among candidates of about the same mean rank.

    A small p says that candidates are not ranked independently. It does not say that one affects
    another: judges who weigh rhythm and pitch differently give the same result. For that
    question, see `context_test`.

    Over many queries the statistics are added. Where queries share pairs of candidates, the sum
    is discounted for the overlap.

    Parameters
    ----------
    rankings : Rankings, list of Rankings or RankingStudy
        The rankings for one query or many. A query needs 3 judges and 4 ranked candidates, or
        else its p is 1. It may have up to 200 candidates.
    distances : DataFrame or list of DataFrame
        The distances between candidates by id, such as `pairwise` gives, or a table for each query.
        Only the order of the values matters.
    seed : int, default 0
        Fixes the random draws.
    permutations : int, default 1999
        The number of shuffles.

    Returns
    -------
    EffectTest
        The ``effect`` and its ``p_value``, overall and ``by_query``.

    Examples
    --------
    >>> judges = ms.rankings.Judges(shared=0.8, length=1)
    >>> rankings, distances = ms.rankings.World(judges, candidates=15).draw()
    >>> comovement_test(rankings, distances, permutations=199).p_value < 0.05
    True
    """
    queries = queries_in(rankings)
    draws = check_whole_number("permutations", permutations, 1)
    jobs = list(zip(queries.items(), distances_for(queries, distances), strict=True))
    found = []
    patterns = []
    total = np.zeros(draws + 1)
    for stream, ((name, ranked), between) in enumerate(progress(jobs, "Permuting")):
        if len(between) > MAX_PAIRED:
            raise MelsimError(
                f"{name!r} has {len(between):,} candidates, and the limit for this test is "
                f"{MAX_PAIRED}. Leave out those that were seldom ranked."
            )
        try:
            test = _test_query(ranked, between, draws, generator(seed, stream))
        except _Untestable as reason:
            message = f"Co-movement cannot be tested for {name!r}, so its p is 1: {reason}."
            notify(message, shared=True)
            test = _QueryTest(no_evidence(ranked), np.zeros(draws + 1), np.zeros(between.shape))
        found.append(test.evidence)
        total += test.correlations * test.evidence.weight
        patterns.append((ranked.candidates, test.comovement * np.sqrt(test.evidence.weight)))
    total /= np.sqrt(sum(evidence.weight for evidence in found) or 1)
    total[0] /= np.sqrt(_variance_inflation(patterns))
    return combine("Do similar candidates move together?", queries, found, total, two_sided=False)


def _variance_inflation(patterns: list[tuple[list[str], Floats]]) -> float:
    """The variance of the sum over queries that share pairs, relative to independent queries."""
    numbers: dict[str, int] = {}
    pair_codes = []
    for ids, _ in patterns:
        own = np.array([numbers.setdefault(id, len(numbers)) for id in ids])
        codes = np.minimum.outer(own, own) << 32 | np.maximum.outer(own, own)
        pair_codes.append(codes.ravel())
    _, pairs = np.unique(np.concatenate(pair_codes), return_inverse=True)
    values = np.concatenate([comovement.ravel() for _, comovement in patterns])
    sums = np.bincount(pairs, values)
    return max(float(sums @ sums / (values @ values or 1)), 1)


def _test_query(
    rankings: Rankings, distances: Floats, draws: int, rng: np.random.Generator
) -> _QueryTest:
    _check_testable(rankings.ranks)
    ranks = rankings.ranks[rankings.lengths > 0]
    used = np.flatnonzero((ranks > 0).any(axis=0))
    errors, information, positions = (found[..., used] for found in residuals(ranks))
    a, b = np.triu_indices(len(used), 1)
    weights = np.sqrt((information.T @ information)[a, b])  # small, if either is seldom ranked
    if weights.max() < 1e-6:
        raise _Untestable("too few judges saw the same candidates")

    # Each pair's co-movement and closeness, less what the controls explain.
    basis = _controls(positions, weights)
    together = (errors.T @ errors)[a, b] / np.maximum(weights, 1e-12)
    together -= basis @ (together @ basis)
    near = closeness(distances[np.ix_(used, used)], _REACH)
    close = near[a, b] * weights
    close -= basis @ (close @ basis)
    if min(together @ together, close @ close) < 1e-9:
        raise _Untestable("the distances, or the judges, vary too little")
    together /= np.linalg.norm(together)

    comovement = np.zeros(distances.shape)
    comovement[used[a], used[b]] = together
    parts = np.zeros(distances.shape)
    parts[used[a], used[b]] = together * close / np.linalg.norm(close) / 2
    correlations = np.full(draws + 1, 2 * parts.sum())
    step = max(100_000 // len(a), 16)
    for start in range(1, draws + 1, step):
        shuffled = _shuffle_within_bands(positions, min(step, draws + 1 - start), rng)
        drawn = near.take(shuffled[:, a] * len(used) + shuffled[:, b]) * weights
        unexplained = np.einsum("ij,ij->i", drawn, drawn) - ((drawn @ basis) ** 2).sum(axis=1)
        lengths = np.sqrt(np.maximum(unexplained, 1e-9))
        correlations[start : start + step] = drawn @ together / lengths
    degrees_of_freedom = len(a) - basis.shape[1]
    evidence = Evidence(correlations[0], degrees_of_freedom, p_value(correlations), parts + parts.T)
    return _QueryTest(evidence, correlations, comovement)


def _check_testable(ranks: Ints) -> None:
    if (ranks > 0).any(axis=1).sum() < 3:
        raise _Untestable("fewer than three judges ranked anything")
    if (ranks > 0).any(axis=0).sum() < 4:
        raise _Untestable("fewer than four candidates were ranked")
    # A rejected candidate comes last, and one that was not shown has no place.
    places = np.select([ranks > 0, ranks == 0], [ranks, np.inf], np.nan)
    for column in places.T[:, :, None]:
        is_ever_above = (column < places).any(axis=0)
        is_ever_below = (column > places).any(axis=0)
        if (is_ever_above & is_ever_below).any():
            return
    raise _Untestable("the judges never disagree")


def _controls(positions: Floats, weights: Floats) -> Floats:
    """An orthonormal basis for the controls: each candidate, and curves in the two mean ranks.

    Fewer candidates get curves of lower degree.
    """
    size = len(positions)
    a, b = np.triu_indices(size, 1)
    degree = min(max(size // 4, 1), 4)
    scaled_ranks = (_ordinal_ranks(positions) + 0.5) / size * 2 - 1
    curves = np.polynomial.legendre.legvander(scaled_ranks, degree)
    i, j = np.array(np.triu_indices(degree)) + 1
    smooth = curves[a][:, i] * curves[b][:, j] + curves[a][:, j] * curves[b][:, i]
    members = np.eye(size)[a] + np.eye(size)[b]
    columns = np.column_stack([smooth, members]) * weights[:, None]
    values, vectors = np.linalg.eigh(columns.T @ columns)
    kept = values > 1e-10 * values[-1]
    return columns @ (vectors[:, kept] / np.sqrt(values[kept]))


def _shuffle_within_bands(positions: Floats, count: int, rng: np.random.Generator) -> Ints:
    """`count` permutations that exchange only candidates in the same band of mean rank."""
    size = len(positions)
    ranks = _ordinal_ranks(positions)
    bands = ranks * max(size // _BAND, 1) // size
    return np.argsort(bands + rng.random((count, size)))[:, ranks]


def _ordinal_ranks(positions: Floats) -> Ints:
    """Ranks from 0, with ties in the order given."""
    return np.argsort(np.argsort(positions, kind="stable"))
