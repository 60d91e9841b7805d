"""A cache that can say what it holds, and that repeats its notices."""

import warnings
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from melsim_core.errors import MelsimNotice

T = TypeVar("T")


class Cached(Generic[T]):
    """A function that remembers its results: all of them, or the `most` that were used last.

    A panel shows the notices that arise as it draws. So a remembered result gives its notices
    again. A panel asks `has` before a slow call, and shows a preview first if the answer is no.
    """

    def __init__(self, function: Callable[..., T], most: int | None = None) -> None:
        self._function = function
        self._most = most
        self._results: dict[tuple[Hashable, ...], tuple[T, list[warnings.WarningMessage]]] = {}

    def has(self, *arguments: Any) -> bool:
        """Whether the result for these arguments is already known."""
        return arguments in self._results

    def __call__(self, *arguments: Any) -> T:
        caught: list[warnings.WarningMessage] = []
        try:
            if arguments in self._results:
                result, caught = self._results.pop(arguments)
            else:
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", MelsimNotice)
                    result = self._function(*arguments)
            self._results[arguments] = result, caught
            if self._most is not None and len(self._results) > self._most:
                del self._results[next(iter(self._results))]
            return result
        finally:
            for warning in caught:
                warnings.warn(warning.message, stacklevel=2)
