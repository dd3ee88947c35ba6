"""Small things that every engine needs."""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any

from exactlogit.plugin import InputError

INFINITY = 1e20  # solvers write infinity as a number of this size, or a larger one


def unclipped(value: float) -> float:
    return value if abs(value) < INFINITY else value * inf


def refused_option(solver: str, name: str, value: object) -> InputError:
    return InputError(f"{solver} has no option {name!r} that takes the value {value!r}.")


def set_options(solver: str, options: Mapping[str, Any], put: Callable[[str, Any], object]) -> None:
    for name, value in options.items():
        try:
            put(name, value)
        except Exception as error:  # each library has its own, and several
            raise refused_option(solver, name, value) from error
