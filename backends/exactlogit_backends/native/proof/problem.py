"""The problem as the tree's kernels read it, and the columns and bounds of a node's fits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import SubsetProblem
from exactlogit.numerics.kernels import FREE, LOWER, UPPER, Labels, Slots, bundle, kernel
from exactlogit.plugin import Bools, Floats, Ints, SparseRows

ALWAYS_FITTED = 128  # columns of a union whose fit is cheap, whatever it proves


@bundle
class FlatProblem(NamedTuple):
    """A `SubsetProblem` with its costs in units of loss."""

    owner: Ints
    lower: Floats
    upper: Floats
    cost: Floats
    width: Floats  # each variable's number of coefficients
    rows: SparseRows
    limit: Floats
    bounded: bool  # some coefficient has a bound
    most_fitted: int  # a union this wide separates the rows, so its fit would prove nothing

    @classmethod
    def of(cls, problem: SubsetProblem) -> FlatProblem:
        width = np.bincount(problem.owner + 1, minlength=problem.n_variables + 1)[1:]
        return cls(
            problem.owner,
            problem.lower,
            problem.upper,
            problem.cost / problem.multiplier,
            width.astype(float),
            problem.rows,
            problem.limit,
            bool(np.isfinite([problem.lower, problem.upper]).any()),
            max(problem.design.n_rows // (1 if problem.design.ridge.any() else 2), ALWAYS_FITTED),
        )


def most_variables(problem: SubsetProblem) -> int:
    """The size limit that the rows over all the variables imply."""
    rows, most = problem.rows, problem.n_variables
    for row in np.flatnonzero(np.diff(rows.indptr) == problem.n_variables):
        values = np.sort(rows.data[rows.indptr[row] : rows.indptr[row + 1]])
        if values[0] > 0:
            most = min(most, int(np.count_nonzero(np.cumsum(values) <= problem.limit[row])))
    return most


@kernel
def flag_columns(problem: FlatProblem, labels: Labels, lowest: int, wanted: Bools) -> int:
    """Flag and count the columns of the variables labelled `lowest` or above."""
    count = 0
    for column, variable in enumerate(problem.owner):  # LLVM 22 miscompiles an `or` in such a loop
        wanted[column] = (variable < 0) | (labels[max(variable, 0)] >= lowest)
        count += wanted[column]
    return count


@kernel
def set_bounds(problem: FlatProblem, labels: Labels, slots: Slots, values: Floats) -> None:
    """Each column's bounds at this node. They take in 0 unless its variable is surely selected."""
    for column, variable in enumerate(problem.owner):
        sure = variable < 0 or (labels[variable] > FREE and slots.size[labels[variable]] == 1)
        values[LOWER, column] = problem.lower[column] if sure else min(problem.lower[column], 0.0)
        values[UPPER, column] = problem.upper[column] if sure else max(problem.upper[column], 0.0)
