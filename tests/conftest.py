import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["support.browsing"]

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SHARED = Path(os.environ.get("MELSIM_SHARED", Path(__file__).parents[2] / "shared"))
NOT_TESTED = {
    "reference_data": (
        "tests that need ../shared, or the folder that MELSIM_SHARED names. They compare melsim "
        "with IDyOM's own numbers and with public data. Without them, the model is still checked "
        "against worked examples and a naive implementation."
    ),
    "browser": "tests that need a browser.",
}


def pytest_itemcollected(item):
    if "shared" in getattr(item, "fixturenames", ()):
        item.add_marker("reference_data")


def pytest_terminal_summary(terminalreporter):
    """Say plainly what was not tested."""
    skipped = terminalreporter.stats.get("skipped", [])
    for marker, words in NOT_TESTED.items():
        count = sum(marker in report.keywords for report in skipped)
        if count:
            terminalreporter.write_line(f"Skipped {count} {words}", yellow=True)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference numbers and public data, which is not part of the project."""
    if SHARED.is_dir():
        return SHARED
    if "MELSIM_SHARED" in os.environ:
        pytest.fail(f"MELSIM_SHARED names {SHARED}, which is not a folder.")
    pytest.skip("needs the reference data in ../shared")


@pytest.fixture
def studies(shared, monkeypatch):
    """Make the public studies appear as downloaded."""
    monkeypatch.setenv("MELSIM_DATA", str(shared / "data"))
    return shared / "data"
