"""The errors in each variant, counted in columns beside its ratings."""

import dataclasses

import pandas as pd

from ..errors import listing, notify
from . import headings as h
from .rating_tables import rating_columns
from .tables import Row, Table


def split_errors(table: Table) -> tuple[Table, pd.DataFrame | None]:
    """A table of pairs without its counts of errors; and those by pair, if it has any."""
    first, second = table.find(*h.FIRST), table.find(*h.SECOND)
    first = table.find(*h.PAIR) if first is None else first
    found = {name: table.find(*names) for name, names in h.ERRORS.items()}
    if first is None or {*found.values()} == {None}:
        return table, None
    found |= {name: table.find(name) for name in h.POSITIONS}
    numeric = rating_columns(table, [])
    columns = {name: k for name, k in found.items() if k is not None and k in numeric}
    errors = pd.DataFrame({name: table.numbers(k, missing=True) for name, k in columns.items()})
    if len(columns) < 2:
        return table, None
    is_variant = errors.notna().any(axis=1)
    counts = errors.reindex(columns=list(h.ERRORS)).fillna(0)
    errors[list(h.ERRORS)] = counts
    errors["first"] = table.texts(first)
    errors["second"] = "" if second is None else table.texts(second)
    errors = errors[is_variant].drop_duplicates()
    if errors.duplicated(["first", "second"]).any() or (counts % 1).any(axis=None):
        return table, None  # ratings of rhythm and contour, perhaps
    names = listing(table.header[k] for k in columns.values())
    notify(f"{table.name}: the columns {names} were read as each variant's errors.")
    kept = [k for k in range(len(table.header)) if k not in columns.values()]
    rows = [Row(row.line, [row.cells[k] for k in kept]) for row in table.rows]
    return dataclasses.replace(table, header=[table.header[k] for k in kept], rows=rows), errors
