"""Similarity ratings of ordered pairs."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

import pandas as pd

from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import MelsimError, notify, quote_names
from melsim_core.melody import Melody
from melsim_core.sharing import Origin

from .ids import Finder
from .truth import Truth

PAIR = ["first", "second"]

# The types of error in a variant (Pearce & Müllensiefen 2017), those that have a place in the
# melody, and the columns that hold those places.
ERRORS = ("rhythm", "interval", "contour", "phrase_order", "modulation")
POSITIONED = ("rhythm", "interval", "contour")
POSITIONS = tuple(f"{name}_position" for name in POSITIONED)


class Ratings(Truth):
    """How alike listeners found pairs of melodies. A higher rating is more alike.

    In `evaluate`, a pair is scored as ``measure(second, first)``, and opposite orders are different
    pairs. The scores are Pearson's and Spearman's correlations, which are negative for a good
    distance. For files and other layouts, use `read_truth`.

    Parameters
    ----------
    table : DataFrame
        A row for each rating: ``first`` and ``second``, as heard, ``rating`` and ``rater``. Without
        ``rater``, each row is a trial's mean rating. Where ``second`` is "", ``first`` is a label
        for the pair, which `matched` turns into two ids.
    source : str
        Where the judgements are from, for messages and labels.
    origin : {"real", "simulated", "copyrighted"}
        What kind of data this is.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [("ann", "a", "b", 6), ("bo", "a", "b", 7), ("ann", "b", "a", 5)]
    >>> Ratings(pd.DataFrame(rows, columns=["rater", "first", "second", "rating"])).means
      first second  rating  raters
    0     a      b     6.5       2
    1     b      a     5.0       1
    """

    naming = ("first", "second")
    values = ("rating",)
    unit = "pairs"
    metrics = ("pearson", "spearman")
    better = -1

    def __init__(
        self, table: pd.DataFrame, *, source: str = "the table", origin: Origin = "real"
    ) -> None:
        super().__init__(table, source=source, origin=origin)
        ratings = pd.to_numeric(self.table["rating"], errors="coerce").astype(float)
        is_number = ratings.abs() < 1e15
        bad = self.table["rating"][~is_number]
        if len(bad):
            raise MelsimError(
                f"{source}: ratings must be numbers, not {quote_names(bad.unique())}."
            )
        self.table["rating"] = ratings
        if "rater" in self.table:
            if self.table["rater"].isna().any():
                raise MelsimError(f"{source}: a cell of 'rater' is empty. Say who gave it.")
            self.table["rater"] = self.table["rater"].astype(str)

    @property
    def raters(self) -> list[str]:
        """Who rated; empty if the table has only means."""
        return self.table["rater"].unique().tolist() if "rater" in self.table else []

    @cached_property
    def means(self) -> pd.DataFrame:
        """A row for each ordered pair: ``first``, ``second``, mean ``rating`` and ``raters``.

        A rater who heard a pair twice counts once. A table of means keeps its rows, repeated
        trials included, and has no ``raters``.
        """
        table = self.table
        most_rows_are_new = 2 * table.duplicated(PAIR).sum() < len(table)
        if "rater" in table:
            table = table.groupby([*PAIR, "rater"], sort=False)["rating"].mean().reset_index()
        elif most_rows_are_new:
            return table[[*PAIR, "rating"]]
        else:
            notify(f"{self.source}: no raters are named but pairs recur, so each was averaged.")
        by_pair = table.groupby(PAIR, sort=False)["rating"]
        return by_pair.agg(rating="mean", raters="size").reset_index()

    @property
    def rater_index(self) -> pd.Index:
        """The `raters`, as the labels of a table. It is an error if there are none."""
        if not self.raters:
            raise MelsimError(
                f"{self.source} has only mean ratings. This needs each listener's own, with a "
                "column 'rater'."
            )
        return pd.Index(self.raters, name="rater")

    @property
    def by_rater(self) -> pd.DataFrame:
        """Each rater's (column's) mean rating of each pair (row); NaN where there is none."""
        raters = self.rater_index
        wide = self.table.groupby([*PAIR, "rater"], sort=False)["rating"].mean().unstack()
        return wide.reindex(pd.MultiIndex.from_frame(self.means[PAIR]), columns=raters)

    @property
    def errors(self) -> pd.DataFrame | None:
        """Each variant's errors, as `error_regression` takes them, if the table counts them."""
        if not set(ERRORS) <= set(self.table.columns):
            return None
        table = self.table.filter([*PAIR, *ERRORS, *POSITIONS]).dropna(subset=list(ERRORS))
        table = table[table["first"] != table["second"]].drop_duplicates(PAIR, ignore_index=True)
        return table.astype(dict.fromkeys(ERRORS, int))

    def of_raters(self, raters: Iterable[str]) -> Self:
        """Keep only some raters.

        Parameters
        ----------
        raters : iterable of str
            Their names.

        Returns
        -------
        Ratings
            Their ratings alone.
        """
        chosen = self.by_rater[[str(rater) for rater in raters]].columns
        return self.with_table(self.table[self.table["rater"].isin(chosen)])

    def without(self, *names: str) -> Self:
        """Leave out some pairs.

        Parameters
        ----------
        *names : str
            Ids of melodies, or labels of pairs.

        Returns
        -------
        Ratings
            The ratings of the pairs that have none of these names.
        """
        named = self.table.filter([*PAIR, "pair"])
        if absent := set(names).difference(named.to_numpy().ravel()):
            raise MelsimError(f"{self.source} has no pair or melody {quote_names(sorted(absent))}.")
        return self.with_table(self.table[~named.isin(names).any(axis=1)])

    def matched(self, tunes: Melodies) -> Self:
        labels = self.table["first"][self.table["second"] == ""]
        if labels.empty:
            return super().matched(tunes)
        pairs = Finder(as_collection(tunes), self.source).pairs(labels.unique())
        table = self.table.copy()
        table["pair"] = labels
        for side, column in enumerate(PAIR):
            ids = {label: pair[side] for label, pair in pairs.items()}
            table.loc[labels.index, column] = labels.map(ids)
        return self.with_table(table).matched(tunes)

    def melodies(self, tunes: Melodies) -> tuple[list[Melody], list[Melody]]:
        """Find the melodies of each row of `means`.

        Parameters
        ----------
        tunes : Collection
            The melodies that the ratings name.

        Returns
        -------
        xs, ys : list of Melody
            The second and the first melody of each pair, as a measure's ``pairs`` takes them.
        """
        tunes = as_collection(tunes)
        means = self.matched(tunes).means
        return [tunes[id] for id in means["second"]], [tunes[id] for id in means["first"]]

    def check_correlates(self) -> None:
        """Refuse ratings with which nothing can be correlated."""
        if len(self.means) < 4:
            raise MelsimError(
                f"{self.source}: a correlation needs at least 4 pairs, and here there are "
                f"{len(self.means)}. Add more ratings."
            )
        if self.means["rating"].nunique() < 2:
            raise MelsimError(f"{self.source}: every pair has the same rating. Check the column.")

    def __repr__(self) -> str:
        who = f"by {len(self.raters):,} raters" if self.raters else "(means only)"
        return f"<Ratings of {len(self.means):,} pairs {who}>"
