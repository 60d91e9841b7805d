"""Checks on the arguments that many functions share."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from melsim_core.errors import MelsimError, unknown_name


def as_list(value: Any) -> list[Any]:
    """One item or many as a list. A string is one item."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]


def generator(seed: Any, *stream: int) -> np.random.Generator:
    """The random generator for a user's `seed`. Each `stream` is independent of the others.

    A generator that is given as the seed is returned as it is.
    """
    if isinstance(seed, np.random.Generator) and not stream:
        return seed
    return np.random.default_rng([check_whole_number("seed", seed), *stream])


def check_choice(what: str, name: object, known: Collection[str]) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    for other in known:
        if other.lower() == str(name).lower():
            return other
    raise unknown_name(what, name, known)


def check_whole_number(what: str, value: Any, least: int = 0) -> int:
    """`value` as an int, if it is a whole number of at least `least`."""
    is_whole = isinstance(value, (int, Integral)) and not isinstance(value, bool)  # int is quicker
    if not is_whole or int(value) < least:
        raise MelsimError(f"{what} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def check_non_negative(what: str, value: Any) -> float:
    """`value` as a float, if it is a finite number and not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise MelsimError(f"{what} must be a number, 0 or more, not {value!r}.")
    return float(value)
