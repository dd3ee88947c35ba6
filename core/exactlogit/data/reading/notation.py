"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $1,234 or 12.5%."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

OTHER_MARK = {".": ",", ",": "."}
SPACERS = " '\u2019\u00a0\u202f"  # these only ever group thousands
MINUS_SIGN = "\u2212"
CELLS_COUNTED = 100

_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{other}{SPACERS}])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:e[+-]?\d+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for mark, other in OTHER_MARK.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", other + SPACERS) for mark, other in OTHER_MARK.items()}
_EITHER_WAY = re.compile(rf"[+\-{MINUS_SIGN}]?[1-9]\d{{0,2}}([.,])\d{{3}}")
_GROUPED_MONEY = re.compile(r"[-(]?(US)?[$£¥€]-?\d{1,3},\d{3}\)?")
_CURRENCY = r"[A-Z]{0,2}\$|[¢£¥\u20a0-\u20c0]|USD|EUR|GBP|CHF"
_UNIT = re.compile(rf"^([-+(]?)({_CURRENCY})\s*|\s*({_CURRENCY}|%)(\)?)$")


def parse_number(text: str, decimal: str) -> float | None:
    text = text.replace(MINUS_SIGN, "-")
    return float(text.translate(_TO_PYTHON[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    text = text.replace(MINUS_SIGN, "-")
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def split_unit(text: str) -> tuple[str, str]:
    """A text without its currency or percent sign, and that sign. ($5) is an accountant's -5."""
    signed = text.replace(MINUS_SIGN, "-")
    if not (match := _UNIT.search(signed)):
        return text, ""
    number = (match[1] or "") + signed[: match.start()] + signed[match.end() :] + (match[4] or "")
    if number.startswith("(") and number.endswith(")"):
        number = "-" + number[1:-1]
    return number, match[2] or match[3]


def shared_unit(texts: Sequence[str]) -> str:
    """The currency or percent sign that most of these numbers have, if any."""
    parts = map(split_unit, texts[:CELLS_COUNTED])
    units = Counter(unit for number, unit in parts if is_number(number))
    return max(units, key=units.__getitem__, default="")


def shown_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the cells that can be read only one way, if there are any."""
    marks = Counter(islice(filter(None, map(only_mark, texts)), CELLS_COUNTED))
    return max(marks, key=marks.__getitem__, default=None)


def only_mark(text: str) -> str | None:
    """The decimal mark under which alone this text is a number."""
    if text.isdigit() or _EITHER_WAY.fullmatch(text):
        return None
    marks = [mark for mark in OTHER_MARK if parse_number(text, mark) is not None]
    return marks[0] if len(marks) == 1 else None


@dataclass(frozen=True)
class Notation:
    """What is known of the decimal mark, beside a column's own cells."""

    stated: str | None = None  # by the caller, for every cell
    expected: str | None = None  # as stated when the model was trained, for cells such as 1.234
    shown: frozenset[str] = frozenset()  # by the file's columns of numbers that are in use
    separator: str | None = None  # between the fields of a text file

    @property
    def decimal(self) -> str:
        return self.stated or self._agreed() or "."

    @property
    def allows_comma(self) -> bool:
        """Whether "1,2" is a number. In a frame or between commas it may as well be a list."""
        return self.separator not in (None, ",") or "," in (self.stated, self.expected)

    @property
    def points_only(self) -> bool:
        return self.separator == "," and not self.allows_comma

    def decimal_of(self, texts: Sequence[str]) -> str:
        """A column's decimal mark. Its own cells come before anything that is not stated."""
        return self.stated or (shown_mark(texts) or self.decimal if self.allows_comma else ".")

    def of_money(self, texts: Iterable[str]) -> "Notation":
        """Whoever writes $52,300 means thousands."""
        grouped = not self.expected and any(map(_GROUPED_MONEY.fullmatch, texts))
        return replace(self, expected=".") if grouped else self

    def ambiguous(self, texts: Sequence[str]) -> set[str]:
        """Which of a column's numbers could as well be a thousand times larger or smaller."""
        if self.stated or not any(map(_EITHER_WAY.fullmatch, texts)):
            return set()
        doubtful = self._doubtful_in(texts)
        matches = filter(None, map(_EITHER_WAY.fullmatch, texts if doubtful else ()))
        return {match[0] for match in matches if match[1] in doubtful}

    def _doubtful_in(self, texts: Sequence[str]) -> str:
        if not (self._agreed() or shown_mark(texts)):
            return "," if self.points_only else ".,"
        decimal = self.decimal_of(texts)
        grouping = OTHER_MARK[decimal]
        grouped = (grouping in text and not _EITHER_WAY.fullmatch(text) for text in texts)
        if decimal == self.expected or any(grouped) or not any(grouping in t for t in texts):
            return ""
        # Among 0.75 and 1.5, or beside 2500, a lone 1,250 is likelier a slip than a thousand.
        return grouping * any(decimal in text or bool(re.search(r"\d{4}", text)) for text in texts)

    def _agreed(self) -> str | None:
        marks = self.shown.union(self.expected or "")
        return min(marks) if len(marks) == 1 else None
