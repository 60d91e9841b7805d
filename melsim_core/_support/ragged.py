"""Many sequences end to end, which is how compiled code receives melodies."""

from collections.abc import Sequence, Sized
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .arrays import Ints
from .runtime import compiled


def starts_of(sequences: Sequence[Sized]) -> Ints:
    """Where each sequence starts once all are concatenated, and where the last one ends."""
    return np.array([0, *map(len, sequences)], dtype=np.int64).cumsum()


class Sequences(NamedTuple):
    """Melody k has the values, or rows of values, ``values[starts[k]:starts[k + 1]]``."""

    values: Any
    starts: Ints

    @classmethod
    def of(cls, each: Sequence[Any]) -> "Sequences":
        """From an array for each melody."""
        return cls(np.concatenate(each), starts_of(each))

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        """The melodies of all the parts, in order."""
        lengths = np.concatenate([part.lengths for part in parts])
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.append(0, np.cumsum(lengths)))

    @property
    def lengths(self) -> Ints:
        """How many values each melody has."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The melody that each value belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def split(self) -> list[Any]:
        """The values of each melody."""
        return [self.values[start:stop] for start, stop in pairwise(self.starts.tolist())]


@compiled(forceinline=True)
def sequence_at(sequences: Sequences, k: int) -> Any:
    """The values of melody k."""
    return sequences.values[sequences.starts[k] : sequences.starts[k + 1]]
