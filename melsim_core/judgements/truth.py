"""The base of every kind of ground truth: a table of judgements that names melodies."""

import itertools
from typing import Self

import numpy as np
import pandas as pd

from melsim_core.accounts import TableAccount
from melsim_core.collection import Melodies, as_collection
from melsim_core.errors import MelsimError, quote_names
from melsim_core.sharing import Origin

from .ids import Finder


class Truth:
    """The base class of `Ratings`, `Families`, `Groups`, `Triads` and `Preferences`.

    Attributes
    ----------
    table : DataFrame
        The judgements. Rows without a value are left out.
    source : str
        Where they are from, for messages and labels.
    origin : str
        What kind of data this is, such as "real" or "simulated".
    accounts : tuple
        How each table was read, if they came through `read_truth`.
    unit : str
        What scores are averaged over, such as "pairs" or "queries".
    metrics : tuple of str
        The scores that `evaluate` gives. Measures are compared on the first.
    better : int
        The sign of an improvement in a metric.
    """

    naming: tuple[str, ...]  # the columns that hold ids
    values: tuple[str, ...]  # the other columns that it needs
    unit: str
    metrics: tuple[str, ...]
    better = 1
    accounts: tuple[TableAccount, ...] = ()

    def __init__(
        self, table: pd.DataFrame, *, source: str = "the table", origin: Origin = "real"
    ) -> None:
        needed = [*self.naming, *self.values]
        if not isinstance(table, pd.DataFrame) or not set(needed) <= set(table.columns):
            raise MelsimError(
                f"{type(self).__name__} needs a table with the columns {quote_names(needed)}. For "
                "files and other layouts, use ms.read_truth."
            )
        table = table.dropna(subset=list(self.values)).reset_index(drop=True)
        if table.empty:
            raise MelsimError(f"{source}: it holds no judgements. Check that it is the right one.")
        for column in self.naming:
            if table[column].isna().any():
                raise MelsimError(f"{source}: a cell of {column!r} is empty. Name a melody there.")
        self.table = table.assign(**{column: table[column].astype(str) for column in self.naming})
        self.source = source
        self.origin = origin

    @property
    def ids(self) -> list[str]:
        """The melodies named, each once."""
        rows = zip(*(np.asarray(self.table[column]) for column in self.naming), strict=True)
        return list(dict.fromkeys(itertools.chain.from_iterable(rows)))

    def matched(self, tunes: Melodies) -> Self:
        """Name the melodies by their exact ids, so that "kk1.csv" becomes "KK1".

        Parameters
        ----------
        tunes : Collection
            The melodies. A name that fits none of them, or several, is an error.

        Returns
        -------
        Truth
            The same judgements, with those ids.
        """
        found = Finder(as_collection(tunes), self.source).ids(self.ids)
        if all(name == id for name, id in found.items()):
            return self
        renamed = {column: self.table[column].map(found) for column in self.naming}
        return self.with_table(self.table.assign(**renamed))

    def with_table(self, table: pd.DataFrame) -> Self:
        """Make judgements of the same kind and from the same source.

        Parameters
        ----------
        table : DataFrame
            Their rows.

        Returns
        -------
        Truth
            The new judgements.
        """
        other = type(self)(table, source=self.source)
        other.accounts = self.accounts
        other.origin = self.origin
        return other
