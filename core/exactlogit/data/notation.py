"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

OTHER_MARK = {".": ",", ",": "."}
SPACERS = " '\u2019\u00a0\u202f"  # these only ever group thousands
MINUS_SIGN = "\u2212"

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


def parse_number(text: str, decimal: str) -> float | None:
    text = text.replace(MINUS_SIGN, "-")
    return float(text.translate(_TO_PYTHON[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    return any(parse_number(text, mark) is not None for mark in OTHER_MARK)


@dataclass(frozen=True)
class Notation:
    """A table's decimal mark, and how sure we are of it."""

    decimal: str = "."
    doubtful: str = ","  # marks for which nothing tells whether 1,234 is about 1 or about 1000
    stated: bool = False

    @classmethod
    def infer(cls, sample: Iterable[str], stated: str | None, separator: str = ",") -> "Notation":
        """Side with the cells that can be read only one way."""
        if stated:
            return cls(stated, doubtful="", stated=True)
        texts = [text.strip().replace(MINUS_SIGN, "-") for text in sample]
        # What reads both ways counts for both marks, and so for neither.
        points, commas = (sum(map(bool, map(_NUMBER[mark].fullmatch, texts))) for mark in ".,")
        if commas > points and separator != ",":
            return cls(",", doubtful="")
        if points > commas:
            return cls(".", doubtful="")
        return cls(".", doubtful="," if separator == "," else ".,")

    def ambiguous(self, texts: Sequence[str]) -> set[str]:
        """Which of a column's numbers could as well be a thousand times larger or smaller."""
        if not (doubtful := self._doubtful_in(texts)):
            return set()
        matches = filter(None, map(_EITHER_WAY.fullmatch, texts))
        return {match[0] for match in matches if match[1] in doubtful}

    def _doubtful_in(self, texts: Sequence[str]) -> str:
        grouping = OTHER_MARK[self.decimal]
        if self.stated or any(grouping in t and not _EITHER_WAY.fullmatch(t) for t in texts):
            return ""
        # Among 0.75 and 1.5, or beside 2500, a lone 1,250 is likelier a slip than a thousand.
        if any(self.decimal in text or re.search(r"\d{4}", text) for text in texts):
            return self.doubtful + grouping
        return self.doubtful
