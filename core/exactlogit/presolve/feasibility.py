"""Finds a subset that satisfies some rows, or proves that none does. It never sees the data."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from exactlogit.arrays import ROW_TOLERANCE, Bools, Floats, Ints, SparseRows
from exactlogit.problem.rules.base import Row, row_matrix
from exactlogit.runtime.interrupts import interruptible
from exactlogit.runtime.solver_calls import run_stoppably

_HIGHS_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_feasibility_tolerance": ROW_TOLERANCE,
    "small_matrix_value": 1e-12,
    "mip_max_improving_sols": 1,
}
_FEASIBLE = 2
_ROWWISE, _MINIMISE = 2, 1


class Undecided(Exception):
    """The deadline passed with neither a subset nor a proof that there is none."""


class Inequalities(NamedTuple):
    """rows.z <= limit. Each row's largest value is 1, and its limit includes the tolerance."""

    rows: SparseRows
    limit: Floats
    source: Ints  # for each row, the group that it came from
    n_variables: int

    @classmethod
    def of(cls, groups: Sequence[Sequence[Row]], n_variables: int) -> Inequalities:
        stated = [row for group in groups for row in group]
        rows = row_matrix(stated)
        scale = np.array([max(map(abs, row.values.values()), default=0) or 1.0 for row in stated])
        values = rows.data / scale[rows.row_of_entries()]
        sides = SparseRows.stack([rows._replace(data=values), rows._replace(data=-values)])
        ends = np.array([[row.upper for row in stated], [-row.lower for row in stated]])
        limit = (ends / scale).ravel() + ROW_TOLERANCE
        source = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return cls(sides, limit, np.tile(source, 2), n_variables).take(limit < np.inf)

    def take(self, kept: Bools) -> Inequalities:
        return Inequalities(
            self.rows.take(kept), self.limit[kept], self.source[kept], self.n_variables
        )

    def with_row(self, row: Row) -> Inequalities:
        extra = Inequalities.of([[row]], self.n_variables)
        rows, limit = SparseRows.stack([self.rows, extra.rows]), np.append(self.limit, extra.limit)
        return Inequalities(rows, limit, np.append(self.source, -1), self.n_variables)

    def excess(self, selected: Bools) -> Floats:
        """Positive for each row that the subset breaks."""
        return self.rows.times(selected) - self.limit

    def allows(self, selected: Bools) -> bool:
        return not (self.excess(selected) > 0).any()

    def wanted(self) -> Bools:
        """The variables that help some row. The others may as well stay out."""
        return np.bincount(self.rows.indices[self.rows.data < 0], minlength=self.n_variables) > 0

    def breakable(self) -> Inequalities:
        """The rows that some subset of the wanted variables breaks. Only they can conflict."""
        harm = self.rows._replace(data=np.maximum(self.rows.data, 0))
        return self.take(harm.times(self.wanted()) > self.limit)


def feasible_subset(system: Inequalities, deadline: float) -> Bools | None:
    """A small subset that satisfies the rows, or None if there is none.

    `deadline` is a reading of `time.perf_counter`.
    """
    greedy = _greedy_subset(system.breakable())
    if system.allows(greedy):
        return greedy
    while (selected := _subset_by_highs(system.breakable(), deadline)) is not None:
        if system.allows(selected):
            break
        # HiGHS adds its own tolerance to ours, so a subset that falls between them is cut off.
        system = system.with_row(Row.ruling_out(selected))
    return selected


def _greedy_subset(system: Inequalities) -> Bools:
    """Add the variable that best mends the broken rows, until none is broken or none helps."""
    variable, value, row = system.rows.indices, system.rows.data, system.rows.row_of_entries()
    selected = np.zeros(system.n_variables, bool)
    while True:
        excess = system.excess(selected)[row]
        helpful = variable[(excess > 0) & (value < 0) & ~selected[variable]]
        if not len(helpful):
            return selected
        change = np.maximum(excess + value, 0) - np.maximum(excess, 0)
        selected[helpful[np.bincount(variable, change)[helpful].argmin()]] = True


def _subset_by_highs(system: Inequalities, deadline: float) -> Bools | None:
    highs = _load(system)
    highs.setOptionValue("time_limit", max(deadline - time.perf_counter(), 0.0))
    stopped = threading.Event()
    highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(stopped.is_set()))
    with interruptible():
        run_stoppably(lambda: _run(highs), stopped.set)
    if stopped.is_set():
        raise KeyboardInterrupt
    if highs.getInfo().primal_solution_status == _FEASIBLE:
        return np.array(highs.getSolution().col_value) > 0.5
    if highs.getModelStatus().name == "kInfeasible":
        return None
    raise Undecided


def _load(system: Inequalities) -> Any:
    import highspy

    highs, rows, n_variables = highspy.Highs(), system.rows, system.n_variables
    ones = np.ones(n_variables)
    for name, value in _HIGHS_OPTIONS.items():
        highs.setOptionValue(name, value)
    # HiGHS's tolerance is absolute, so each row's smallest value is brought near 1.
    row, smallest = rows.row_of_entries(), np.ones(rows.n_rows)
    np.minimum.at(smallest, row, np.maximum(np.abs(rows.data), 1e-6))
    # No row sums to less than -n, and HiGHS refuses a limit that it reads as minus infinity.
    limit = np.maximum(system.limit, -n_variables - 1) / smallest
    highs.passModel(
        *(n_variables, rows.n_rows, len(rows.data), _ROWWISE, _MINIMISE, 0.0),
        *(ones, 0 * ones, system.wanted() * ones, np.full(rows.n_rows, -np.inf), limit),
        *(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data / smallest[row]),
        ones.astype(np.int32),
    )
    return highs


def _run(highs: Any) -> None:
    # The scheduler would otherwise keep one solve's number of threads for the next.
    highs.resetGlobalScheduler(True)
    highs.run()
    highs.resetGlobalScheduler(False)
