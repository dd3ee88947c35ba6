"""Best-subset selection stated on arrays alone: what heuristics, presolve and search work on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.numerics.constrained import constrained_fit
from exactlogit.numerics.fitter import Fit, Fitter
from exactlogit.numerics.kernels.design import SNAP_CHARGE, Design
from exactlogit.numerics.kernels.labels import BANNED, FREE, Slots
from exactlogit.numerics.kernels.newton import CONVERGED
from exactlogit.numerics.kernels.propagation import is_feasible_once_propagated
from exactlogit.numerics.polyhedron import CoefficientRows, Polyhedron
from exactlogit.numerics.refit import SETTLED, refit
from exactlogit.numerics.sampling import with_sample
from exactlogit.numerics.snapping import snapped
from exactlogit.numerics.walls import with_walls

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


class Refinement(Protocol):
    """A demand on a subset's coefficients that is no row or bound, such as whole points.

    It can only raise a subset's loss, so a bound on the plain fits holds for it too. A variable
    more may then make a subset worse, and a search must not assume otherwise.
    """

    def __call__(self, columns: Bools, fit: Fit, cutoff: float, halt: Bools | None) -> Fit:
        """The best coefficients that meet the demand, given the plain fit of these columns.

        The loss is infinite if none were found at or under `cutoff`, and the bound covers them
        all. With `halt`, work until that is raised. Without it, be quick.
        """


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
    unsnapped: Design | None = None  # the user's own numbers, if `design` only stands in for them
    refinement: Refinement | None = None
    surcharge: Callable[[Bools], float] | None = None  # on top of `cost`; only `paid` knows it
    across: CoefficientRows | None = None  # a fit without them is a relaxation

    @property
    def n_variables(self) -> int:
        return len(self.cost)

    @property
    def is_refined(self) -> bool:
        """Whether a subset may be worse than its plain fit, or have no fit at all."""
        return self.refinement is not None or self.across is not None

    def unrefined(self) -> SubsetProblem:
        return replace(self, refinement=None, across=None)

    def allowed(self, columns: Bools) -> Polyhedron:
        """The values that the coefficients of these columns may take, if they alone are fitted."""
        if self.across is None:
            return Polyhedron.box(self.lower[columns], self.upper[columns])
        return self.across.on(columns, self.lower, self.upper)

    def for_search(self, halt: Bools | None = None) -> SubsetProblem:
        """The same problem, on a design whose fits are as quick as they can be."""
        holds_zero = (self.lower <= 0).all() and (self.upper >= 0).all()
        design = snapped(self.design, halt) if holds_zero and not self.across else self.design
        unsnapped = None if design is self.design else self.design
        return replace(self, design=with_sample(design, halt), unsnapped=unsnapped)

    @cached_property
    def for_bounds(self) -> SubsetProblem:
        """A relaxation whose plain fits come close to those under the rows `across`."""
        if self.across is None:
            return self
        return replace(self, design=with_walls(self.design, self.across), across=None)

    def paid(self, selected: Bools) -> float:
        """All of a subset's objective but the loss."""
        more = self.surcharge(selected) if self.surcharge else 0.0
        return self.constant + float(self.cost @ selected) + more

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
        halt: Bools | None = None,
    ) -> Candidate:
        """Fit a subset. The fit ends early once its objective is proven to be above `cutoff`.

        The bound is on this subset alone: one with fewer columns may lie slightly under it.
        A refinement is given `halt`. It and the rows `across` may leave the objective infinite.
        """
        columns, paid = self.columns_of(selected), self.paid(selected)
        cutoff = (cutoff - paid) / self.multiplier if paid < np.inf else -np.inf
        fit = fitter.fit(
            columns,
            lower=self.lower,
            upper=self.upper,
            start=start,
            cutoff=cutoff,
            tolerance=tolerance,
        )
        is_open = fit.loss - fit.bound > tolerance + SETTLED + 1e-13 * fit.loss
        is_snapped = self.design.extent[SNAP_CHARGE, columns].any()
        if (fit.rotated or is_open or is_snapped) and fit.bound <= cutoff and not fitter.halt[0]:
            box = np.array([self.lower, self.upper])
            fit = refit(self.unsnapped or self.design, columns, box, fit, fitter.halt)
        if self.across and fit.bound <= cutoff:
            design = self.unsnapped or self.design
            fit = constrained_fit(design, columns, self.allowed(columns), fit, fitter.halt)
        if self.is_refined and fit.bound > cutoff:
            fit = replace(fit, loss=np.inf)
        elif self.refinement and fit.loss < np.inf and not self.violation(selected):
            fit = self.refinement(columns, fit, cutoff, halt)
        objective, bound = paid + self.multiplier * fit.loss, paid + self.multiplier * fit.bound
        return Candidate(selected, fit, objective, bound, int(np.count_nonzero(columns)))


def load_propagation() -> None:
    """Compile `SubsetProblem.implied`, or load it from the cache."""
    rows, labels = SparseRows.stack([]), np.empty(0, np.int32)
    is_feasible_once_propagated(rows, np.empty(0), labels, Slots.with_room_for(0))
