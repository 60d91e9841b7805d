"""Values that many formats write alike: numbers, metres, dots and tuplets."""

import functools
import math
import re
from collections.abc import Sequence

from melsim_core.melody import Metre

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")
_FRACTION = re.compile(r"([+-]?)(?:(\d{1,15}) +)?(\d{1,15}) */ *(\d{1,15})")
_METRE = r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?/(\d{1,3})(?!\d)"


@functools.lru_cache(maxsize=4096)
def parse_number(text: str) -> float | None:
    """The value of "1.5", "1,5", "3/2" or "1 1/2", or None if `text` is not a number."""
    text = text.replace("−", "-").replace("．", ".")
    if len(text) < 400 and NUMBER.fullmatch(text):
        value = float(text.replace(",", "."))
        return value if math.isfinite(value) else None
    match = _FRACTION.fullmatch(text)
    if not match:
        return None
    whole, numerator, denominator = (int(digits or 0) for digits in match.group(2, 3, 4))
    if denominator == 0:
        return None
    size = (whole * denominator + numerator) / denominator
    return -size if match[1] == "-" else size


@functools.lru_cache(maxsize=256)
def read_metre(text: str) -> Metre | None:
    """The metre, or the first of several; None for free metre and anything else.

    >>> read_metre("3/4 4/4"), read_metre("(2 + 3) / 8"), read_metre("2/4+3/8"), read_metre("C|")
    ((3, 4), (5, 8), (7, 8), (2, 2))
    """
    text = re.sub(r"\s*([+/|])\s*", r"\1", text[:40].upper())
    text = text.replace("( ", "(").replace(" )", ")")
    if text.startswith("C|"):
        return 2, 2
    if re.match(r"C(?!\S)", text):
        return 4, 4
    match = re.match(rf"{_METRE}(?:\+{_METRE})*", text)
    if not match:
        return None
    terms = [
        (sum(map(int, beats.split("+"))), int(unit)) for beats, unit in re.findall(_METRE, match[0])
    ]
    if not all(beats and unit for beats, unit in terms):
        return None
    return added_metres(terms)


def added_metres(metres: Sequence[Metre | None]) -> Metre | None:
    """The one metre that several make in a bar, or None if any of them is unknown.

    >>> added_metres([(2, 4), (3, 8)])
    (7, 8)
    """
    known = [metre for metre in metres if metre]
    if not known or len(known) < len(metres):
        return None
    common = math.lcm(*(unit for _, unit in known))
    return sum(beats * common // unit for beats, unit in known), common


def is_compound(metre: Metre | None) -> bool:
    """Whether a metre's beats divide in three, as in 6/8."""
    return metre is not None and metre[0] > 3 and metre[0] % 3 == 0


def dotted(duration: float, dots: int) -> float:
    """A duration lengthened by its dots."""
    return duration * (2 - 0.5**dots)


def usual_tuplet_time(count: int) -> int:
    """The number of plain notes whose time a tuplet takes, unless it says otherwise.

    >>> [usual_tuplet_time(count) for count in (2, 3, 5)]
    [3, 2, 4]
    """
    if count in (2, 4):
        return 3
    return int(2 ** (count.bit_length() - 1))
