"""Array types, and the ragged layout in which compiled code receives many melodies."""

from collections.abc import Sequence, Sized

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]


def starts_of(sequences: Sequence[Sized]) -> Ints:
    """Where each sequence starts once all are concatenated, and where the last one ends."""
    starts = np.zeros(len(sequences) + 1, dtype=np.int64)
    np.cumsum([len(sequence) for sequence in sequences], out=starts[1:])
    return starts
