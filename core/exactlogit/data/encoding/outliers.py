"""Points out values far outside their column. They are often codes for 'unknown'."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.reading.cells import as_numbers
from exactlogit.data.reading.table import Table, counted
from exactlogit.errors import MOST_NAMES_LISTED

FAR = 10  # times the range of all the other values
MOST_CODES = 3  # at each end, such as 9997, 9998 and 9999
FEWEST_OTHERS = 10  # fewer distinct values say little about a range
SAMPLE = 1000

_NINES = re.compile(r"-?9+\d")
_CODE = re.compile(r"-?(9+\d|7{3,}|8{3,})(\.9+)?")


class Outliers(NamedTuple):
    column: str
    values: list[str]
    rows: int
    usual: tuple[float, float]  # the range of the other values

    @property
    def codes(self) -> list[str]:
        """The values that are written as codes are, such as -999, 9998 or 7777."""
        return list(filter(_CODE.fullmatch, self.values))

    def __str__(self) -> str:
        return (
            f"{' and '.join(self.values)} in {counted(self.rows, 'row')} of {self.column!r}, "
            f"which otherwise runs from {self.usual[0]:g} to {self.usual[1]:g}"
        )


def find_outliers(table: Table, names: Iterable[str]) -> list[Outliers]:
    return [found for name in names if (found := _of_column(table, name))]


def outlier_notes(outliers: Iterable[Outliers]) -> list[str]:
    if not (found := list(map(str, outliers))):
        return []
    if (rest := len(found) - MOST_NAMES_LISTED) > 0:
        found[MOST_NAMES_LISTED:] = [f"and others in {counted(rest, 'more column')}"]
    return [
        f"Values far outside their column: {'; '.join(found)}. If they stand for 'unknown', list "
        "them in the option `missing_marks`. Otherwise they may decide the fit on their own."
    ]


def _of_column(table: Table, name: str) -> Outliers | None:
    numbers = as_numbers(table, name)
    with np.errstate(over="ignore"):
        ends = None if _is_plainly_compact(numbers) else _usual_range(_distinct(numbers))
    if ends is None:
        return None
    far = numbers[(numbers < ends[0]) | (numbers > ends[1])]
    return Outliers(name, [f"{value:.15g}" for value in np.unique(far)], len(far), ends)


def _distinct(numbers: Floats) -> Floats:
    return np.unique(numbers[~np.isnan(numbers)])


def _is_plainly_compact(numbers: Floats) -> bool:
    """A sample settles nearly every column, which spares a large table the sorting."""
    sample = _distinct(numbers[:: 1 + len(numbers) // SAMPLE])
    if not len(sample):
        return False
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    inner = sample[MOST_CODES:-MOST_CODES]
    is_flag = (low, high) == (0, 1) and len(sample) <= 2
    return bool(is_flag or (len(inner) and high - low <= FAR * (inner[-1] - inner[0])))


def _usual_range(values: Floats) -> tuple[float, float] | None:
    """The narrowest range from which the few other values all lie far, if there is one."""
    for below, above in sorted(np.ndindex(1 + MOST_CODES, 1 + MOST_CODES), key=sum)[:0:-1]:
        if (count := len(values) - below - above) < 2:
            continue
        low, high = values[below], values[below + count - 1]
        far = np.append(values[:below], values[below + count :])
        if (np.maximum(low - far, far - high) > FAR * (high - low)).all() and (
            count >= FEWEST_OTHERS or all(_NINES.fullmatch(f"{value:.15g}") for value in far)
        ):
            return float(low), float(high)
    return None
