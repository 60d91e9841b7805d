"""Melodies with known errors, and simulated experiments made from them."""

from .experiment import Experiment, expected_rating, simulate_experiment
from .making import ERRORS, Variant, make_variant, random_variant

__all__ = [
    "ERRORS",
    "Experiment",
    "Variant",
    "expected_rating",
    "make_variant",
    "random_variant",
    "simulate_experiment",
]
