"""What a distance means: where it stands among others, what moves it, and how it was worked out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .arrays import Floats
from .collection import Collection, Melodies, melodies_in
from .compression import PPM, VIEWPOINTS, Compression
from .compression.viewpoints import ViewpointName, components, label, symbols
from .errors import MelsimError, whole_number
from .measures import MeasureLike, as_measure, pairwise
from .melody import Melody


class Standing(NamedTuple):
    """The distance of x given y, between x given itself and x given each of some other tunes."""

    distance: float
    itself: float
    others: pd.Series

    @property
    def typical(self) -> float:
        """The median of `others`."""
        return float(self.others.median())

    @property
    def beaten(self) -> int:
        """How many of the others are further from x than y is."""
        return int((self.others > self.distance).sum())

    @property
    def fraction(self) -> float | None:
        """0 at `itself` and 1 at `typical`; None if the measure cannot tell those two apart."""
        span = self.typical - self.itself
        return (self.distance - self.itself) / span if span > 1e-9 else None


def evenly(tunes: Collection, most: int) -> Collection:
    """At most `most` of the tunes, evenly spread through the collection."""
    count = min(len(tunes), whole_number("most", most, 1))
    return tunes[np.arange(count) * len(tunes) // max(count, 1)]


def strangers(x: Melody, y: Melody, tunes: Melodies, most: int = 100) -> Collection:
    """Up to `most` tunes that are neither x nor y, nor of a ``family`` that either belongs to."""
    notes = {x.fingerprint, y.fingerprint}
    families = {x.meta.get("family"), y.meta.get("family")} - {None, ""}
    found = (
        tune
        for tune in melodies_in(tunes)
        if tune.fingerprint not in notes and tune.meta.get("family") not in families
    )
    return evenly(Collection(found), most)


def standing(
    x: Melody, y: Melody, others: Melodies, *, measure: MeasureLike | None = None
) -> Standing:
    """Where the distance of x given y stands, beside x given itself and given each of `others`."""
    measure, rest = as_measure(measure), melodies_in(others)
    if not rest:
        raise MelsimError("Give at least one other tune to compare the distance with.")
    distance, itself, *values = measure.pairs([x] * (len(rest) + 2), [y, x, *rest]).tolist()
    return Standing(distance, itself, pd.Series(values, [tune.id for tune in rest]))


def sensitivity(
    x: Melody, changed: Melody, y: Melody, viewpoints: Iterable[ViewpointName] | None = None
) -> pd.DataFrame:
    """How each viewpoint, used alone, takes a change to x.

    ``before`` and ``after`` are the bits per note of `x` and of `changed`, given y. ``sees_change``
    says whether the viewpoint's symbols differ. Where they do not, the cost can still move, because
    the alphabets hold the pitches and note values of both melodies.

    >>> x = Melody([60, 62, 64, 62], [0, 1, 2, 4])
    >>> sensitivity(x, x.transpose(3), x, ["pitch", "interval"])["sees_change"].to_dict()
    {'pitch': True, 'interval': False}
    """
    rows = {}
    for name in VIEWPOINTS if viewpoints is None else viewpoints:
        link = components(name)
        before, after = Compression([name], "D2").pairs([x, changed], [y, y])
        codes, starts = symbols([x, changed], link)
        is_same = np.array_equal(codes[: starts[1]], codes[starts[1] :])
        rows[label(link)] = before, after, not is_same
    table = pd.DataFrame(rows.values(), list(rows), ["before", "after", "sees_change"])
    return table.rename_axis("viewpoint")


def ppm_steps(
    history: Sequence[str], known: Sequence[str], alphabet: Sequence[str]
) -> pd.DataFrame:
    """PPM's prediction after `history`, refined by one more symbol of context in each row.

    The escape method is C, without exclusion. A context that was followed `seen` times, by `kinds`
    different symbols, gives a symbol ``(count + kinds * p) / (seen + kinds)``, where p is its
    probability in the row before. Before the first row, all symbols are equally likely.

    >>> ppm_steps("C", "CDECD", "CDE")["probability", "D"].round(3).to_dict()
    {'(nothing)': 0.375, 'C': 0.792}
    """
    letters = list(alphabet)
    counts = PPM().counts(history, [known]).reindex(columns=letters, fill_value=0)[::-1]
    sequence = [*history, letters[0]]
    rows = [
        PPM(order=order, exclusion=False).predict(sequence, [known], alphabet=letters).iloc[-1]
        for order in range(len(counts))
    ]
    totals = pd.DataFrame({"seen": counts.sum(axis=1), "kinds": (counts > 0).sum(axis=1)})
    parts = {"count": counts, "total": totals, "probability": pd.DataFrame(rows, counts.index)}
    return pd.concat(parts, axis=1)


def linkage_of(distances: pd.DataFrame) -> Floats:
    """scipy's average-linkage tree of a square matrix, using the mean of the two directions."""
    from scipy.cluster.hierarchy import linkage

    values = distances.to_numpy(float)
    between = (values + values.T)[np.triu_indices(len(values), 1)] / 2
    return linkage(between - min(between.min(), 0), "average", optimal_ordering=True)


def clustered(tunes: Melodies, *, measure: MeasureLike | None = None) -> pd.DataFrame:
    """`pairwise` distances, with rows and columns ordered so that near melodies are neighbours."""
    from scipy.cluster.hierarchy import leaves_list

    distances = pairwise(tunes, measure=measure)
    order = leaves_list(linkage_of(distances)) if len(distances) > 2 else slice(None)
    return distances.iloc[order, order]
