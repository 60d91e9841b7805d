"""The papers' tables, the list of downloadable studies and the ids of built-in examples."""
