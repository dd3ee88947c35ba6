"""The phrases that rules describe themselves with."""

import math
from collections.abc import Iterable


def number(value: float) -> str:
    return f"{value:.12g}"


def variables(count: int) -> str:
    return f"{count} variable{'' if count == 1 else 's'}"


def in_range(lower: float, upper: float) -> str:
    if lower == upper:
        return f"exactly {number(lower)}"
    if lower == -math.inf:
        return "unrestricted" if upper == math.inf else f"at most {number(upper)}"
    if upper == math.inf:
        return f"at least {number(lower)}"
    return f"between {number(lower)} and {number(upper)}"


def linear_sum(terms: Iterable[tuple[str, float]], form: str = "{!r}") -> str:
    """Such as 2*'a' - 'b'."""
    words = []
    for name, value in terms:
        factor = "" if abs(value) == 1 else f"{number(abs(value))}*"
        words.append(f"{'-' if value < 0 else '+'} {factor}{form.format(name)}")
    return " ".join(words).removeprefix("+ ") or "0"
