"""Compiled functions whose machine code is kept on disk.

This file and compiler.py hold all use of numba's private classes. That use is the reason for the
upper bound on its version.
"""

import contextlib
import functools
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher

from .compiler import EntryCompiler, PlainCallee, compile_quickly

COMPILING = "melsim is compiling fast code for this computer. This takes some seconds, once."
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PATIENCE = 120  # seconds to wait for another process that is compiling the same function
_FINGERPRINTS: dict[str, str] = {}


def in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


@functools.cache
def log_compiling() -> None:
    logging.getLogger("melsim").warning(COMPILING)


@contextlib.contextmanager
def _announced() -> Iterator[None]:
    """Say that code is being compiled. A notebook shows that only for as long as it lasts."""
    if not in_notebook():
        log_compiling()
        yield
        return
    print(f"\r{COMPILING}", end="", flush=True)
    try:
        yield
    finally:
        print("\r" + " " * len(COMPILING), end="\r", flush=True)


@functools.cache
def _hash_of(folder: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))).hexdigest()


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the code that a compiled function can depend on.

    That is its folder, this one, and the folders of the compiled functions that its module imports.
    """
    module = function.__module__
    if module not in _FINGERPRINTS:
        imported = [value for value in function.__globals__.values() if isinstance(value, Kernel)]
        others = sorted({_FINGERPRINTS.get(other.py_func.__module__, "") for other in imported})
        folders = [Path(inspect.getfile(function)).parent, Path(__file__).parent]
        hashes = "".join([*map(_hash_of, folders), *others])
        _FINGERPRINTS[module] = hashlib.sha256(hashes.encode()).hexdigest()
    return _FINGERPRINTS[module]


class _Cache(FunctionCache):
    """numba's disk cache, made to notice changes in other modules and to survive damage.

    A process that misses takes a lock, so that others wait for its result and do not compile too.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = _fingerprint(function)
        self.while_compiling = contextlib.ExitStack()

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), self._sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        loaded = self._load(sig, target_context)
        if loaded is not None:
            return loaded

        import filelock

        self.while_compiling.enter_context(_announced())
        lock_file = Path(self.cache_path, f"{self._impl.filename_base}.lock")
        with contextlib.suppress(OSError, NotImplementedError):  # without a lock, both compile
            self.while_compiling.enter_context(filelock.FileLock(lock_file, timeout=_PATIENCE))
        return self._load(sig, target_context)

    def _load(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only means compiling again
            super().save_overload(sig, data)


def machine_code_folder() -> Path | None:
    """A folder among the cached machine code, for this numba, Python and processor alone.

    None if there is nowhere to write.
    """
    try:
        cache = FunctionCache(machine_code_folder)
    except RuntimeError:
        return None
    processor = CPUDispatcher.targetdescr.target_context.codegen().magic_tuple()
    setting = repr((numba.__version__, sys.version, processor))
    return Path(cache.cache_path, hashlib.sha256(setting.encode()).hexdigest()[:16])


class Kernel(CPUDispatcher):
    """A function as Python calls it. Compiled code that names it gets its callee instead."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        options = _OPTIONS | options
        self._callee = PlainCallee(function, options)
        super().__init__(function, targetoptions=options, pipeline_class=EntryCompiler)
        with contextlib.suppress(RuntimeError):  # with nowhere to write, compile on every run
            self._cache = _Cache(function)

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_

    def compile(self, sig: Any) -> Any:
        return compile_quickly(functools.partial(self._load_or_compile, sig))

    def _load_or_compile(self, sig: Any) -> Any:
        with contextlib.ExitStack() as stack:
            if isinstance(self._cache, _Cache):
                self._cache.while_compiling = stack
            return super().compile(sig)
