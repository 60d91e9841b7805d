"""Sorting a collection into families, from each tune's nearest neighbours."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..collection import Collection, Melodies, as_collection
from ..errors import notify
from ..evaluation import Families
from ..interpretation import evenly
from ..measures import Measure, MeasureLike, as_measure, neighbours, pairwise
from ..measures.sequences import amount
from .nearest import long_enough

NEIGHBOURS = 25
_CROWD = 48  # tunes that show what a usual distance is
_COPY = (6, 12)  # an exact copy's strength is kept in this range, however strangers are spread
FEW = 20

Links = dict[str, dict[str, float]]


def chance_strength(tunes: int) -> float:
    """A strength that the nearest of so many strangers seldom reaches: √(2 ln n), rounded up.

    >>> chance_strength(60), chance_strength(2000)
    (3.0, 4.0)
    """
    return math.ceil(4 * math.sqrt(2 * math.log(max(tunes, FEW)))) / 4


class Kinship:
    """How the tunes of a collection are related. Time and memory go into making it, once.

    Each tune is linked to its 25 nearest neighbours. A link's *strength* says how much nearer the
    two tunes are than each usually is to others, so it means much the same under every measure.
    It is the lesser of the two tunes' standard scores, each from the median and median absolute
    deviation of its distances to 48 tunes of the collection, and scaled if need be so that an exact
    copy scores 6 to 12. The two groups with the highest mean strength between them are then
    joined, again and again, an absent link counting as 0. All this assumes that most pairs of
    tunes are unrelated.

    Attributes
    ----------
    links
        For each id, the strength of its link to each other id, strongest first.
    """

    def __init__(self, tunes: Melodies, *, measure: MeasureLike | None = None) -> None:
        self.tunes, self.measure = as_collection(tunes), as_measure(measure)
        usable = long_enough(self.tunes, self.measure)
        if len(usable) < FEW:
            notify(f"Families are rough with under {FEW} tunes: add some unrelated ones.")
        self.links: Links = {id: {} for id in self.tunes.ids}
        for a, b, strength in _strengths(usable[sorted(usable.ids)], self.measure):
            self.links[a][b] = self.links[b][a] = strength
        self._joins = list(_joins(self.links))

    def families(self, least: float | None = None) -> pd.DataFrame:
        """Each tune's ``id``, ``title`` and ``family``, when groups join down to strength `least`.

        By default that is the `chance_strength` of the collection. Family 1 is the largest, and a
        tune without relatives has none. `read_truth` reads the table.
        """
        least = chance_strength(len(self.tunes)) if least is None else amount("least", least)
        members = {id: [id] for id in self.tunes.ids}
        for kept, absorbed, strength in self._joins:
            if strength < least:
                break
            members[kept] += members.pop(absorbed)
        groups = sorted(members.values(), key=lambda ids: (-len(ids), min(ids)))
        rows = [
            (id, self.tunes[id].title, f"Family {number}" if len(ids) > 1 else None)
            for number, ids in enumerate(groups, 1)
            for id in sorted(ids)
        ]
        table = pd.DataFrame(rows, columns=["id", "title", "family"], dtype="str")
        table.attrs["measure"] = self.measure.name
        return table

    def agreement(self, known: Families, least: float | None = None) -> dict[str, int]:
        """Of tunes with a known family, the pairs ``found`` related, ``known`` so, and ``both``."""
        table = self.families(least).set_index("id")
        table = table.assign(known=known.matched(self.tunes).families).dropna(subset="known")
        ways = {"found": ["family"], "known": ["known"], "both": ["family", "known"]}
        sizes = {name: table.groupby(columns).size() for name, columns in ways.items()}
        return {name: int((size * (size - 1)).sum() // 2) for name, size in sizes.items()}

    def around(self, id: str, most: int) -> list[str]:
        """Up to `most` ids: this one, and then always the one most strongly linked to those."""
        found: dict[str, None] = {}
        waiting = [(0.0, self.tunes[id].id)]
        while waiting and len(found) < most:
            if (nearest := heapq.heappop(waiting)[1]) not in found:
                found[nearest] = None
                for other, strength in self.links[nearest].items():
                    heapq.heappush(waiting, (-strength, other))
        return sorted(found)

    def joined_at(self, ids: Sequence[str]) -> pd.DataFrame:
        """For every two of these tunes, the strength at which they first share a family, or 0."""
        members = defaultdict(list, {id: [k] for k, id in enumerate(ids)})
        strengths = np.zeros((len(ids), len(ids)))
        for kept, absorbed, strength in self._joins:
            if moved := members.pop(absorbed, None):
                strengths[np.ix_(members[kept], moved)] = strength
                members[kept] += moved
        return pd.DataFrame(strengths + strengths.T, list(ids), list(ids))

    def places(self, ids: Sequence[str]) -> pd.DataFrame:
        """A map of these tunes, ``x`` and ``y``, on which strong links are short.

        Links pull like springs, and all points push each other, so only nearness means anything.
        """
        strengths = np.array([[self.links[a].get(b, 0.0) for b in ids] for a in ids])
        pull = 1 - 1 / (1 + (strengths / chance_strength(len(self.tunes))) ** 4)
        load = np.sqrt(np.maximum(pull.sum(axis=1), 1))  # so that a large family has room
        pull /= np.outer(load, load)
        turns = np.arange(len(ids))
        points = np.sqrt(turns) * np.exp(2.4j * turns)  # a spiral, as complex numbers
        for step in np.geomspace(2, 0.02, 300):
            apart = points[:, None] - points
            push = 1 / (apart.real**2 + apart.imag**2 + 1e-6)
            force = ((push - 5 * pull) * apart).sum(axis=1) - 0.5 * points
            points = points + step * force / np.maximum(np.abs(force), 1)
        return pd.DataFrame({"x": points.real, "y": points.imag}, pd.Index(ids, name="id"))


def _usual(tunes: Collection, measure: Measure) -> tuple[Floats, Floats]:
    """The centre and spread of each tune's distances, which a few relatives do not disturb."""
    distances = pairwise(tunes, evenly(tunes, _CROWD), measure=measure).to_numpy()
    centre = np.median(distances, axis=1)
    spread = 1.4826 * np.median(np.abs(distances - centre[:, None]), axis=1)
    to_itself = centre - measure.pairs(tunes, tunes)
    spread = np.clip(spread, to_itself / max(_COPY), to_itself / min(_COPY))
    return centre, np.where(to_itself > 1e-9, spread, np.inf)


