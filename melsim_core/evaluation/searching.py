"""Searching a collection with each query of `Families` or `Groups`, and scoring the results.

Searches depend on each other: two families that lie close spoil each other's scores. So each
unit's *harm*, the score that its melodies cost other queries, is recorded beside its own score.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from melsim_core._support.arrays import Floats, Ints
from melsim_core.collection import Collection, Melodies, as_collection
from melsim_core.errors import MelsimError
from melsim_core.judgements import Families, Groups
from melsim_core.measures import Measure, MeasureLike, as_measure, pairwise
from melsim_core.metrics import average_precision, group_scores, places_of

_CELLS_AT_ONCE = 16_000_000

# With all of it, two families' confusion would be counted twice over. A half keeps false alarms
# near 5% in benchmarks/check_evaluation.py.
_SHARE_OF_HARM = 0.5


def by_query(families: Families, measure: MeasureLike, tunes: Melodies) -> pd.DataFrame:
    """Score the search for each melody's relatives.

    Parameters
    ----------
    families : Families
        Which family each melody belongs to.
    measure : measure or str
        All other melodies are ranked by ``measure(query, melody)``.
    tunes : Collection
        The melodies to search, with a family or without.

    Returns
    -------
    DataFrame
        A row for each melody that has a relative: its ``family``, the average precision ``ap``,
        and whether the ``nearest`` melody is a relative (a fraction, if several tie).

    Examples
    --------
    >>> from melsim_core import Families, datasets
    >>> tunes = datasets.load("examples")
    >>> list(by_query(Families(tunes.meta["family"]), "edit_interval", tunes))
    ['family', 'ap', 'nearest']
    """
    table, _ = _search_families(families, as_measure(measure), as_collection(tunes))
    return table


def observe_families(families: Families, measure: Measure, tunes: Collection) -> Floats:
    """A row for each family, as `scores_with_harm` takes it."""
    table, harm = _search_families(families, measure, tunes)
    sums = table.assign(count=1).groupby("family").sum()
    return np.hstack([sums.to_numpy(), harm])


def _search_families(
    truth: Families, measure: Measure, tunes: Collection
) -> tuple[pd.DataFrame, Floats]:
    """The table of `by_query`, and the harm ``[family, metric]``."""
    families = truth.matched(tunes).families
    queries = families[families.duplicated(keep=False)]
    if queries.empty or queries.value_counts().iloc[0] == len(tunes):
        raise MelsimError(
            f"{truth.source}: scoring needs a family of at least two melodies, and a melody "
            "outside it. Check the column of families."
        )
    positions = pd.Index(tunes.ids).get_indexer(queries.index)
    by_family = queries.groupby(queries)
    members = {family: positions[rows] for family, rows in by_family.indices.items()}
    owners = np.full(len(tunes), -1)
    owners[positions] = by_family.ngroup()

    rows = []
    harm = np.zeros((len(members), len(truth.metrics)))
    matrix = distance_rows(measure, queries.index.tolist(), tunes)
    for own, family, distances in zip(positions.tolist(), queries.tolist(), matrix, strict=True):
        relatives = members[family][members[family] != own]
        before, tied, blame = _search(distances, relatives, own, owners)
        scores = (average_precision(before, tied), (1 / tied[before == 0]).sum())
        rows.append((family, *scores))
        harm[: len(blame)] += blame[:, None] * [1 - score for score in scores]
    return pd.DataFrame(rows, queries.index, ["family", "ap", "nearest"]), harm


def observe_groups(truth: Groups, measure: Measure, tunes: Collection) -> Floats:
    """A row for each query, as `scores_with_harm` takes it."""
    position = {id: k for k, id in enumerate(tunes.ids)}
    queries = truth.groups
    owners = np.full(len(tunes), -1)
    for unit, groups in enumerate(queries.values()):
        owners[[position[id] for group in groups for id in group]] = unit

    rows = []
    harm = np.zeros((len(queries), len(truth.metrics)))
    matrix = distance_rows(measure, list(queries), tunes)
    for (query, groups), distances in zip(queries.items(), matrix, strict=True):
        relevant = np.array([position[id] for group in groups for id in group])
        own = None if position[query] in relevant else position[query]
        sizes = np.array([len(group) for group in groups])
        before, tied, blame = _search(distances, relevant, own, owners)
        scores = np.array(group_scores(before, tied, sizes))
        rows.append([*scores, 1])
        harm[: len(blame)] += blame[:, None] * (1 - scores)
    return np.hstack([rows, harm])


def distance_rows(measure: Measure, queries: Sequence[str], tunes: Collection) -> Iterator[Floats]:
    """Each query's distance given every tune, never holding more than a band of the matrix."""
    fits_in_memory = len(tunes) ** 2 <= _CELLS_AT_ONCE
    most_are_queries = 2 * len(queries) > len(tunes)
    if fits_in_memory and most_are_queries:
        matrix = pairwise(tunes, measure=measure)
        values = matrix.to_numpy()
        for row in matrix.index.get_indexer(pd.Index(queries)):
            yield values[row]
        return
    step = max(_CELLS_AT_ONCE // len(tunes), 1)
    for start in range(0, len(queries), step):
        band = [tunes[query] for query in queries[start : start + step]]
        yield from pairwise(band, tunes, measure=measure).to_numpy()


def _search(
    distances: Floats, relevant: Ints, own: int | None, owners: Ints
) -> tuple[Floats, Floats, Floats]:
    """One query's `places_of`, and each unit's share of the blame for its loss of precision.

    `owners` numbers the unit to which each candidate belongs, or is -1 if there is none. The
    shares stop at the last unit that has one.
    """
    wanted = distances[relevant]
    ordered = np.sort(wanted)
    is_intruder = distances <= ordered[-1]
    is_intruder[relevant] = False
    if own is not None:
        is_intruder[own] = False
    intruders = distances[is_intruder]
    before, tied = places_of(np.concatenate([wanted, intruders]), np.arange(len(wanted)), None)
    # An intruder takes 1 / place from the precision at each relevant candidate that follows it.
    followers = ordered.searchsorted(intruders)
    places = (np.bincount(followers, minlength=len(ordered)) + 1).cumsum()
    costs = (1 / places[::-1]).cumsum()[::-1][followers]
    blame = np.bincount(owners[is_intruder] + 1, costs / costs.sum())
    return before, tied, blame[1:].astype(float)


def scores_with_harm(observed: Floats, weights: Floats) -> Floats:
    """Mean scores, where a unit that is left out also stops spoiling the others' searches.

    A unit's row holds a sum for each metric, the number of its queries, and then its harm to each
    metric. The arguments and the result are as in `weighted_scores`.
    """
    metrics = observed.shape[-1] // 2
    sums, counts, harm = np.split(observed, [metrics, metrics + 1], axis=-1)
    usual = counts * harm.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    spared = _SHARE_OF_HARM * (1 - weights) @ (harm - usual)
    return ((weights @ sums + spared) / (weights @ counts)).transpose(1, 0, 2)
