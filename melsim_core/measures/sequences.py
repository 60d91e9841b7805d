"""Many melodies' values end to end, and running compiled code over pairs of them."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, starts_of
from ..compression.viewpoints import Viewpoint
from ..errors import MelsimError, listing
from ..melody import Melody
from ..runtime import compiled, in_threads

INVARIANCES = frozenset({"transposition", "tempo", "delay"})


class Sequences(NamedTuple):
    """Melody k has the values, or rows of values, ``values[starts[k]:starts[k + 1]]``."""

    values: Any
    starts: Ints

    @classmethod
    def of(cls, each: Sequence[Any]) -> "Sequences":
        return cls(np.concatenate(each), starts_of(each))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The melody that each value belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def split(self) -> list[Any]:
        return [self.values[start:stop] for start, stop in pairwise(self.starts.tolist())]


@compiled(inline="always")
def one(sequences: Sequences, k: int) -> Any:
    """The values of melody k."""
    return sequences.values[sequences.starts[k] : sequences.starts[k + 1]]


def over_pairs(
    kernel: Callable[..., Floats], xs: Any, ys: Any, i: Ints, j: Ints, *settings: Any
) -> Floats:
    """``kernel(xs, ys, i, j, *settings)``, which gives a number for each pair, in threads."""
    i, j = np.ascontiguousarray(i), np.ascontiguousarray(j)  # so that it is compiled only once
    return np.concatenate(in_threads(lambda k: kernel(xs, ys, i[k], j[k], *settings), len(i)))


def invariances_of(link: Sequence[Viewpoint]) -> frozenset[str]:
    return INVARIANCES.intersection(*(part.invariances for part in link))


def notes_before(link: Sequence[Viewpoint]) -> int:
    """How many notes of a melody come before its first symbol."""
    return max(part.starts_at for part in link)


def no_longer_than(notes: int, melodies: list[Melody], measure: str) -> list[Melody]:
    if long := [melody.id for melody in melodies if len(melody) > notes]:
        raise MelsimError(
            f"{measure} takes melodies of at most {notes:,} notes. Leave out {listing(long)}, "
            "take parts with melody.excerpt(), or choose another measure."
        )
    return melodies


def amount(what: str, value: Any) -> float:
    """`value` as a float, if it is a finite number and not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise MelsimError(f"{what} must be a number, 0 or more, not {value!r}.")
    return float(value)
