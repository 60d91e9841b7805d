"""The listening lab: design a study, merge what a class hands in, and analyse it."""

from .building import build_study, open_study, starting_tunes
from .design import LESSONS, Design
from .results import ClassResults, class_results
from .simulating import simulate_class
from .study import Study

__all__ = [
    "LESSONS",
    "ClassResults",
    "Design",
    "Study",
    "build_study",
    "class_results",
    "open_study",
    "simulate_class",
    "starting_tunes",
]
