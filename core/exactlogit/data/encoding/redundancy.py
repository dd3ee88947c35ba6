"""Notes on columns that add nothing: constant, duplicate or dependent ones."""

from collections.abc import Sequence

import numpy as np

from exactlogit.arrays import Floats, Ints
from exactlogit.errors import MOST_NAMES_LISTED, listed
from exactlogit.numerics.linalg import triangular_root

DEPENDENCE_TOLERANCE = 1e-8
CLEARLY_REGULAR = 1e-11  # a least eigenvalue that rounding in the Gram matrix cannot explain
MOST_WORK = 2e10  # multiplications: a note is not worth more than a few seconds


def redundancy_notes(x: Floats, names: Sequence[str]) -> list[str]:
    if max(x.max(initial=0), -x.min(initial=0)) > 1e290:  # sums of such values would overflow
        x = x * 2.0**-64
    spread = x.max(axis=0) - x.min(axis=0)
    twins = _duplicates(x, np.flatnonzero(spread))
    distinct = np.array([j for j in np.flatnonzero(spread) if j not in twins], np.int64)
    notes = []
    if constant := [name for name, varies in zip(names, spread, strict=True) if not varies]:
        notes.append(f"Constant columns: {listed(constant)}.")
    if twins:
        pairs = [f"{names[j]!r} equals {names[first]!r}" for j, first in twins.items()]
        rest = len(pairs) - MOST_NAMES_LISTED
        more = f" and {rest} more" if rest > 0 else ""
        notes.append(f"Duplicate columns: {', '.join(pairs[:MOST_NAMES_LISTED])}{more}.")
    rows, width = len(x), len(distinct)
    if width >= rows:
        notes.append(
            f"With {width:,} varying columns and {rows:,} rows, some columns are bound to be "
            "linear combinations of others."
        )
    elif rows * width**2 > MOST_WORK:
        notes.append("The table is too large to be checked for linearly dependent columns.")
    elif dependent := _dependent(x, distinct, spread[distinct]):
        notes.append(
            "Columns that are linear combinations of the intercept and other columns, to within "
            "1e-8 of their spread: "
            f"{listed(names[j] for j in dependent)}."
        )
    return notes


def _duplicates(x: Floats, columns: Ints) -> dict[int, int]:
    """Each column that equals an earlier one, and that one."""
    probe = np.sin(np.arange(1.0, len(x) + 1) ** 2)  # any irregular vector tells columns apart
    firsts: dict[float, int] = {}
    twins = {}
    for j in columns.tolist():
        first = firsts.setdefault(float((x[:, j] * probe).sum()), j)
        if first != j and np.array_equal(x[:, j], x[:, first]):
            twins[j] = first
    return twins


def _dependent(x: Floats, columns: Ints, spread: Floats) -> list[int]:
    if len(columns) < 2:
        return []
    mean = x.mean(axis=0)[columns]

    def block(rows: slice) -> Floats:
        """The intercept joins in, to take up the rounding of the means."""
        centred = (x.T[columns, rows].T - mean) / spread
        return np.hstack([np.ones((len(centred), 1)), centred])

    r = triangular_root(block, (len(x), len(columns) + 1), CLEARLY_REGULAR)
    r /= np.linalg.norm(r, axis=0)
    if np.abs(r.diagonal()).min() > DEPENDENCE_TOLERANCE:
        return []
    from exactlogit.numerics.dependence import faint_combinations, in_echelon_form  # loads numba

    _, pivots = in_echelon_form(faint_combinations(r.T, np.ones(len(r)), DEPENDENCE_TOLERANCE))
    return [int(columns[j - 1]) for j in sorted(pivots)]
