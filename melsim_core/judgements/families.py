"""Which family each melody belongs to."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from melsim_core.errors import MelsimError, quote_names

from .truth import Truth


class Families(Truth):
    """Which family each melody belongs to.

    In `evaluate`, each melody with a relative is a query. All other melodies, with a family or
    without, are ranked by ``measure(query, melody)``. The scores are mean average precision
    (``map``) and how often the ``nearest`` is a relative, both averaged over every order of tied
    candidates. Relatives succeed and fail together, so intervals treat a family as one unit.

    Parameters
    ----------
    table : mapping, Series or DataFrame
        Each melody's family by id, or a table with the columns ``id`` and ``family``. An empty
        family means none.
    source : str
        Where the judgements are from, for messages and labels.

    Examples
    --------
    >>> Families({"a": "jig", "b": "jig", "c": "air"})
    <2 Families of 3 melodies>
    """

    naming = ("id",)
    values = ("family",)
    unit = "families"
    metrics = ("map", "nearest")

    def __init__(
        self, table: pd.DataFrame | pd.Series | Mapping[Any, Any], *, source: str = "the table"
    ) -> None:
        if isinstance(table, Mapping | pd.Series):
            table = pd.DataFrame(list(table.items()), columns=["id", "family"])
        super().__init__(table, source=source)
        named = self.table.assign(family=self.table["family"].astype(str))
        named = named.drop_duplicates(["id", "family"])
        super().__init__(named[named["family"] != ""], source=source)
        twice = self.table["id"][self.table["id"].duplicated()]
        if len(twice):
            raise MelsimError(f"{source}: {quote_names(twice)} has two families. Keep one.")

    @property
    def families(self) -> pd.Series:
        """Each melody's family, by id."""
        return self.table.set_index("id")["family"]

    def __repr__(self) -> str:
        return f"<{self.families.nunique():,} Families of {len(self.table):,} melodies>"
