"""Timings of every feature; run them with ``python run.py bench``."""
