"""Finds a subset that satisfies some rows, or proves that none does. It never sees the data."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactlogit.arrays import ROW_TOLERANCE, Bools, Floats, SparseRows, owners_of, starts_of
from exactlogit.rules.base import Row
from exactlogit.running import run_stoppably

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

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Inequalities:
        lengths, variables, values, limits = [], list[int](), list[float](), []
        for row in rows:
            scale = max(map(abs, row.values.values()), default=0) or 1.0
            for factor, limit in ((1 / scale, row.upper), (-1 / scale, row.lower)):
                if factor * limit < np.inf:
                    lengths.append(len(row.values))
                    variables.extend(row.values)
                    values.extend(factor * value for value in row.values.values())
                    limits.append(factor * limit + ROW_TOLERANCE)
        matrix = SparseRows(starts_of(lengths), np.array(variables, np.int64), np.array(values))
        return cls(matrix, np.array(limits))

    @classmethod
    def stack(cls, parts: Sequence[Inequalities]) -> Inequalities:
        limit = np.concatenate([np.empty(0), *(part.limit for part in parts)])
        return cls(SparseRows.stack([part.rows for part in parts]), limit)

    def excess(self, selected: Bools) -> Floats:
        """Positive for each row that the subset breaks."""
        return self.rows.times(selected) - self.limit

    def allows(self, selected: Bools) -> bool:
        return not (self.excess(selected) > 0).any()

    def wanted(self, n_variables: int) -> Bools:
        """The variables that help some row. The others may as well stay out."""
        return np.bincount(self.rows.indices[self.rows.data < 0], minlength=n_variables) > 0

    def at_risk(self, wanted: Bools) -> Bools:
        """The rows that some subset of the wanted variables breaks."""
        return self.rows._replace(data=np.maximum(self.rows.data, 0)).times(wanted) > self.limit


def feasible_subset(system: Inequalities, n_variables: int, deadline: float) -> Bools | None:
    """A small subset that satisfies the rows, or None if there is none.

    `deadline` is a reading of `time.perf_counter`.
    """
    greedy = _greedy_subset(system, n_variables)
    if system.allows(greedy):
        return greedy
    while (selected := _subset_by_highs(system, n_variables, deadline)) is not None:
        if system.allows(selected):
            break
        # HiGHS adds its own tolerance to ours, so a subset that falls between them is cut off.
        others = Row(dict(enumerate(np.where(selected, 1.0, -1.0))), upper=selected.sum() - 1)
        system = Inequalities.stack([system, Inequalities.of([others])])
    return selected


def breakable(systems: Sequence[Inequalities], n_variables: int) -> Bools:
    """Which of the systems can have a share in a conflict among them."""
    whole = Inequalities.stack(systems)
    at_risk = whole.at_risk(whole.wanted(n_variables))
    system_of_row = owners_of(starts_of([len(system.limit) for system in systems]))
    return np.bincount(system_of_row[at_risk], minlength=len(systems)) > 0


def _greedy_subset(system: Inequalities, n_variables: int) -> Bools:
    """Add the variable that best mends the broken rows, until none is broken or none helps."""
    variable, value, row = system.rows.indices, system.rows.data, system.rows.row_of_entries()
    selected = np.zeros(n_variables, bool)
    while True:
        excess = system.excess(selected)[row]
        helpful = variable[(excess > 0) & (value < 0) & ~selected[variable]]
        if not len(helpful):
            return selected
        change = np.maximum(excess + value, 0) - np.maximum(excess, 0)
        selected[helpful[np.bincount(variable, change)[helpful].argmin()]] = True


def _subset_by_highs(system: Inequalities, n_variables: int, deadline: float) -> Bools | None:
    highs = _load(system, n_variables)
    highs.setOptionValue("time_limit", max(deadline - time.perf_counter(), 0.0))
    stopped = threading.Event()
    highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(stopped.is_set()))
    run_stoppably(lambda: _run(highs), stopped.set)
    if stopped.is_set():
        raise KeyboardInterrupt
    if highs.getInfo().primal_solution_status == _FEASIBLE:
        return np.array(highs.getSolution().col_value) > 0.5
    if highs.getModelStatus().name == "kInfeasible":
        return None
    raise Undecided


def _load(system: Inequalities, n_variables: int) -> Any:
    import highspy

    wanted = system.wanted(n_variables)
    kept = system.at_risk(wanted)
    highs, rows, ones = highspy.Highs(), system.rows.take(kept), np.ones(n_variables)
    for name, value in _HIGHS_OPTIONS.items():
        highs.setOptionValue(name, value)
    # HiGHS's tolerance is absolute, so each row's smallest value is brought near 1.
    row, smallest = rows.row_of_entries(), np.ones(rows.n_rows)
    np.minimum.at(smallest, row, np.maximum(np.abs(rows.data), 1e-6))
    # No row sums to less than -n, and HiGHS refuses a limit that it reads as minus infinity.
    limit = np.maximum(system.limit[kept], -n_variables - 1) / smallest
    highs.passModel(
        *(n_variables, rows.n_rows, len(rows.data), _ROWWISE, _MINIMISE, 0.0),
        *(ones, 0 * ones, wanted * ones, np.full(rows.n_rows, -np.inf), limit),
        *(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data / smallest[row]),
        ones.astype(np.int32),
    )
    return highs


def _run(highs: Any) -> None:
    # The scheduler would otherwise keep one solve's number of threads for the next.
    highs.resetGlobalScheduler(True)
    highs.run()
    highs.resetGlobalScheduler(False)
