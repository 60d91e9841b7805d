"""Compiling ahead of need, in several processes: ``python -m melsim_cli.warming``.

A task is a measure's name, or a package of the core that has compiled code. A measure is warmed by
using it, and a package by running the examples in its docstrings. So new code needs no entry here.
"""

import contextlib
import doctest
import functools
import gc
import hashlib
import importlib
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
from tqdm import tqdm

import melsim_core as ms
from melsim_core._support.kernels import machine_code_folder
from melsim_core._support.runtime import thread_count

_CORE = Path(ms.__file__).parent
_SLOWEST = ("d3", "noisy_copy", "ncd_cosiatec", "sung", "schenker", "tree")  # so they start first
_LAST = "heard"  # it uses the code of others, and would wait for them
_MOST_WORKERS = 4  # more would only wait for the slowest task
_NOT_COMPILED = ("emd", "ptd")  # and their library is slow to import


def rating_tasks() -> list[str]:
    """The tasks that let every ready measure compare pairs of melodies, and be scored."""
    # Measures of one class share their code, so a second would only wait for the first.
    first_of_class: dict[type, str] = {}
    for name in [*_SLOWEST, *ms.MEASURES]:
        first_of_class.setdefault(type(ms.MEASURES[name]), name)
    names = dict.fromkeys([*first_of_class.values(), *ms.MEASURES])
    wanted = [name for name in names if name not in (*_NOT_COMPILED, _LAST)]
    return [*wanted, f"{ms.__name__}.metrics", _LAST]


def all_tasks() -> list[str]:
    """The tasks that leave nothing to compile."""
    packages = set()
    for file in _CORE.rglob("*.py"):
        if b"compiled(" in file.read_bytes():
            packages.add(file.relative_to(_CORE).parts[0].removesuffix(".py"))
    public = [f"{ms.__name__}.{name}" for name in sorted(packages) if not name.startswith("_")]
    return list(dict.fromkeys([*rating_tasks(), *public]))


@contextlib.contextmanager
def in_background(tasks: Sequence[str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Work on the tasks that are not yet done, until the block ends. Gives the processes."""
    waiting = _unfinished(tasks)
    workers = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # examples write files
        try:
            for _ in range(min(len(waiting), thread_count(), _MOST_WORKERS)):
                workers.append(_start_worker(waiting, folder))
            yield workers
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()


def _start_worker(tasks: Sequence[str], folder: str) -> subprocess.Popen[bytes]:
    """A silent process that imports the same melsim as this one."""
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-m", "melsim_cli.warming", *tasks],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def warm_up() -> None:
    """Do every task, and show the progress. A task that fails is left to compile on first use."""
    tasks = all_tasks()
    with in_background(tasks) as workers:
        if not workers:
            return
        print("melsim: compiling fast code for this computer (a minute, once)", file=sys.stderr)
        shown = "{bar:30} {n} of {total} parts, {elapsed}"
        with tqdm(total=len(tasks), bar_format=shown, leave=False, disable=None) as bar:
            while any(worker.poll() is None for worker in workers):
                bar.n = len(tasks) - len(_unfinished(tasks))
                bar.refresh()
                time.sleep(0.2)


@functools.cache
def _receipts() -> Path | None:
    """The folder that has a file for each finished task. None if machine code cannot be kept."""
    folder = machine_code_folder()
    if folder is None:
        return None
    # numba drops a file's code when its time changes, even if its text does not.
    times = [file.stat().st_mtime_ns for file in sorted(_CORE.rglob("*.py"))]
    return folder / hashlib.sha256(repr(times).encode()).hexdigest()[:16]


def _unfinished(tasks: Sequence[str]) -> list[str]:
    receipts = _receipts()
    return [task for task in tasks if receipts and not (receipts / task).exists()]


def _tunes() -> "ms.Collection":
    """Some melodies to try a measure on."""
    onsets = [0, 1, 1.5, 2, 4, 5, 6, 7, 8, 9, 9.5, 10]
    pitches = [60, 62, 64, 65, 67, 69, 67, 64, 65, 64, 62, 60]
    return ms.Collection(
        ms.Melody(pitches[k:] + pitches[:k], onsets, id=str(k), key="C", metre="4/4")
        for k in range(3)
    )


def _use_measure(name: str) -> None:
    tunes = list(_tunes())
    ms.MEASURES[name].pairs(tunes, tunes[::-1])


def _run_examples(package: str) -> None:
    folders = getattr(importlib.import_module(package), "__path__", [])
    inside = [found.name for found in pkgutil.walk_packages(folders, f"{package}.")]
    for name in [package, *inside]:
        doctest.testmod(importlib.import_module(name), extraglobs={"ms": ms})


def _use_every_way() -> None:
    """Matrices, searches and alignments can have compiled code of their own."""
    tunes = _tunes()
    for measure in ms.MEASURES.values():
        ms.pairwise(tunes, measure=measure)
        ms.search(tunes[0], tunes, measure=measure)
        if isinstance(measure, ms.measures.AligningMeasure):
            measure.align(tunes[0], tunes[1])


def _work(tasks: Sequence[str]) -> None:
    """Do each task that no other process has taken."""
    receipts = _receipts()
    if receipts is None:
        return
    receipts.mkdir(parents=True, exist_ok=True)
    gc.disable()  # the process is short-lived, and collecting would add a twentieth to its time
    for task in tasks:
        lock = filelock.FileLock(receipts / f"{task}.lock", timeout=0)
        with contextlib.suppress(filelock.Timeout), lock:
            if (receipts / task).exists():
                continue
            if task in ms.MEASURES:
                _use_measure(task)
            else:
                _run_examples(task)
            if task == ms.measures.__name__:
                _use_every_way()
            (receipts / task).touch()


if __name__ == "__main__":
    if sys.argv[1:]:
        _work(sys.argv[1:])
    else:
        warm_up()
