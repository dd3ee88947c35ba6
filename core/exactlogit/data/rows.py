"""Which rows are used: those with a positive weight, and complete enough."""

from collections.abc import Collection

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.data.cells import as_numbers, is_missing
from exactlogit.data.table import Table, counted, subject
from exactlogit.errors import MOST_NAMES_LISTED, InputError


def weights_of(table: Table, name: str | None) -> Floats:
    if name is None:
        return np.ones(len(table))
    weights = as_numbers(table, name)
    if (negative := weights < 0).any():
        raise InputError(
            f"{subject(name)} holds a negative weight in {table.where(int(negative.argmax()))}. "
            "Weights count rows, so they must be 0 or more."
        )
    return np.array(weights)


def without_zero_weights(table: Table, name: str | None) -> Table:
    zero = weights_of(table, name) == 0
    if zero.all():
        raise InputError("Every weight is 0, so there are no rows to fit.")
    if not zero.any():
        return table
    return table.take(~zero).noting(f"Left out {counted(int(zero.sum()), 'row')} of weight 0.")


def handle_missing(table: Table, policy: str, essential: Collection[str]) -> Table:
    """Refuse or drop incomplete rows. `essential` columns, like the target, are never filled."""
    if policy == "error":
        if gaps := _gaps(table, table.columns):
            raise _refusal(table, gaps)
        return table
    gaps = _gaps(table, table.columns if policy == "drop" else essential)
    if gaps:
        incomplete = np.logical_or.reduce([is_missing(table.columns[name]) for name in gaps])
        if incomplete.all():
            raise InputError(
                f"No row is left, as each one misses a value: {_tally(gaps)}. Leave out the "
                "emptiest columns with the option `drop`, or set `missing` to 'impute'."
            )
        table = table.take(~incomplete).noting(
            f"Dropped {int(incomplete.sum()):,} of {counted(len(table), 'row')} for missing "
            f"values in {_tally(gaps)}."
        )
    if gaps := _gaps(table, table.columns):
        return table.noting(
            f"Filled in missing values with the median or the commonest level: {_tally(gaps)}."
        )
    return table


def gaps_in(table: Table, names: Collection[str]) -> dict[str, Bools]:
    """Which rows miss a value, for each of these columns that misses any."""
    return {name: rows for name in names if (rows := is_missing(table.columns[name])).any()}


def _gaps(table: Table, names: Collection[str]) -> dict[str, int]:
    counts = {name: np.count_nonzero(is_missing(table.columns[name])) for name in names}
    return {name: int(count) for name, count in counts.items() if count}


def _tally(gaps: dict[str, int]) -> str:
    worst = sorted(gaps, key=gaps.__getitem__, reverse=True)[:MOST_NAMES_LISTED]
    rest = len(gaps) - len(worst)
    shown = ", ".join(f"{name!r} ({gaps[name]:,})" for name in worst)
    return shown + (f" and {counted(rest, 'more column')}" if rest else "")


def _refusal(table: Table, gaps: dict[str, int]) -> InputError:
    row, name = min((int(is_missing(table.columns[name]).argmax()), name) for name in gaps)
    return InputError(
        f"Values are missing (empty, NaN, or a mark such as NA or ?) in {_tally(gaps)}. The first "
        f"is in {name!r}, in {table.where(row)}. Set the option `missing` to 'drop' to leave out "
        "those rows or to 'impute' to fill them in, or name the columns in `drop`."
    )
