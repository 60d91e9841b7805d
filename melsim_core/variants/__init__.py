"""Melodies with known errors, and simulated experiments made from them."""

from .making import ERRORS, Variant, make_variant, random_variant

__all__ = ["ERRORS", "Variant", "make_variant", "random_variant"]
