"""Does a third melody change the order of two others? For candidates dealt at random."""

from collections import Counter
from collections.abc import Hashable
from math import comb
from typing import Any, NamedTuple

import numpy as np

from melsim_core._support.arrays import Floats, Ints
from melsim_core._support.blas import with_one_blas_thread
from melsim_core._support.checks import check_whole_number, generator
from melsim_core.errors import MelsimError, notify
from melsim_core.judgements import Queries, Rankings, queries_in

from .distances import Distances, closeness, distances_for
from .effects import EffectTest, Evidence, combine, no_evidence, p_value


class _Scores(NamedTuple):
    by_judge: Floats  # [assumption about short lists, judge]
    parts: Floats  # [candidate moved, third melody]
    weight: float


@with_one_blas_thread
def context_test(
    rankings: Queries, distances: Distances, seed: int = 0, *, permutations: int = 9999
) -> EffectTest:
    """Test whether the order of A and B changes when a C that resembles A is present.

    This is a two-sided test, for candidates that were dealt to judges at random. Each candidate
    in a hand is taken in turn as C. The deal could as well have put any absent candidate in its
    place, so C's closeness to A is compared with its mean over those re-deals. If C has no effect,
    that difference is unrelated to A's place among the rest, however the judges differ in taste.
    Each judge's products of the two are added. The p comes from giving those sums random signs.

    A short list may have stopped at a length or at a level of likeness. The test is made under
    each assumption, and the larger p is given.

    Parameters
    ----------
    rankings : Rankings, list of Rankings or RankingStudy
        The rankings for one query or many. Hands need 3 candidates or more.
    distances : DataFrame or list of DataFrame
        The distances between candidates by id, such as `pairwise` gives, or a table for each query.
        Only the order of the values matters.
    seed : int, default 0
        Fixes the random draws.
    permutations : int, default 9999
        The number of draws of random signs.

    Returns
    -------
    EffectTest
        Its ``effect`` is the change in the chance that A is put above B when C is a twin of A, and
        not a stranger. It is positive if look-alikes help each other.

    Examples
    --------
    >>> world = ms.rankings.DEALT_WORLDS["Dealt"].but(count=100, context=2)
    >>> found = context_test(*world.draw(), permutations=199)
    >>> found.effect > 0 and found.p_value < 0.05
    True
    """
    queries = queries_in(rankings)
    draws = check_whole_number("permutations", permutations, 1)
    if not any(ranked.is_dealt for ranked in queries.values()):
        raise MelsimError(
            "context_test needs candidates dealt at random, but every judge saw the same ones. "
            "Say what each saw (shown= in Rankings, dealt=True in read_rankings), or use "
            "comovement_test."
        )
    unit_numbers: dict[Hashable, int] = {}
    scored = []
    tables = distances_for(queries, distances)
    for (name, ranked), between in zip(queries.items(), tables, strict=True):
        units = _independent_units(name, ranked)
        owners = [unit_numbers.setdefault(unit, len(unit_numbers)) for unit in units]
        near = closeness(between, max(1.5 / len(between), 0.06))  # a neighbour or two each
        scored.append((owners, _scores(ranked.ranks, near, np.array(owners))))

    # [query, assumption about short lists, unit]. The last row totals the queries.
    sums = np.zeros((len(queries) + 1, 2, len(unit_numbers)))
    for row, (owners, scores) in enumerate(scored):
        np.add.at(sums[row].T, owners, scores.by_judge.T)
    sums[-1] = sums.sum(axis=0)
    *statistics, total = _sign_flips(sums, draws, generator(seed))

    found = []
    for (name, ranked), (_, scores), own in zip(queries.items(), scored, statistics, strict=True):
        if scores.weight < 1e-9 or not own.any():
            notify(
                f"Context cannot be tested for {name!r}, so its p is 1: that needs judges who "
                "ranked two or more of different hands of three or more, and unequal distances.",
                shared=True,
            )
            found.append(no_evidence(ranked))
        else:
            parts = scores.parts / scores.weight
            found.append(Evidence(parts.sum(), scores.weight, p_value(np.abs(own)), parts))
    question = "Does a third melody change the order of two others?"
    return combine(question, queries, found, total, two_sided=True)


def _dealt_candidates(shown: Any) -> Any:
    """Whether some judges saw each candidate and others did not. Only those can be re-dealt."""
    return shown.any(axis=0) & ~shown.all(axis=0)


def _independent_units(name: str, rankings: Rankings) -> list[Hashable]:
    """Each judge's unit: the judge, or their hand if hands recur more than chance allows."""
    shown = rankings.ranks >= 0
    hands = [row.tobytes() for row in shown]
    equal_pairs = sum(comb(judges, 2) for judges in Counter(hands).values())
    dealt = shown[:, _dealt_candidates(shown)]
    judges_by_size = Counter(dealt.sum(axis=1).tolist())
    expected_pairs = sum(
        comb(judges, 2) / comb(dealt.shape[1], size) for size, judges in judges_by_size.items()
    )
    if equal_pairs <= 2 * expected_pairs + 6:
        return list(rankings.judges)
    notify(
        f"For {name!r}, the {len(hands):,} judges had only {len(set(hands)):,} different hands, "
        "fewer than dealing at random gives. Judges with the same hand count as one.",
        shared=True,
    )
    return [(name, hand) for hand in hands]


