"""Tables of judgements. Their columns tell which kind they hold."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from ..errors import listing, notify
from . import headings as h
from .error_counts import split_errors
from .files import open_file
from .rating_tables import (
    check_scale,
    names_in,
    one_spelling,
    rating_columns,
    ratings_in,
    split_workbook,
)
from .tables import MISSING, Row, Table, TableLike, plain, read_table

_EXPECTED = (
    *(*h.FIRST, *h.SECOND, *h.THIRD, *h.RATER, *h.RATING, *h.PAIR, *h.ID, *h.FAMILY),
    *(*h.QUERY, *h.CANDIDATE, *h.GROUP, *h.ODD, *h.CHOICE),
)
_POSITIONS = {
    **dict.fromkeys(["first", "a", "1", "left"], "first"),
    **dict.fromkeys(["second", "b", "2", "right"], "second"),
    **dict.fromkeys(["third", "c", "3"], "third"),
    **dict.fromkeys(["same", "s", "equal", "tie", "neither", "both"], "same"),
}


class Judgements(NamedTuple):
    kind: str  # "Ratings", "Families", "Groups", "Triads" or "Preferences"
    table: pd.DataFrame  # in that kind's own columns
    name: str


def read_judgements(
    source: TableLike, *, pairs: TableLike | None = None, sheet: str | None = None
) -> Judgements:
    """Read a table in any layout that melsim knows into the long table of its kind."""
    if not isinstance(source, pd.DataFrame):
        file = open_file(source)
        source = file._replace(name=PurePath(file.name).name)  # notices reach shared reports
        if source.name.lower().endswith((".qrel", ".qrels")):
            return Judgements("Groups", _groups(_qrel(source.name, source.text)), source.name)
    table = read_table(source, expect=_EXPECTED, sheet=sheet)
    key = None if pairs is None else read_table(pairs, expect=(*h.FIRST, *h.SECOND, *h.PAIR))
    if table.notices and key is None:
        table, key = split_workbook(source, table)
    for notice in table.notices:
        notify(f"{notice.source}: {notice.message}")

    def has(*columns: Sequence[str]) -> bool:
        found = {table.find(*names) for names in columns}
        return None not in found and len(found) == len(columns)

    options = {"first": h.FIRST, "second": h.SECOND}
    if has(h.FIRST, h.SECOND, h.THIRD):
        kind, frame = "Triads", _choices(table, options | {"third": h.THIRD}, h.ODD)
    elif has(h.QUERY, h.FIRST, h.SECOND):
        kind, frame = "Preferences", _choices(table, options, h.CHOICE)
        frame["query"] = names_in(table, table.require(*h.QUERY))
    elif has(h.CANDIDATE, h.RATER, ["rank"]) and table.find(*h.RATING) is None:
        raise table.error(
            "these are judges' own rankings. Read them with ms.read_rankings, and make groups of "
            "them with ms.evaluation.typke_groups."
        )
    elif has(h.QUERY, h.CANDIDATE, h.GROUP) and table.find(*h.RATING) is None:
        kind, frame = "Groups", _groups(table)
    elif has(h.ID, h.FAMILY) and not has(h.FIRST, h.SECOND) and not _is_wide(table):
        kind, frame = "Families", _families(table)
    else:
        if key is None:
            table, errors = split_errors(table)
        else:
            key, errors = split_errors(key)
        kind, frame = "Ratings", ratings_in(table, key)
        if errors is not None:
            frame = frame.merge(errors, "left", ["first", "second"])
        check_scale(table, frame["rating"])
    return Judgements(kind, frame, table.name)


def _is_wide(table: Table) -> bool:
    """Whether a "group" or "class" is more likely the raters' than the melodies'."""
    return table.find("family", "tune family") is None and len(rating_columns(table, [])) > 2


def _qrel(name: str, text: str) -> Table:
    """Lines of a label, query, candidate and group, with no header."""
    lines = enumerate(map(str.strip, text.splitlines()), 1)
    rows = [Row(k, re.split(r"\s*\t\s*" if "\t" in s else r"\s+", s)) for k, s in lines if s]
    table = Table(name, ["label", "query", "candidate", "group"], rows)
    for row in rows:
        if len(row.cells) != 4:
            raise table.error("expected a label, a query, a candidate and a group.", row)
    return table


def _groups(table: Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "query": names_in(table, table.require(*h.QUERY)),
            "candidate": names_in(table, table.require(*h.CANDIDATE)),
            "group": table.numbers(table.require(*h.GROUP)),
        }
    )


def _families(table: Table) -> pd.DataFrame:
    texts = table.texts(table.require(*h.FAMILY))
    families = one_spelling(table, ["" if text.lower() in MISSING else text for text in texts])
    return pd.DataFrame({"id": names_in(table, table.require(*h.ID)), "family": families})


def _choices(
    table: Table, options: dict[str, tuple[str, ...]], answer: tuple[str, ...]
) -> pd.DataFrame:
    """Answers as the names of `options`. They are ids if all can be, and else positions."""
    shown = {name: names_in(table, table.require(*names)) for name, names in options.items()}
    column, allowed = table.require(*answer), [*options, "same"]
    texts = [text.casefold() for text in table.texts(column)]
    by_position = [_POSITIONS.get(plain(text)) for text in texts]
    by_id = [
        next((name for name in options if shown[name][k].casefold() == text), None)
        or ("same" if by_position[k] == "same" else None)
        for k, text in enumerate(texts)
    ]
    answers = min(by_id, by_position, key=lambda found: found.count(None))
    for row, text, found in zip(table.rows, texts, answers, strict=True):
        if found not in allowed and text not in MISSING:
            raise table.error(
                f"the answer {row.cells[column]!r:.40} is none of this row's melodies. Answer "
                f"throughout with their names, or throughout with {listing(allowed)}.",
                row,
            )
    if blank := answers.count(None):
        notify(f"{table.name}: {blank:,} rows have no answer, and were left out.")
    frame = pd.DataFrame(shown | {answer[0]: answers})
    if (rater := table.find(*h.RATER)) is not None:
        frame.insert(0, "rater", one_spelling(table, table.texts(rater)))
    return frame
