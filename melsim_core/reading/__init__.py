"""Files to melodies and back. This is the only place that knows formats.

Each format's reader makes a `score.Piece`, and `rules` turns every piece into a melody.
"""

from .loading import SUFFIXES, load, parse

__all__ = ["SUFFIXES", "load", "parse"]
