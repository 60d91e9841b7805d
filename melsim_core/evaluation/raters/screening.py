"""Screening raters on identical and repeated pairs: our default, and the 2017 paper's rules."""

import numpy as np
import pandas as pd

from melsim_core._support.checks import check_choice
from melsim_core.collection import Collection, Melodies, as_collection
from melsim_core.judgements import Ratings
from melsim_core.judgements.ratings import PAIR
from melsim_core.judgements.readers.truth import TruthLike, read_ratings
from melsim_core.melody import Melody

RULES = {
    "relative": "ratings within a point of the top of the scale on identical pairs, and within a "
    "point of each other on repeated pairs. To fail, a rater must miss two or more of these "
    "checks, at least a third of them, and clearly more than the others who pass (Fisher's exact "
    "test, p < .002)",
    "retest": "at least 85% of identical pairs within a point of the top of the scale, and "
    "Kendall's τ of at least .5 on repeated pairs",
    "session": "every identical pair within a point of the top of the scale, and every repeated "
    "pair within a point of its first rating",
}
_TRIAL = ["rater", *PAIR]
_FEWEST_MISSES = 2
_LEAST_SHARE_MISSED = 1 / 3
_LEVEL = 0.002


def screen(
    ratings: TruthLike, tunes: Melodies, *, rule: str | None = None, top: float | None = None
) -> pd.DataFrame:
    """Find which raters pass the checks on identical and repeated pairs.

    Parameters
    ----------
    ratings : Ratings
        Each rater's own ratings in the order given, or anything that `read_truth` reads.
    tunes : Collection
        The melodies.
    rule : str, optional
        One of `RULES`. The default, "relative", fails only a rater who misses clearly more checks
        than the others do, and never for one pair. A pair is identical if it names one melody
        twice. The rules of Pearce and Müllensiefen (2017) are "retest" (Experiment 1) and "session"
        (Experiments 2 and 3). Under those, any two melodies with the same notes are identical; or,
        if there are none, transposed copies.
    top : float, optional
        The top of the scale; by default, the highest rating given. On a continuous scale, or one
        of more than 11 points, a "point" is a sixth of the range.

    Returns
    -------
    DataFrame
        A row for each rater: ``identical`` pairs heard, the share ``rated_high``, and whether that
        is ``valid``; ``repeated`` pairs, their ``tau`` and largest ``gap``, and whether that is
        ``reliable``; how many of those pairs were ``missed`` by over a point; and ``passed``. A
        rater who was never put to a test does not fail it. ``attrs["rule"]`` names the rule.

    Examples
    --------
    >>> from melsim_core import datasets, variants
    >>> made = variants.simulate_experiment(datasets.load("examples"), careless=0)
    >>> bool(screen(made.ratings, made.melodies)["passed"].all())
    True
    """
    rule = check_choice("rule", "relative" if rule is None else rule, RULES)
    tunes = as_collection(tunes)
    ratings = read_ratings(ratings, tunes)
    raters = ratings.rater_index
    table = ratings.table
    top = table["rating"].max() if top is None else top
    point = _one_point(table["rating"], top)

    if rule == "relative":
        identical = table[table["first"] == table["second"]]
    else:
        identical = table[pd.MultiIndex.from_frame(table[PAIR]).isin(_identical(ratings, tunes))]
    is_high = (identical["rating"] >= top - point).groupby(identical["rater"])
    repeated = table[table.duplicated(_TRIAL, keep=False)]
    repeats = repeated.groupby(_TRIAL)["rating"].agg(["first", "last", "min", "max"])
    gaps = repeats["max"] - repeats["min"]
    taus = {rater: _tau(rows) for rater, rows in repeats.groupby("rater")}
    columns = {
        "identical": is_high.size().reindex(raters, fill_value=0),
        "rated_high": is_high.mean(),
        "repeated": gaps.groupby("rater").size().reindex(raters, fill_value=0),
        "tau": pd.Series(taus, dtype=float),
        "gap": gaps.groupby("rater").max(),
    }
    found = pd.DataFrame(columns, index=raters)

    # Each pair is one check, however often it was heard.
    too_low = identical.groupby(_TRIAL)["rating"].mean() < top - point
    too_far = (gaps > point).drop(too_low.index, errors="ignore")
    checks = pd.concat([too_low, too_far]).groupby("rater")
    missed = checks.sum().reindex(raters, fill_value=0)
    met = checks.size().reindex(raters, fill_value=0)

    # A rater who met no such pair has NaN here, and so does not fail.
    least_high = 0.85 if rule == "retest" else 1
    is_valid = ~(found["rated_high"] < least_high)
    is_reliable = ~(found["gap"] > point)
    if rule == "retest":  # τ is undefined for somebody who gives all those pairs one rating
        is_reliable = (found["tau"] >= 0.5 - 1e-9) | (found["tau"].isna() & is_reliable)
    elif rule == "relative":
        is_excused = ~_stands_out(missed, met)
        is_valid |= is_excused
        is_reliable |= is_excused
    found.insert(2, "valid", is_valid)
    found = found.assign(reliable=is_reliable, missed=missed, passed=is_valid & is_reliable)
    found.attrs["rule"] = rule
    return found


def _one_point(ratings: pd.Series, top: float) -> float:
    """One point of the scale, with a little room for rounding."""
    span = top - ratings.min()
    is_in_half_points = (2 * ratings % 1 == 0).all()
    point = 1 if 1 < span <= 10 and is_in_half_points else span / 6
    return point + 1e-9


def _stands_out(missed: pd.Series, met: pd.Series) -> pd.Series:
    """Whether each rater missed too many checks to be like the other raters.

    Those who stand out are set aside and the test is repeated, so no guesser hides another.
    """
    missed_many = (missed >= _FEWEST_MISSES) & (missed >= _LEAST_SHARE_MISSED * met)
    if not missed_many.any():
        return missed_many

    from scipy.stats import hypergeom

    stands_out = pd.Series(False, missed.index)
    while True:
        p = hypergeom.sf(missed - 1, met[~stands_out].sum(), missed[~stands_out].sum(), met)
        newly = missed_many & ~stands_out & (p < _LEVEL)
        if not newly.any():
            return stands_out
        stands_out |= newly


def _identical(ratings: Ratings, tunes: Collection) -> list[tuple[str, str]]:
    """The pairs with the same notes; or, if there are none, the transposed copies."""

    def copies(x: Melody, y: Melody) -> bool:
        return np.array_equal(x.ioi_ticks, y.ioi_ticks) and np.ptp(x.pitches - y.pitches) == 0

    pairs = [(x, y) for x, y in zip(*ratings.melodies(tunes), strict=True) if copies(x, y)]
    exact = [(x, y) for x, y in pairs if x.pitches[0] == y.pitches[0]]
    return [(y.id, x.id) for x, y in exact or pairs]


def _tau(repeats: pd.DataFrame) -> float:
    if min(repeats["first"].nunique(), repeats["last"].nunique()) < 2:
        return np.nan
    return repeats["first"].corr(repeats["last"], method="kendall")
