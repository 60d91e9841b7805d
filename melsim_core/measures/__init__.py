"""Distances between melodies: one interface, and a module for each family of measures."""

from .base import MEASURES, Measure, MeasureLike, as_measure, measure
from .matrix import pairwise
from .nearest import search

__all__ = ["MEASURES", "Measure", "MeasureLike", "as_measure", "measure", "pairwise", "search"]
