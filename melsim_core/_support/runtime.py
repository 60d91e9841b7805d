"""Compiling, threading and progress: how every long computation in melsim runs."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
from tqdm import tqdm

from .kernels import Kernel, in_notebook

T = TypeVar("T")


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorator: compile with numba, release the GIL and keep the machine code on disk."""
    return lambda function: Kernel(function, options)


def thread_count() -> int:
    """How many threads to use: one for each core, or ``NUMBA_NUM_THREADS``."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or vars(numba.config)["NUMBA_NUM_THREADS"])


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix="melsim")


def in_threads(work: Callable[[slice], T], count: int, *, grain: int = 64) -> list[T]:
    """Call `work` on consecutive slices of ``range(count)`` in threads; return its results.

    `grain` is the fewest items worth a thread. The slices depend on the number of threads, so
    `work` must treat each item alone.
    """
    threads = thread_count() if count >= 2 * grain else 1
    if threads == 1:
        return [work(slice(0, count))]
    pieces = min(count // grain, 8 * threads)
    pieces = pieces // threads * threads or pieces
    waiting = list(range(pieces))
    results = {}
    turns = iter(waiting)

    def take_turns() -> None:
        try:
            for k in turns:
                results[k] = work(slice(count * k // pieces, count * (k + 1) // pieces))
        finally:
            waiting.clear()  # after an error or an interrupt, the other threads stop too

    others = [_pool(threads, os.getpid()).submit(take_turns) for _ in range(threads - 1)]
    take_turns()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[k] for k in range(pieces)]


def progress(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """Iterate, with a progress bar in a terminal or notebook once two seconds have passed."""
    # Notebooks colour standard error red. Elsewhere, `disable=None` spares pipes and logs the bar.
    file, disable = (sys.stdout, False) if in_notebook() else (sys.stderr, None)
    # Nested bars share one line, since a notebook cannot move its cursor up.
    shown = {"delay": 2, "mininterval": 0.5, "leave": False, "position": 0}
    return tqdm(items, what, total, file=file, disable=disable, **shown)