def _strengths(tunes: Collection, measure: Measure) -> Iterator[tuple[str, str, float]]:
    """The links of any strength above 0, strongest first."""
    near = neighbours(tunes, k=min(NEIGHBOURS, len(tunes) - 1), measure=measure)
    centre, spread = _usual(tunes, measure)
    ids = pd.Index(tunes.ids)
    i, j = ids.get_indexer(near["id"]), ids.get_indexer(near["neighbour"])
    there = back = near["distance"].to_numpy()
    if not measure.symmetric:
        back = measure.pairs([tunes[k] for k in j], [tunes[k] for k in i])
    strength = np.minimum((centre[i] - there) / spread[i], (centre[j] - back) / spread[j])
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 0)]
    return zip(ids[i[order]], ids[j[order]], strength[order].tolist(), strict=True)


def _joins(links: Links) -> Iterator[tuple[str, str, float]]:
    """Average linkage on sparse links: the group kept, the group absorbed, and their strength.

    A group is named by one of its tunes.
    """
    sums, sizes = {id: dict(own) for id, own in links.items()}, dict.fromkeys(links, 1)
    waiting = [(-strength, a, b) for a in sums for b, strength in sums[a].items() if a < b]
    heapq.heapify(waiting)
    while waiting:
        claimed, a, b = heapq.heappop(waiting)
        if a not in sums or b not in sums:
            continue
        strength = sums[a][b] / (sizes[a] * sizes[b])
        if strength < -claimed:  # one of the groups has grown since
            heapq.heappush(waiting, (-strength, a, b))
            continue
        kept, absorbed = (a, b) if sizes[a] >= sizes[b] else (b, a)
        sizes[kept] += sizes.pop(absorbed)
        del sums[kept][absorbed], sums[absorbed][kept]
        for other, total in sums.pop(absorbed).items():
            del sums[other][absorbed]
            total = sums[kept][other] = sums[other][kept] = sums[kept].get(other, 0) + total
            heapq.heappush(waiting, (-total / (sizes[kept] * sizes[other]), kept, other))
        yield kept, absorbed, strength
