"""Compiling ahead of need."""

import subprocess
import sys

import pytest

import melsim_core as ms
from melsim_cli import warming


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    warming._receipts.cache_clear()
    yield
    warming._receipts.cache_clear()


def test_every_measure_and_every_package_with_compiled_code_is_a_task():
    packages = {"melsim_core.metrics", "melsim_core.prediction", "melsim_core.rankings"}
    assert set(warming.all_tasks()) >= set(ms.MEASURES) - {"emd", "ptd"} | packages


def test_a_task_is_done_once_and_leaves_nothing_to_compile(empty_cache):
    with warming.in_background(["dtw"]) as workers:
        assert [worker.wait() for worker in workers] == [0]
    with warming.in_background(["dtw"]) as workers:
        assert workers == []
    code = (
        f"import sys; sys.path = {sys.path!r}; import melsim_core as ms; "
        "ms.pairwise(ms.datasets.load('examples'), measure='dtw')"
    )
    done = subprocess.run([sys.executable, "-c", code], check=True, text=True, capture_output=True)
    assert "compiling" not in done.stderr


def test_workers_stop_when_they_are_no_longer_wanted(empty_cache):
    with warming.in_background(["d3"]) as workers:
        assert [worker.poll() for worker in workers] == [None]
    assert workers[0].poll() is not None
    assert warming._unfinished(["d3"]) == ["d3"]
