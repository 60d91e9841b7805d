"""Findings as they are written in a sentence."""

import math
from collections.abc import Iterable
from pathlib import PurePath

from melsim_core.collection import Collection


def minus(value: float, places: int = 2) -> str:
    """A number with a proper minus sign.

    >>> minus(-1.5), minus(-0.001)
    ('−1.50', '0.00')
    """
    return f"{value:z.{places}f}".replace("-", "−")


def with_range(value: float, low: float, high: float, places: int = 2) -> str:
    """An estimate and its interval, if it has one.

    >>> with_range(0.4, -0.1, 0.9, 1)
    '0.4 (95% interval −0.1 to 0.9)'
    """
    interval = f" (95% interval {minus(low, places)} to {minus(high, places)})"
    return minus(value, places) + interval * bool(low <= high)


def p_number(p: float) -> str:
    """A p value as psychologists print it in a table.

    >>> p_number(0.0312), p_number(math.nan)
    ('.031', '–')
    """
    if math.isnan(p):
        return "–"
    return "< .001" if p < 0.001 else minus(p, 3).replace("0.", ".")


def p_words(p: float) -> str:
    """A p value as psychologists print it in a sentence.

    >>> p_words(0.0312), p_words(0.0005)
    ('p = .031', 'p < .001')
    """
    return f"p {'= ' * (not p < 0.001)}{p_number(p)}"


def unread(tunes: Collection) -> str:
    """A sentence on the files and tunes that could not be read, or nothing if all were."""
    lost = tunes.notices.query("kind == 'skipped'")
    if lost.empty:
        return ""
    first = lost.iloc[0]
    where = ", ".join(filter(None, [PurePath(first["source"]).name, first["place"]]))
    rest = f" {len(lost) - 1:,} more could not be read: see tunes.notices." * (len(lost) > 1)
    return f"Left out {where}: {first['message']}{rest}"


def with_and(words: Iterable[str]) -> str:
    """A list in a sentence.

    >>> with_and("abc"), with_and("a")
    ('a, b and c', 'a')
    """
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
