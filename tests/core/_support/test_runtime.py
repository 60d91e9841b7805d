"""The cache of compiled code, tried on a two-module program in a fresh process each time."""

import gc
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from melsim_core._support.runtime import compiled, in_threads

HEAD = "from melsim_core._support.runtime import compiled\n"


def test_a_stale_or_damaged_cache_rebuilds_itself(tmp_path):
    def run():
        environment = {**os.environ, "NUMBA_CACHE_DIR": "cache", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", "import outer; print(outer.twice())"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, text=True, capture_output=True
        )
        return done.stdout.strip(), "compiling" in done.stderr

    callee = HEAD + "@compiled()\ndef number():\n    return {}\n"
    caller = HEAD + "from inner import number\n@compiled()\ndef twice():\n    return 2 * number()\n"
    (tmp_path / "inner.py").write_text(callee.format(1))
    (tmp_path / "outer.py").write_text(caller)
    assert run() == ("2", True)
    assert run() == ("2", False)
    (tmp_path / "inner.py").write_text(callee.format(5))
    assert run() == ("10", True)
    for pattern in ("*.nbc", "*.nbi"):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[:40])
        assert run() == ("10", True)
    assert run() == ("10", False)


def test_threads_cover_each_item_once_in_order(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    for count in (0, 1, 5, 1000):
        pieces = in_threads(lambda part: list(range(part.start, part.stop)), count, grain=2)
        assert [item for piece in pieces for item in piece] == list(range(count))


def test_code_compiles_with_nowhere_to_cache_it(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    @compiled()
    def square(x):
        return x * x

    assert square(3) == 9


@pytest.mark.parametrize("failing", [0, 500, 999])
def test_an_error_in_any_thread_reaches_the_caller(failing, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda part: [1 / (k - failing) for k in range(part.start, part.stop)], 1000)


def test_a_function_that_compiled_code_calls_is_compiled_once_and_still_works_from_python():
    @compiled()
    def scaled(x, by):
        return x * by

    @compiled()
    def total(x):
        return scaled(x, 2) + scaled(x, 3) + scaled(x, by=x)

    assert total(5) == 50
    assert len(scaled._callee.overloads) == 1
    assert scaled(1.5, 2) == 3


def test_an_error_in_compiling_leaves_no_lock_and_garbage_collection_on():
    @compiled()
    def double(x):
        return 2 * x

    with pytest.raises(numba.TypingError):
        double(None)
    assert gc.isenabled()
    assert double(4) == 8


def test_processes_that_need_the_same_function_compile_it_once(tmp_path):
    (tmp_path / "shared.py").write_text(HEAD + "@compiled()\ndef number():\n    return 7\n")
    code = "from shared import number; print(number(), len(number.stats.cache_misses))"
    environment = {**os.environ, "NUMBA_CACHE_DIR": "cache"}
    options = {"cwd": tmp_path, "env": environment, "text": True, "stdout": subprocess.PIPE}
    both = [subprocess.Popen([sys.executable, "-c", code], **options) for _ in range(2)]
    assert sorted(each.communicate()[0].strip() for each in both) == ["7 0", "7 1"]


def test_other_users_of_numba_are_not_affected():
    def weighted_sum(values):
        weights = np.zeros(len(values))
        weights[1:] = 2.0
        return max((weights * values).sum(), 1.0)

    def with_a_comprehension(values):
        return np.array([2 * value for value in values]).sum()

    values = np.arange(4.0)
    resolve_call = numba.types.BaseFunction.get_call_type
    assert compiled()(weighted_sum)(values) == 12
    assert numba.types.BaseFunction.get_call_type is resolve_call
    for options in ({}, {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}):
        assert numba.njit(**options)(weighted_sum)(values) == 12
        assert numba.njit(**options)(with_a_comprehension)(values) == 12
