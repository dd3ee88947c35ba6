"""Which rows are used: those with a positive weight, and complete enough."""

from collections.abc import Collection
from functools import reduce

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.data.reading.cells import as_numbers
from exactlogit.data.reading.table import ARRAYS, Table, counted, is_missing, subject
from exactlogit.errors import MOST_NAMES_LISTED, InputError

FILLING_NOTES = {
    "impute": "Filled in missing values with the median or the commonest level",
    "indicator": "Missing values have a coefficient or a bin of their own",
}


def weights_of(table: Table, name: str | None) -> Floats:
    if name is None:
        return np.ones(len(table))
    weights = as_numbers(table, name)
    if (negative := weights < 0).any():
        raise InputError(
            f"{subject(name)} holds a negative weight in {table.where(int(negative.argmax()))}. "
            "Weights must be 0 or more."
        )
    return np.array(weights)


def row_weights(
    table: Table, counts: str | None, sampling: str | None
) -> tuple[Floats, Floats | None]:
    """Each row's whole weight, and its sampling weight, on the scale where those average 1."""
    weights = weights_of(table, counts)
    if sampling is None:
        return weights, None
    relative = weights_of(table, sampling)
    relative /= relative.max()
    relative /= np.average(relative, weights=weights)
    return weights * relative, relative


def without_zero_weights(table: Table, *names: str | None) -> Table:
    zero = reduce(np.logical_or, (weights_of(table, name) == 0 for name in names))
    if zero.all():
        raise InputError("Every weight is 0, so there are no rows to fit.")
    if not zero.any():
        return table
    return table.take(~zero).noting(f"Left out {counted(int(zero.sum()), 'row')} of weight 0.")


def require_half_complete(weighted: Table, whole: Table) -> None:
    """A model of the few complete rows says little about the table.

    The whole table must lose as much, since a fold or a resample may do so by chance alone.
    """
    lost = int(_incomplete(weighted, weighted.columns).sum())
    if 2 * lost > len(weighted) and 2 * _incomplete(whole, whole.columns).sum() > len(whole):
        raise InputError(
            f"Dropping the rows with missing values would lose {lost:,} of "
            f"{counted(len(weighted), 'row')}, which is more than half. Values are missing in "
            f"{_tally(gaps_in(weighted, weighted.columns))}. Leave out the emptiest columns with "
            "the option `drop`, or set `missing` to 'impute'."
        )


def handle_missing(table: Table, policy: str, essential: Collection[str]) -> Table:
    """Refuse or drop incomplete rows. `essential` columns, like the target, are never filled."""
    if policy == "error":
        if refusal := refusal_of_gaps(table):
            raise refusal
        return table
    if gaps := gaps_in(table, table.columns if policy == "drop" else essential):
        incomplete = _incomplete(table, gaps)
        if incomplete.all():
            raise InputError(f"No row is left, as each one misses a value: {_tally(gaps)}.")
        table = table.take(~incomplete).noting(
            f"Dropped {int(incomplete.sum()):,} of {counted(len(table), 'row')} for missing "
            f"values in {_tally(gaps)}."
        )
    if gaps := gaps_in(table, table.columns):
        return table.noting(f"{FILLING_NOTES[policy]}: {_tally(gaps)}.")
    return table


def gaps_in(table: Table, names: Collection[str]) -> dict[str, Bools]:
    """Which rows miss a value, for each of these columns that misses any."""
    return {name: rows for name in names if (rows := is_missing(table.columns[name])).any()}


def _incomplete(table: Table, names: Collection[str]) -> Bools:
    return reduce(np.logical_or, (is_missing(table.columns[name]) for name in names))


def _tally(gaps: dict[str, Bools]) -> str:
    counts = {name: int(rows.sum()) for name, rows in gaps.items()}
    worst = sorted(counts, key=counts.__getitem__, reverse=True)[:MOST_NAMES_LISTED]
    rest = len(gaps) - len(worst)
    shown = ", ".join(f"{_shown(name)} ({counts[name]:,})" for name in worst)
    return shown + (f" and {counted(rest, 'more column')}" if rest else "")


def _shown(name: str) -> str:
    return subject(name).lower() if name in ARRAYS else repr(name)


def refusal_of_gaps(table: Table) -> InputError | None:
    if not (gaps := gaps_in(table, table.columns)):
        return None
    row, name = min((int(rows.argmax()), name) for name, rows in gaps.items())
    return InputError(
        f"Values are missing (empty, NaN, or a mark such as NA or ?) in {_tally(gaps)}. The first "
        f"is in {_shown(name)}, in {table.where(row)}. Set the option `missing` to 'drop' to "
        "leave out those rows, to 'impute' to fill them in or to 'indicator' to give them a "
        "coefficient, or name the columns in `drop`."
    )
