"""Literals, names and clauses, spelled so that the three databases read them alike."""

import math
import unicodedata
from collections.abc import Iterable, Sequence

from exactlogit.data.encoding.sources import INVISIBLE
from exactlogit.errors import InputError

LONGEST_SUM = 200  # SQLite nests expressions at most 1000 deep

IS_SQLITE = "CAST('inf' AS DOUBLE PRECISION) = 0"
INFINITY = f"CAST(CASE WHEN {IS_SQLITE} THEN '9e999' ELSE 'inf' END AS DOUBLE PRECISION)"


def number(value: float) -> str:
    """With an exponent, a literal is a float rather than a decimal of limited range."""
    digits = repr(float(value))  # `inf` is a column that the query defines
    digits += "" if "e" in digits or math.isinf(value) else "e0"
    return f"({digits})" if digits.startswith("-") else digits


def text(value: str) -> str:
    """A backslash is cut from a pair, which works whether or not it is taken as an escape."""
    first, *rest = (_quoted(part, "'") for part in value.split("\\"))
    return "(" + r" || SUBSTR('\\', 1, 1) || ".join([first, *rest]) + ")" if rest else first


def is_blank(character: str) -> bool:
    """Whether it is a space of some kind that a terminal can be given as it is."""
    return character in "\t\n" + INVISIBLE or unicodedata.category(character) == "Zs"


def identifier(name: str) -> str:
    return _quoted(name, '"')


def among(subject: str, literals: Iterable[str]) -> str:
    return f"{subject} IN ({', '.join(dict.fromkeys(literals))})"


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", subject: str = "") -> str:
    """A CASE with a line for each branch."""
    lines = [f"WHEN {test} THEN {value}" for test, value in branches]
    lines += [f"ELSE {otherwise}"] * (otherwise != "NULL")
    return "\n      ".join([f"CASE {subject}".rstrip(), *lines]) + "\n    END"


def total(terms: Sequence[str]) -> str:
    if len(terms) <= LONGEST_SUM:
        return "\n    + ".join(terms)
    starts = range(0, len(terms), LONGEST_SUM)
    return total([f"({total(terms[start : start + LONGEST_SUM])})" for start in starts])


def step(name: str, columns: Iterable[str], source: str | None) -> str:
    """An entry of WITH. Unless it is materialised, a column is computed anew at each mention."""
    listing = ",\n    ".join(columns)
    rest = f"\n  FROM {source}" if source else ""
    return f"{name} AS MATERIALIZED (SELECT\n    {listing}{rest})"


def _quoted(value: str, quote: str) -> str:
    if "\0" in value:
        raise InputError(f"SQL cannot hold {value!r}, for it has a NUL character. Rename it.")
    return quote + value.replace(quote, 2 * quote) + quote