def _scores(ranks: Ints, near: Floats, owners: Ints) -> _Scores:
    """For each judge, the sum over A and C of A's residual times C's excess closeness to it."""
    shown = ranks >= 0
    is_dealt = _dealt_candidates(shown)
    lengths = (ranks > 0).sum(axis=1)
    sizes = shown.sum(axis=1)
    places = np.where(ranks > 0, ranks, lengths[:, None] + 1)
    strengths = _strengths(ranks, owners)
    absent = ~shown & is_dealt
    absent_sums = absent @ near
    absent_counts = absent.sum(axis=1)
    by_judge = np.zeros((2, len(ranks)))
    parts = np.zeros(near.shape)
    weight = 0.0
    for judge in np.flatnonzero((sizes > 2) & (lengths > 0)):
        hand = np.flatnonzero(shown[judge])
        length = lengths[judge]
        size = sizes[judge]
        cells = np.ix_(hand, hand)
        place = places[judge, hand]
        strength = strengths[judge, hand]
        redealt = (absent_sums[judge, hand, None] + near[cells]) / (absent_counts[judge] + 1)
        excess = (near[cells] - redealt) * is_dealt[hand] * (1 - np.eye(size))
        # Without C, a list that stops at a level of likeness is otherwise the same. One that stops
        # at a length is known to one place fewer, whether or not C was on it.
        as_given = _wins_without(place)
        is_rejected = place > length
        one_shorter = np.where(is_rejected, _wins_without(np.minimum(place, length)), as_given)
        known = _ordered_share(length - 1 + np.outer([1, 0], is_rejected), size - 1)[:, None]
        expected = _mean_without(strength[:, None] - strength) * known
        products = (np.array([as_given, one_shorter]) - expected) * excess
        by_judge[:, judge] = products.sum(axis=(1, 2))
        parts[cells] += products.mean(axis=0)
        weight += (excess**2 * known).sum() / 2
    return _Scores(by_judge, parts, weight)


def _ordered_share(length: Ints, size: Ints) -> Floats:
    """The share of a hand's pairs that a list puts in order."""
    return 1 - (size - length) * (size - length - 1) / np.maximum(size * (size - 1), 1)


def _mean_without(margins: Floats) -> Floats:
    """``[A, C]``: A's mean margin over the rest of the hand, leaving out C."""
    return (margins.sum(axis=1)[:, None] - margins) / (len(margins) - 2)


def _wins_without(places: Ints) -> Floats:
    """``[A, C]``: the share of the hand that A beats, less a half, leaving out C."""
    return _mean_without(np.sign(places - places[:, None]) / 2)


def _strengths(ranks: Ints, owners: Ints) -> Floats:
    """``[judge, candidate]``: its mean margin of wins among the other judges, shrunk towards 0."""
    shown = ranks >= 0
    lengths = (ranks > 0).sum(axis=1)[:, None]
    sizes = shown.sum(axis=1)[:, None]
    midranks = np.where(ranks > 0, ranks, (lengths + sizes + 1) / 2)
    margins = np.where(shown, ((sizes + 1) / 2 - midranks) / np.maximum(sizes, 1), 0)
    weights = np.where(shown, _ordered_share(lengths, sizes), 0)

    def sum_over_others(values: Floats) -> Floats:
        by_owner = np.zeros((owners.max() + 1, values.shape[1]))
        np.add.at(by_owner, owners, values)
        return by_owner.sum(axis=0) - by_owner[owners]

    return sum_over_others(margins) / (sum_over_others(weights) + 0.5)


def _sign_flips(sums: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """For each ``[assumption, unit]`` table of sums: its z, and then z with random signs.

    Of the two assumptions, the less significant is taken. If they point opposite ways, z is 0.
    """
    units = sums.shape[2]
    scaled = sums / np.maximum(np.linalg.norm(sums, axis=2, keepdims=True), 1e-9)
    by_unit = scaled.reshape(-1, units).T
    blocks = [by_unit.sum(axis=0)[None]]
    step = max(250_000 // units, 1)
    for start in range(0, draws, step):
        coins = rng.integers(2, size=(min(step, draws - start), units), dtype=bool)
        blocks.append((2.0 * coins - 1) @ by_unit)
    chosen = []
    for both in np.concatenate(blocks).T.reshape(len(sums), 2, -1):
        weaker = max(both, key=lambda z: p_value(np.abs(z)))
        if both[0, 0] * both[1, 0] <= 0:
            weaker[0] = 0
        chosen.append(weaker)
    return np.array(chosen)
