"""NoisyCopy: one melody described as an imperfect copy of another.

`notes` turns a melody into symbols, `tables` turns `weights` into probabilities, and `kernel` sums
over the alignments. `model` is the measure, and `fitting` learns its weights.
"""

from .model import NoisyCopy

__all__ = ["NoisyCopy"]
