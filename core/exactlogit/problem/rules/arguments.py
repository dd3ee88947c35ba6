"""Checks what a rule is given: names, counts and numbers, in any of their natural forms."""

import math
from collections.abc import Iterable
from typing import Any

from exactlogit.errors import InputError

Name = str | int
Names = Name | Iterable[Name]


def is_collection(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes)


def is_mapping(given: Any) -> bool:
    """True for a pandas Series too."""
    return hasattr(given, "items")


def distinct_names(given: Any) -> tuple[str, ...]:
    """The names in a name or in nested collections of names, each once and in order."""
    if not is_collection(given):
        return (str(given),)
    return tuple(dict.fromkeys(name for item in given for name in distinct_names(item)))


def as_number(given: Any, what: str, *, least: float = -math.inf) -> float:
    """A finite number, which may arrive as text."""
    try:
        number = float(given)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{what} must be a finite number, not {given!r}.")
    if number < least:
        raise InputError(f"{what} must be at least {least:g}, not {given!r}.")
    return number


def as_count(given: Any, what: str) -> int:
    number = as_number(given, what, least=0)
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {given!r}.")
    return int(number)


def as_range(lower: Any, upper: Any, what: str) -> tuple[float, float]:
    """Two ends in order. None, an empty text or an infinity leaves an end open."""
    low = _end(lower, -math.inf, f"The lower bound on {what}")
    high = _end(upper, math.inf, f"The upper bound on {what}")
    if low > high:
        raise InputError(
            f"The lower bound on {what} ({low:g}) is above its upper bound ({high:g})."
        )
    return low, high


def _end(given: Any, open_end: float, what: str) -> float:
    is_open = given is None or str(given).strip().lstrip("+") in ("", str(open_end))
    return open_end if is_open else as_number(given, what)


def as_values(given: Any, what: str, *, least: float = -math.inf) -> tuple[tuple[str, float], ...]:
    """A number for each name, as pairs so that a rule stays hashable."""
    try:
        values = dict(given)
    except (TypeError, ValueError):
        raise InputError(f"Give each {what} by name, as in {{'age': 2}}, not {given!r}.") from None
    return tuple(
        (str(name), as_number(value, f"The {what} of {name!r}", least=least))
        for name, value in values.items()
    )
