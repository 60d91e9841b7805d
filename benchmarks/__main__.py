"""Print a table of timings: ``python run.py bench [TOPIC ...]``.

Each ``time_TOPIC.py`` here has a ``rows()`` that yields `Row`s.
"""

import importlib
import sys
from pathlib import Path

topics = sys.argv[1:] or sorted(path.stem[5:] for path in Path(__file__).parent.glob("time_*.py"))
for topic in topics:
    print(f"\n### {topic.capitalize()}\n")
    print("| Job | Through | Size | Measured | Target |\n|---|---|---|---:|---|")
    for row in importlib.import_module(f".time_{topic}", __package__).rows():
        value = f"{float(f'{row.value:.3g}'):,.10g} {row.unit}"
        print(f"| {row.job} | {row.interface} | {row.size} | {value} | {row.target} |", flush=True)
