"""Finds a subset that leaves its coefficients some values under the rules across them."""

import time
from collections.abc import Sequence

import numpy as np

from exactlogit.arrays import Bools, owners_of
from exactlogit.data.dataset import Dataset
from exactlogit.presolve.feasibility import Inequalities, Undecided, feasible_subset
from exactlogit.problem.rules.base import (
    CoefficientBound,
    CoefficientRow,
    Row,
    box_of,
    coefficient_rows,
)


def subset_with_coefficients(
    system: Inequalities,
    across: Sequence[CoefficientRow],
    bounds: Sequence[CoefficientBound],
    dataset: Dataset,
    deadline: float,
) -> Bools | None:
    """As `feasible_subset`. Each subset that leaves no coefficients adds a row to the system."""
    limits = _Limits(across, bounds, dataset) if across else None
    while (selected := feasible_subset(system, deadline)) is not None:
        if limits is None or limits.can_hold(selected, selected):
            break
        if time.perf_counter() > deadline:
            raise Undecided
        system = system.with_row(limits.cut(selected))
    return selected


class _Limits:
    def __init__(
        self, across: Sequence[CoefficientRow], bounds: Sequence[CoefficientBound], data: Dataset
    ) -> None:
        self._owner = owners_of(data.starts)
        self._rows = coefficient_rows(across, len(self._owner))
        self._lower, self._upper = box_of(bounds, len(self._owner))
        self._named = self._rows.matrix.any(axis=0)

    def can_hold(self, forced: Bools, allowed: Bools) -> bool:
        """False only if no subset between these two has coefficients that meet the rules."""
        certain, columns = forced[self._owner], allowed[self._owner] & self._named
        lower = np.where(certain, self._lower, np.minimum(self._lower, 0))
        upper = np.where(certain, self._upper, np.maximum(self._upper, 0))
        return self._rows.on(columns, lower, upper).point_near(np.zeros(columns.sum())) is not None

    def cut(self, selected: Bools) -> Row:
        """One must change of the choices that are to blame: those that cannot be left open."""
        forced, allowed, blamed = selected.copy(), selected.copy(), {}
        for variable in np.unique(self._owner[self._named]).tolist():
            forced[variable], allowed[variable] = False, True
            if self.can_hold(forced, allowed):
                forced[variable] = allowed[variable] = selected[variable]
                blamed[variable] = 1.0 if selected[variable] else -1.0
        return Row(blamed, upper=float(forced[list(blamed)].sum() - 1))
