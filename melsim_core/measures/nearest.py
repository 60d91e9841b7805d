"""The melodies nearest to a query."""

import pandas as pd

from ..collection import Melodies
from ..errors import whole_number
from ..melody import Melody
from .base import MeasureLike
from .matrix import pairwise


def search(
    x: Melody, candidates: Melodies, *, measure: MeasureLike | None = None, k: int = 10
) -> pd.DataFrame:
    """The `k` candidates with the least ``measure(x, candidate)``: columns id and distance.

    Ties keep the candidates' order. The result's ``attrs["measure"]`` names the measure.
    """
    k = whole_number("k", k, 1)
    distances = pairwise([x], candidates, measure=measure)
    nearest = distances.iloc[0].sort_values(kind="stable").head(k)
    table = pd.DataFrame({"id": nearest.index, "distance": nearest.to_numpy()})
    table.attrs = distances.attrs
    return table
