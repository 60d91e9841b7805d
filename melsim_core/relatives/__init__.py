"""Duplicates and families in a collection."""

from .copies import duplicates
from .kinship import Kinship
from .known import dynamic_recall, known_families, sampled, with_answers
from .nearest import closest, long_enough

__all__ = [
    "Kinship",
    "closest",
    "duplicates",
    "dynamic_recall",
    "known_families",
    "long_enough",
    "sampled",
    "with_answers",
]
