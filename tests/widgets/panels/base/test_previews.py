"""Caching, and the pacing of previews on a made-up clock."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

from melsim_core.errors import MelsimNotice, notify
from melsim_widgets.panels.base import pacing
from melsim_widgets.panels.base.caching import Cached


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_cached_function_runs_once_and_says_what_it_holds():
    calls = []
    cached = Cached(lambda *arguments: calls.append(arguments))
    assert not cached.has(1, None)
    cached(1, None)
    cached(1, None)
    assert cached.has(1, None)
    assert not cached.has((1, None))
    assert calls == [(1, None)]


def test_a_cache_of_limited_size_forgets_what_was_used_longest_ago():
    cached = Cached(str, most=2)
    assert [cached(k) for k in (1, 2, 1, 3)] == ["1", "2", "1", "3"]
    assert [cached.has(k) for k in (1, 2, 3)] == [True, False, True]


def test_a_cached_function_gives_its_notices_every_time_and_before_an_error():
    def guess(divisor):
        notify("The key was estimated.")
        return 6 / divisor

    cached = Cached(guess)
    for _ in range(2):
        with pytest.warns(MelsimNotice, match="estimated"):
            assert cached(2) == 3
    with pytest.warns(MelsimNotice, match="estimated"), pytest.raises(ZeroDivisionError):
        cached(0)


def test_every_step_runs_but_only_some_are_previewed(clock):
    done = []

    def steps():
        for step in range(8):
            clock.now += 0.15
            done.append(step)
            yield step

    previewed = []
    for step in pacing.paced(steps()):
        previewed.append(step)
        clock.now += 60  # waiting for the browser is not work
    assert previewed == [0, 3, 6]
    assert done == list(range(8))


@pytest.mark.parametrize("seconds", [0, 0.01, 5])
@pytest.mark.parametrize("total", [1, 7, 200])
def test_batches_start_at_one_and_end_at_the_total(clock, seconds, total):
    def work(repeats):
        clock.now = repeats * seconds
        return repeats

    counts = list(pacing.in_batches(total, work))
    assert counts[0] == 1
    assert counts[-1] == total
    for before, after in pairwise(counts):
        assert after > before
        assert (after - before) * seconds <= max(0.41, seconds)
