"""Ground truth, and how well measures agree with it."""

from .choices import Preferences, Triads
from .grouping import typke_groups
from .ratings import Ratings
from .retrieval import Families, Groups, retrieval_scores
from .scoring import compare, evaluate
from .sources import read_ratings, read_truth
from .truth import Truth

__all__ = [
    "Families",
    "Groups",
    "Preferences",
    "Ratings",
    "Triads",
    "Truth",
    "compare",
    "evaluate",
    "read_ratings",
    "read_truth",
    "retrieval_scores",
    "typke_groups",
]
