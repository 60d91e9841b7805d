"""Array types, and the multiplier that scatters keys over a hash table."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]

FIBONACCI_HASH = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
