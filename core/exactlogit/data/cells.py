"""What a column holds: numbers or categories. One that could be either is refused."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.data.notation import is_number, parse_number
from exactlogit.data.options import marks_of
from exactlogit.data.table import MISSING, Cells, Coded, Table, Value, as_text, plain_text, subject
from exactlogit.errors import InputError

BOOLEANS = {"false": False, "true": True}
FEW_LEVELS = 10
MANY_LEVELS = 100

_DATE = re.compile(r"\d{1,4}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d{2,4}([ T]\d\d?:.*)?")
_DURATION = re.compile(r"-?\d+ days?,? \+?\d+:\d\d:[\d.]+")
_AMOUNT = re.compile(r"[-+(]?[$€£¥] ?-?[\d., ]+\)?|[-+]?[\d., ]+\s?[$€£¥%-]|\([\d., ]+\)")
_DRESSED_NUMBER = re.compile(r"\W*\d[\d.,]*\D*|[A-Z]{3} -?[\d.,]+")  # (12.5), 12 kg, EUR 12


def tidied(table: Table, names: Iterable[str], missing_marks: Sequence[str]) -> Table:
    """Just these columns, each tidied with the marks that apply to it."""
    marks = {name: marks_of(name, missing_marks) for name in names}
    return table.with_columns({n: tidy(table.columns[table.find(n)], marks[n]) for n in marks})


def tidy(cells: Cells, missing_marks: Sequence[str]) -> Cells:
    """Trim the texts, and blank what stands for a missing value."""
    marks, numbers = _texts_and_numbers(tuple(missing_marks))
    if not isinstance(cells, Coded):
        return np.where(np.isin(cells, numbers), np.nan, cells) if numbers else cells

    def trimmed(value: Value) -> Value | None:
        text = plain_text(value) if isinstance(value, str) else None
        if text is None:
            return None if value in numbers else value
        marked = text.casefold() in marks or (numbers and parse_number(text, ".") in numbers)
        return None if marked else text

    return cells.recoded([trimmed(value) for value in cells.values])


@lru_cache
def _texts_and_numbers(marks: tuple[str, ...]) -> tuple[set[str], list[float]]:
    numbers = [number for mark in marks if (number := parse_number(mark, ".")) is not None]
    return {"", *map(str.casefold, marks)}, numbers


def is_missing(cells: Cells) -> Bools:
    return cells.codes == MISSING if isinstance(cells, Coded) else np.isnan(cells)


def settle(table: Table, name: str, observations: float) -> Cells:
    """A column that nobody gave a type, as numbers or else as categories."""
    cells = table.columns[name]
    if isinstance(cells, Coded) and cells.declared:
        return cells
    if not isinstance(cells, Coded) or _mostly_numbers(cells):
        return as_numbers(table, name)
    _require_categories(table, name, cells, observations)
    return cells


def as_numbers(table: Table, name: str) -> Floats:
    """A column's numbers, with NaN for missing, or an error for its first other value."""
    cells = table.columns[name]
    numbers = _parse(table, name, cells) if isinstance(cells, Coded) else np.asarray(cells, float)
    if (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"{subject(name)} holds infinity in {table.where(int(infinite.argmax()))}. "
            "Replace it with a number, or leave the cell empty to count it as missing."
        )
    return numbers


def as_levels(cells: Cells) -> Coded:
    """A column's values as the names of levels."""
    coded = as_coded(cells)
    return coded.recoded([as_text(value) for value in coded.values])


def as_coded(cells: Cells) -> Coded:
    if isinstance(cells, Coded):
        return cells
    values, codes = np.unique(cells, return_inverse=True)
    present = [value if value == value else None for value in values.tolist()]
    return Coded.from_codes(codes, present, declared=False, ordered=False)


def read_value(value: Value, decimal: str = ".") -> float | None:
    """The number or boolean that a value stands for, if any."""
    if not isinstance(value, str):
        return value
    return BOOLEANS.get(value.casefold(), parse_number(value, decimal))


def _parse(table: Table, name: str, cells: Coded) -> Floats:
    numbers = [read_value(value, table.notation.decimal) for value in cells.values]
    if None in numbers:
        raise _not_a_number(table, name, *cells.first([number is None for number in numbers]))
    if ambiguous := table.notation.ambiguous([v for v in cells.values if isinstance(v, str)]):
        row, value = cells.first([value in ambiguous for value in cells.values])
        raise InputError(
            f"{subject(name)} holds {value!r} in {table.where(row)}, where the mark could be "
            "a decimal one or could group thousands. Correct the value, or set the option "
            "`decimal` to '.' or ','."
        )
    return cells.spread(numbers, np.nan)


def _not_a_number(table: Table, name: str, row: int, value: Value) -> InputError:
    found = f"{subject(name)} should hold numbers, but has {value!r:.60} in {table.where(row)}"
    if is_number(str(value)):
        return InputError(
            f"{found}, and the decimal mark is taken to be {table.notation.decimal!r}. "
            "Correct the value, or set the option `decimal`."
        )
    return InputError(
        f"{found}. Correct the value, add it to the option `missing_marks`, or name the column "
        "in `categorical` or `drop`."
    )


def _mostly_numbers(cells: Coded) -> bool:
    # With more values than these a column is numbers or is refused, so they decide as well as all.
    values, counts = cells.values[: 10 * MANY_LEVELS], cells.counts()[: 10 * MANY_LEVELS]
    numeric = np.array([read_value(v) is not None or is_number(str(v)) for v in values], bool)
    by_rows = 2 * counts[numeric].sum() >= counts.sum()
    return bool(by_rows or numeric.sum() > max(FEW_LEVELS, len(numeric) / 2))


def _require_categories(table: Table, name: str, cells: Coded, observations: float) -> None:
    """Refuse text that is not what a modeller means by categories."""
    levels = len(cells.values)
    many = levels > FEW_LEVELS

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(str(value))) for value in cells.values) > levels

    if mostly(_DATE) or mostly(_DURATION):
        kind, remedy = "dates or durations", "Turn them into numbers, such as a count of days"
    elif mostly(_AMOUNT) or (many and mostly(_DRESSED_NUMBER)):
        kind, remedy = "numbers with units or symbols", "Write them as plain numbers"
    elif levels > MANY_LEVELS or (many and 2 * levels > observations) or 4 < levels == observations:
        kind, remedy = f"{levels:,} different texts, as an ID or free text does", "Group them"
    else:
        return
    row, value = cells.first([read_value(value) is None for value in cells.values])
    raise InputError(
        f"{subject(name)} holds {kind}, starting with {value!r:.60} in {table.where(row)}. "
        f"{remedy}, leave the column out with the option `drop`, or name it in `categorical` "
        "to give each value a coefficient."
    )
