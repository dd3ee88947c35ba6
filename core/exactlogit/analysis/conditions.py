"""Picks rows by one column: those from a date or a number on, or those of some levels."""

import operator
import re
from typing import Any, NamedTuple

import numpy as np

from exactlogit.analysis.parts import column_of
from exactlogit.arrays import Bools, Floats
from exactlogit.data.encoding.sources import level_position, merged_levels
from exactlogit.data.options import DataOptions, split_names
from exactlogit.data.reading.cells import as_numbers, read_value
from exactlogit.data.reading.dates import are_months, read_dates
from exactlogit.data.reading.table import Coded, Table, is_missing, subject
from exactlogit.errors import InputError

ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

_CONDITION = re.compile(r"(.+?)\s*(>=|<=|>|<|==?)\s*(.*)")


class Condition(NamedTuple):
    column: str
    sign: str | None = None
    value: str = ""

    def __str__(self) -> str:
        return f"{self.column} {self.sign} {self.value}"


def parse_condition(text: str, table: Table) -> Condition:
    if text in table.columns or not (parts := _CONDITION.fullmatch(text.strip())):
        return Condition(table.find(text))
    return Condition(table.find(parts[1]), parts[2].replace("==", "="), parts[3])


def rows_where(table: Table, condition: Condition, among: Bools, options: DataOptions) -> Bools:
    column, name = _complete(table, condition.column, among, options)
    if condition.sign == "=":
        coded = merged_levels(column, name)
        levels = list(map(str, coded.values))
        wanted = [level_position(name, levels, v) for v in split_names([condition.value], levels)]
        return among & np.isin(coded.codes, wanted)
    values = _ordered(column, name)
    dated = values.dtype.kind == "M"
    limit: Any = read_dates([condition.value])[0] if dated else read_value(condition.value)
    if limit is None or limit != limit:
        kind = "dates, such as 2024-01-31" if dated else "numbers"
        raise InputError(f"{subject(name)} holds {kind}, and {condition.value!r} is not one.")
    return among & ORDERS[str(condition.sign)](values, limit)


def latest_rows(
    table: Table, name: str, weights: Floats, share: float, options: DataOptions
) -> Condition:
    """The condition that comes closest to this share of the rows. Equal values stay together."""
    column, rows = _complete(table, name, weights > 0, options)[0], np.flatnonzero(weights > 0)
    _, first, place = np.unique(_ordered(column, name)[rows], True, True)
    if len(first) < 2:
        raise InputError(f"{subject(name)} has only one value, so it cannot split the rows.")
    later = 1 - np.cumsum(np.bincount(place, weights[rows]))[:-1] / weights.sum()
    row = rows[first[1 + np.abs(later - share).argmin()]]
    values = _ordered(column, name)
    if values.dtype.kind != "M":
        return Condition(name, ">=", np.format_float_positional(values[row], trim="-"))
    return Condition(name, ">=", str(np.datetime_as_string(values[row], unit="auto")))


def _complete(table: Table, name: str, among: Bools, options: DataOptions) -> tuple[Table, str]:
    column, name = column_of(table, name, name, options)
    if (gaps := among & is_missing(column.columns[name])).any():
        row = table.where(int(gaps.argmax()))
        raise InputError(f"{subject(name)} splits the rows, but has no value in {row}.")
    return column, name


def _ordered(column: Table, name: str) -> np.ndarray:
    """Numbers or dates. Doubtful dates are refused: a wrong guess would mix past and future."""
    cells = column.columns[name]
    if not isinstance(cells, Coded):
        return as_numbers(column, name)
    texts = list(map(str, cells.values))
    if not are_months(texts) and all(
        read_value(t, column.notation.decimal) is not None for t in texts
    ):
        return as_numbers(column, name)
    dates = read_dates(texts)
    if np.isnat(dates).any():
        row, value = cells.first(np.isnat(dates).tolist())
        raise InputError(
            f"{subject(name)} holds {value!r:.60} in {column.where(row)}. To order the rows, "
            "it must hold numbers, or dates that can be read in only one way, such as 2024-01-31, "
            f"31 Jan 2024 or 2024Q1. To hold out some of its levels, write '{name}=A,B'."
        )
    return np.append(dates, np.datetime64("NaT"))[cells.codes]
