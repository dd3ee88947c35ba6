"""Best-subset selection stated on arrays alone: what heuristics, presolve and search work on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, Ints, SparseRows, one_sided
from exactlogit.errors import PluginError
from exactlogit.ir.model import Model
from exactlogit.numerics.fitter import Fit, Fitter
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.labels import BANNED, FREE, Slots
from exactlogit.numerics.kernels.newton import CONVERGED
from exactlogit.numerics.kernels.propagation import is_feasible_once_propagated

TIE = 1e-6
"""Objectives this close tie. The fewest coefficients then win, and then the earliest variables."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A subset, as a flag for each variable, with its fit."""

    selected: Bools
    fit: Fit
    objective: float
    bound: float  # on this subset's own objective
    coefficients: int

    @cached_property
    def tie_rank(self) -> tuple[int, tuple[int, ...]]:
        return self.coefficients, tuple(np.flatnonzero(self.selected).tolist())

    def beats(self, other: Candidate) -> bool:
        if abs(self.objective - other.objective) > TIE:
            return self.objective < other.objective
        return self.tie_rank < other.tie_rank


@dataclass(frozen=True, eq=False)
class SubsetProblem:
    """Minimise constant + cost.z + multiplier * loss over binary z with rows.z <= limit."""

    design: Design
    owner: Ints  # each design column's variable, or -1 for a column that is always fitted
    lower: Floats  # each design column's bounds, which hold when its variable is selected
    upper: Floats
    cost: Floats
    constant: float
    multiplier: float
    rows: SparseRows
    limit: Floats  # the rows' tolerance is already added

    @classmethod
    def from_model(cls, model: Model) -> SubsetProblem:
        """Read a model that holds a logistic loss, links, and linear rows over its binaries."""
        z, loss = np.flatnonzero(model.integer), model.loss
        if loss is None or not _is_subset_selection(model, loss.beta, z):
            raise PluginError(
                "This search takes only a logistic loss, links, and linear rows over binaries. "
                "Use the 'exact' formulation, or a MILP back end such as 'highs'."
            )
        variable = np.cumsum(model.integer) - 1
        owner, lower, upper = np.full(model.n_columns, -1), model.lower.copy(), model.upper.copy()
        if (links := model.links) is not None:
            owner[links.beta] = variable[links.z]
            lower[links.beta] = np.maximum(lower[links.beta], links.lower)
            upper[links.beta] = np.minimum(upper[links.beta], links.upper)
        rows, limit = one_sided(
            SparseRows.stack([model.matrix, SparseRows.rectangular(z[:, None], 1.0)]),
            np.concatenate([model.row_lower, np.where(model.lower[z] > 0, 1.0, -np.inf)]),
            np.concatenate([model.row_upper, np.where(model.upper[z] < 1, 0.0, np.inf)]),
        )
        return cls(
            design=loss.design,
            owner=owner[loss.beta],
            lower=lower[loss.beta],
            upper=upper[loss.beta],
            cost=model.cost[z],
            constant=float(model.constant),
            multiplier=float(loss.multiplier),
            rows=rows._replace(indices=variable[rows.indices]),
            limit=limit,
        )

    @property
    def n_variables(self) -> int:
        return len(self.cost)

    def columns_of(self, selected: Bools) -> Bools:
        """The design columns that a fit of these variables uses."""
        return np.append(selected, True)[self.owner]

    @cached_property
    def row_of_entries(self) -> Ints:
        return self.rows.row_of_entries()

    def excess(self, selected: Bools) -> Floats:
        """By how much a subset takes each row past its limit."""
        entries = self.rows.data * selected[self.rows.indices]
        return np.bincount(self.row_of_entries, entries, len(self.limit)) - self.limit

    def violation(self, selected: Bools) -> float:
        """How far a subset is from satisfying the rows: 0 if it does."""
        return float(np.maximum(self.excess(selected), 0).sum())

    def implied(self, forced: Bools, allowed: Bools) -> tuple[Bools, Bools] | None:
        """`forced` and `allowed`, once the rows have had their say. None if a row cannot hold."""
        if (forced & ~allowed).any():
            return None
        labels = np.where(allowed, np.cumsum(forced) * forced, BANNED).astype(np.int32)
        slots = Slots.with_room_for(self.n_variables)
        if not is_feasible_once_propagated(self.rows, self.limit, labels, slots):
            return None
        return labels > FREE, labels != BANNED

    def evaluate(
        self,
        fitter: Fitter,
        selected: Bools,
        start: ArrayLike = 0.0,
        cutoff: float = np.inf,
        tolerance: float = CONVERGED,
    ) -> Candidate:
        """Fit a subset. The fit ends early once its objective is proven to be above `cutoff`."""
        columns, paid = self.columns_of(selected), self.constant + float(self.cost @ selected)
        fit = fitter.fit(
            columns,
            lower=self.lower,
            upper=self.upper,
            start=start,
            cutoff=(cutoff - paid) / self.multiplier,
            tolerance=tolerance,
        )
        objective, bound = paid + self.multiplier * fit.loss, paid + self.multiplier * fit.bound
        return Candidate(selected, fit, objective, bound, int(np.count_nonzero(columns)))


def load_propagation() -> None:
    """Compile `SubsetProblem.implied`, or load it from the cache."""
    rows, labels = SparseRows.stack([]), np.empty(0, np.int32)
    is_feasible_once_propagated(rows, np.empty(0), labels, Slots.with_room_for(0))


def _is_subset_selection(model: Model, beta: Ints, z: Ints) -> bool:
    return bool(
        len(beta) + len(z) == model.n_columns
        and not model.sos
        and not model.cost[beta].any()
        and model.integer[model.matrix.indices].all()
        and (model.lower[z] >= 0).all()
        and (model.upper[z] <= 1).all()
        and (model.cost[z] >= 0).all()
    )
