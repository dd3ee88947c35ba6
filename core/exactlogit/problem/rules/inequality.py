"""Reads a linear rule from text such as "2*age + income <= smoker + 2"."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from exactlogit.errors import InputError
from exactlogit.problem.rules.selection import Linear

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_IN_WORD = r"[^\s+\-*<>=]"
COEFFICIENT = r"(?:beta|coef)\[(?:`[^`]+`|(?:[^\[\]]|\[[^\[\]]*\])+)\]"
_MIRRORED = {"<=": ">=", ">=": "<="}

Side = dict[str | None, float]  # the key None holds the constant


def parse_inequality(text: str, term: re.Pattern[str]) -> list[Linear]:
    """One rule for each comparison in the text. A name that looks like a number needs backticks."""
    rest = text.strip()
    sides: list[Side] = [defaultdict(float)]
    relations: list[str] = []
    while rest:
        found = term.match(rest)
        if not found or (sides[-1] and not found["sign"]):
            raise _unreadable(text)
        size = float(found["factor"] or found["constant"] or 1)
        sides[-1][found["name"] or found["quoted"]] += -size if found["sign"] == "-" else size
        if found["relation"]:
            relations.append(found["relation"])
            sides.append(defaultdict(float))
        rest = rest[found.end() :]
    if not relations or not sides[-1]:
        raise _unreadable(text)
    return list(_compared(text, sides, relations))


def term_pattern(known: Iterable[str]) -> re.Pattern[str]:
    """Known names come first, the longest before all, since they may hold spaces and signs."""
    names = sorted((n for n in known if not re.fullmatch(_NUMBER, n)), key=len, reverse=True)
    word = "|".join([*map(re.escape, names), COEFFICIENT, rf"(?![\d.]){_IN_WORD}+"])
    name = rf"(?:`(?P<quoted>[^`]+)`|(?P<name>{word}))"
    term = rf"(?:(?P<factor>(?>{_NUMBER}))\s*\*?\s*)??{name}|(?P<constant>{_NUMBER})"
    relation = r"(?P<relation><=|>=|==?)"
    return re.compile(rf"(?P<sign>[-+])?\s*(?:{term})(?!{_IN_WORD})\s*{relation}?\s*")


def _compared(text: str, sides: list[Side], relations: list[str]) -> Iterator[Linear]:
    for (left, right), relation in zip(pairwise(sides), relations, strict=True):
        if left.keys() == {None}:  # "1 <= a + b" reads as "a + b >= 1"
            left, right, relation = right, left, _MIRRORED.get(relation, relation)
        names = [name for name in left | right if name is not None]
        if not names:
            raise _unreadable(text)
        limit = right.get(None, 0) - left.get(None, 0)
        yield Linear(
            {name: left.get(name, 0) - right.get(name, 0) for name in names},
            lower=None if relation == "<=" else limit,
            upper=None if relation == ">=" else limit,
        )


def _unreadable(text: str) -> InputError:
    return InputError(
        f"Cannot read the linear rule {text!r}. Write it like '2*a + b - c <= 2', with <=, >= or "
        "=, and put a name in backticks if it looks like a number."
    )
