"""The 2017 paper's two tests of a rater: validity and reliability (its section 3.1)."""

import numpy as np
import pandas as pd

from ..collection import Collection, Melodies, as_collection
from ..errors import one_of
from ..melody import Melody
from .ratings import PAIR, Ratings
from .sources import TruthLike, read_ratings

RULES = {
    "retest": "at least 85% of identical pairs within a point of the top of the scale, and "
    "Kendall's τ of at least .5 on repeated pairs",
    "session": "every identical pair within a point of the top of the scale, and every repeated "
    "pair within a point of its first rating",
}
_RETEST_PAIRS = 6  # as many as Experiment 1 repeated


def screen(
    ratings: TruthLike, tunes: Melodies, *, rule: str | None = None, top: float | None = None
) -> pd.DataFrame:
    """Which raters pass: a row for each, and ``attrs["rule"]`` names the rule.

    Parameters
    ----------
    ratings, tunes
        Each rater's own ratings in the order given, and the melodies.
    rule
        One of `RULES`: "retest" is Experiment 1's, and "session" that of Experiments 2 and 3. By
        default it is "retest" if at least six pairs were repeated, and a pair is identical only if
        it names one melody twice, since two files can match without being meant as a test. Name
        a rule, and any two with the same notes are; or, if none have, transposed copies.
    top
        The top of the scale; by default, the highest rating given. On a continuous scale, or one
        of more than 11 points, a "point" is a sixth of the range.

    Returns
    -------
    ``identical`` pairs heard, the share ``rated_high``, and whether that is ``valid``; ``repeated``
    pairs, their ``tau`` and largest ``gap``, and whether that is ``reliable``; and ``passed``. A
    rater who was never put to a test does not fail it.
    """
    tunes = as_collection(tunes)
    ratings = read_ratings(ratings, tunes)
    raters, table = ratings.by_rater.columns, ratings.table
    top = table["rating"].max() if top is None else top
    span = top - table["rating"].min()
    point = 1e-9 + (1 if 1 < span <= 10 and (2 * table["rating"] % 1 == 0).all() else span / 6)

    checks = table[table["first"] == table["second"]]
    if rule:
        checks = table[pd.MultiIndex.from_frame(table[PAIR]).isin(_identical(ratings, tunes))]
    high = (checks["rating"] >= top - point).groupby(checks["rater"])
    again = table[table.duplicated(["rater", *PAIR], keep=False)].groupby(["rater", *PAIR])
    repeats = again["rating"].agg(["first", "last", "min", "max"])
    by_rater = (repeats["max"] - repeats["min"]).groupby("rater")
    found = pd.DataFrame(
        {
            "identical": high.size().reindex(raters, fill_value=0),
            "rated_high": high.mean(),
            "repeated": by_rater.size().reindex(raters, fill_value=0),
            "tau": pd.Series({k: _tau(rows) for k, rows in repeats.groupby("rater")}, dtype=float),
            "gap": by_rater.max(),
        },
        index=raters,
    )
    default = "retest" if found["repeated"].max() >= _RETEST_PAIRS else "session"
    rule = one_of("rule", rule or default, RULES)
    found.insert(2, "valid", ~(found["rated_high"] < (0.85 if rule == "retest" else 1)))
    found["reliable"] = ~(found["gap"] > point)
    if rule == "retest":  # τ is undefined for somebody who gives all those pairs one rating
        found["reliable"] = (found["tau"] >= 0.5 - 1e-9) | found["tau"].isna() & found["reliable"]
    found["passed"] = found["valid"] & found["reliable"]
    found.attrs["rule"] = rule
    return found


def _identical(ratings: Ratings, tunes: Collection) -> list[tuple[str, str]]:
    def copies(x: Melody, y: Melody) -> bool:
        return np.array_equal(x.ioi_ticks, y.ioi_ticks) and np.ptp(x.pitches - y.pitches) == 0

    pairs = [(x, y) for x, y in zip(*ratings.melodies(tunes), strict=True) if copies(x, y)]
    exact = [(x, y) for x, y in pairs if x.pitches[0] == y.pitches[0]]
    return [(y.id, x.id) for x, y in exact or pairs]


def _tau(repeats: pd.DataFrame) -> float:
    if min(repeats["first"].nunique(), repeats["last"].nunique()) < 2:
        return np.nan
    return repeats["first"].corr(repeats["last"], method="kendall")
