"""What a column holds: numbers or categories. One that could be either is refused."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.options import marks_of
from exactlogit.data.reading.dates import are_months, is_date
from exactlogit.data.reading.marks import without_marks
from exactlogit.data.reading.notation import is_number, parse_number, shared_unit, split_unit
from exactlogit.data.reading.table import Cells, Coded, Table, Value, as_text, subject
from exactlogit.errors import InputError

BOOLEANS = {"false": False, "true": True}
FEW_LEVELS = 10
MANY_LEVELS = 100

_AMOUNT = re.compile(r"[\d., ]+-|\([\d., ]+\)")  # negative, as accountants write it
_DRESSED_NUMBER = re.compile(r"\W*\d[\d.,]*\D*|[A-Z]{3} -?[\d.,]+")  # 12 kg, SEK 12


def tidied(table: Table, names: Iterable[str], missing_marks: Sequence[str]) -> Table:
    """Just these columns, without their missing marks. No other has a say in their notation."""
    own = {name: table.find(name) for name in names}
    in_use = set(own.values()).difference(table.index)
    shown = frozenset(filter(None, (table.about(name).decimal for name in in_use)))
    table = replace(table, notation=replace(table.notation, shown=shown))
    columns, written = {}, {}
    for name, found in own.items():
        about = table.about(found)
        if about.fault:
            raise InputError(f"{subject(found)} {about.fault}")
        cells = columns[name] = without_marks(table, found, marks_of(name, missing_marks))
        unit = shared_unit(_texts(cells)) if isinstance(cells, Coded) and not about.codes else ""
        written[name] = replace(about, unit=unit) if unit else about
    return replace(table, columns=columns, written=written)


def settle(table: Table, name: str, observations: float) -> Cells:
    """A column that nobody gave a type, as numbers or else as categories."""
    cells = table.columns[name]
    if isinstance(cells, Coded) and cells.declared:
        return cells
    if not isinstance(cells, Coded) or (_mostly_numbers(cells) and not are_months(_texts(cells))):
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


def _texts(cells: Coded) -> list[str]:
    return [value for value in cells.values if isinstance(value, str)]


def _parse(table: Table, name: str, cells: Coded) -> Floats:
    about, notation, values = table.about(name), table.notation, cells.values
    if about.codes:
        return cells.spread([about.codes[str(label)] for label in values], np.nan)
    if about.unit:
        notation, values = notation.of_money(_texts(cells)), _without_unit(table, name, cells)
    texts = [value for value in values if isinstance(value, str)]
    decimal = notation.decimal_of(texts)
    numbers = [read_value(value, decimal) for value in values]
    if None in numbers:
        row, value = cells.first([number is None for number in numbers])
        raise _not_a_number(table, name, row, value, decimal)
    if ambiguous := notation.ambiguous(texts):
        row, value = cells.first([value in ambiguous for value in values])
        raise InputError(
            f"{subject(name)} holds {value!r} in {table.where(row)}, where the mark could be "
            "a decimal one or could group thousands. Correct the value, or set the option "
            "`decimal` to '.' or ','."
        )
    return cells.spread(numbers, np.nan)


def _without_unit(table: Table, name: str, cells: Coded) -> Sequence[Value]:
    """Beside 5%, a bare 5 could mean 5% or 500%, and €5 is not $5."""
    parts, unit = [split_unit(str(value)) for value in cells.values], table.about(name).unit
    if any(odd := [own != unit and is_number(number) for number, own in parts]):
        row, value = cells.first(odd)
        raise InputError(
            f"{subject(name)} holds numbers in {unit}, but has {value!r} in {table.where(row)}. "
            "Write them all with the same sign, or all without one."
        )
    return [number for number, _ in parts]


def _not_a_number(table: Table, name: str, row: int, value: Value, decimal: str) -> InputError:
    found = f"{subject(name)} should hold numbers, but has {value!r:.60} in {table.where(row)}"
    number, unit = split_unit(str(value))
    if is_number(number) and unit == table.about(name).unit:
        return InputError(
            f"{found}, and the decimal mark is taken to be {decimal!r}. "
            "Correct the value, or set the option `decimal`."
        )
    return InputError(
        f"{found}. Correct the value, add it to the option `missing_marks`, or name the column "
        "in `categorical` or `drop`."
    )


def _mostly_numbers(cells: Coded) -> bool:
    # With more values than these a column is numbers or is refused, so they decide as well as all.
    values, counts = cells.values[: 10 * MANY_LEVELS], cells.counts()[: 10 * MANY_LEVELS]
    texts = (split_unit(str(value))[0] for value in values)
    numeric = np.array([text.casefold() in BOOLEANS or is_number(text) for text in texts], bool)
    by_rows = 2 * counts[numeric].sum() >= counts.sum()
    return bool(by_rows or numeric.sum() > max(FEW_LEVELS, len(numeric) / 2))


def _require_categories(table: Table, name: str, cells: Coded, observations: float) -> None:
    """Refuse text that is not what a modeller means by categories."""
    levels = len(cells.values)
    many = levels > FEW_LEVELS

    def mostly(test: Callable[[str], object]) -> bool:
        values = cells.values[: 10 * MANY_LEVELS]
        return 2 * sum(bool(test(str(value))) for value in values) > len(values)

    are_ids = (
        levels > MANY_LEVELS or (many and 2 * levels > observations) or 4 < levels == observations
    )
    units = {re.sub(r"[\d.,]", "", str(value)) for value in cells.values[:MANY_LEVELS]}
    may_have_units = many and not (are_ids and len(units) > FEW_LEVELS)  # 7590-VHVEG has none
    if mostly(is_date):
        kind, remedy = "dates or durations", "Turn them into numbers, such as a count of days"
    elif mostly(_AMOUNT.fullmatch) or (may_have_units and mostly(_DRESSED_NUMBER.fullmatch)):
        kind, remedy = "numbers with units or symbols", "Write them as plain numbers"
    elif are_ids:
        kind, remedy = f"{levels:,} different texts, as an ID or free text does", "Group them"
    else:
        return
    row, value = cells.first([read_value(v) is None or is_date(str(v)) for v in cells.values])
    raise InputError(
        f"{subject(name)} holds {kind}, starting with {value!r:.60} in {table.where(row)}. "
        f"{remedy}, leave the column out with the option `drop`, or name it in `categorical` "
        "to give each value a coefficient."
    )
