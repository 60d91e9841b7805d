"""Pearce and Müllensiefen's model: viewpoints, PPM*, compression distance and expectation."""

from .distance import DISTANCES, Compression
from .expecting import expectation
from .ppm import PPM
from .systems import PAPER_VIEWPOINTS, rank_systems, sweep, viewpoints_of
from .viewpoints import VIEWPOINTS, Viewpoint

__all__ = [
    "DISTANCES",
    "PAPER_VIEWPOINTS",
    "PPM",
    "VIEWPOINTS",
    "Compression",
    "Viewpoint",
    "expectation",
    "rank_systems",
    "sweep",
    "viewpoints_of",
]
