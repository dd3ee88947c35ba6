"""Small things that every engine needs."""

from math import inf

from exactlogit.plugin import InputError

INFINITY = 1e20  # solvers write infinity as a number of this size, or a larger one


def unclipped(value: float) -> float:
    return value if abs(value) < INFINITY else value * inf


def refused_option(solver: str, name: str, value: object) -> InputError:
    return InputError(f"{solver} has no option {name!r} that takes the value {value!r}.")
