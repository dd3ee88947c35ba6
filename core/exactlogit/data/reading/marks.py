"""The cells that stand for a missing value. A number matches by value, however it is written."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from exactlogit.data.options import MISSING_MARKS, marks_of
from exactlogit.data.reading.notation import OTHER_MARK, parse_number, split_unit
from exactlogit.data.reading.table import Cells, Coded, Table, Value, is_missing, plain_text
from exactlogit.errors import listed


def without_marks(table: Table, name: str, marks: Sequence[str]) -> Cells:
    """A column with its texts trimmed, and blank wherever it holds one of the marks."""
    cells, (texts, numbers) = table.columns[name], _texts_and_numbers(tuple(marks))
    if not isinstance(cells, Coded):
        if not numbers:
            return cells
        held = np.array(numbers, np.float32 if cells.dtype == np.float32 else float)
        return np.where(np.isin(cells, held), np.nan, cells)
    values = [plain_text(v) if isinstance(v, str) else v for v in cells.values]
    kept = [None if isinstance(v, str) and v.casefold() in texts else v for v in values]
    if numbers:
        meant = _numbers_meant(table, name, values)
        kept = [None if n in numbers else v for v, n in zip(kept, meant, strict=True)]
    return cells.recoded(kept)


def unmatched_marks(table: Table, names: Iterable[str], declared: Sequence[str]) -> list[str]:
    """A note on the user's own marks that none of these columns holds, which may be misspelled."""
    marks = {name: marks_of(name, declared) for name in names}
    with_their_own = {entry.rpartition("=")[0] for entry in declared}
    unmatched = []
    for entry in declared:
        column, _, mark = entry.rpartition("=")
        where = [n for n in marks if (n == column if column else n not in with_their_own)]
        own = where and mark and mark not in MISSING_MARKS
        if own and not any(_holds(table, name, mark) for name in where):
            unmatched.append(entry)
    return [f"These missing marks matched no value: {listed(unmatched)}."] * bool(unmatched)


def _holds(table: Table, name: str, mark: str) -> bool:
    before, after = (is_missing(without_marks(table, name, m)).sum() for m in ([], [mark]))
    return bool(after > before) or mark in table.about(name).marks


def _numbers_meant(table: Table, name: str, values: Sequence[Value]) -> list[float | None]:
    codes = table.about(name).codes
    bare = {value: split_unit(value)[0] for value in values if isinstance(value, str)}
    decimal = table.notation.decimal_of(list(bare.values()))

    def number(text: str) -> float | None:
        usual = codes.get(text, parse_number(bare[text], decimal))
        return parse_number(bare[text], OTHER_MARK[decimal]) if usual is None else usual

    return [number(value) if isinstance(value, str) else value for value in values]


@lru_cache
def _texts_and_numbers(marks: tuple[str, ...]) -> tuple[set[str], list[float]]:
    numbers = [number for mark in marks if (number := parse_number(mark, ".")) is not None]
    # A fraction such as -99.9 may have been through single precision.
    rounded = [float(np.float32(number)) for number in numbers if number % 1]
    return {"", *map(str.casefold, marks)}, numbers + rounded
