"""A pair of melodies, opened from a map, a scatter plot or a list."""

from melsim_core.melody import Melody

from .base import View, stack
from .notation import notation
from .text import text


def pair(x: Melody, y: Melody, *remark: object) -> View:
    """Two melodies to see and hear, under an optional remark, which is given as to `text`."""
    return stack(text(*remark) if remark else None, notation(x), notation(y))
