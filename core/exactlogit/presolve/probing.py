"""Probing: assume that a variable is in or out, and show that no better model is left.

No subset of a set of variables has a lower loss than the fit on the whole set, so that fit's dual
bound can refute an assumption.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics import TIE, Candidate, Fit, Fitter, QuadraticModel, SubsetProblem
from exactlogit.presolve.effort import Effort

ROUGH = 1e-3  # the tolerance of a fit that only bounds
NOTHING_TO_GAIN = 1e-5
LARGEST_WARM = 15.0


def warm(beta: Floats) -> Floats | float:
    """A start for a nearby fit. Coefficients that separation has blown up are worse than none."""
    return beta if np.abs(beta).max() < LARGEST_WARM else 0.0


@dataclass(frozen=True, eq=False)
class Case:
    """The subsets that hold all of `forced` and lie within `allowed`."""

    forced: Bools
    allowed: Bools

    @property
    def free(self) -> Bools:
        return self.allowed & ~self.forced

    def deciding(self, variables: int | Bools, selected: bool) -> Case:
        forced, allowed = self.forced.copy(), self.allowed.copy()
        (forced if selected else allowed)[variables] = selected
        return Case(forced, allowed)


@dataclass(frozen=True, eq=False)
class Union:
    """The fit on all the variables that some case allows."""

    subsets: SubsetProblem
    allowed: Bools
    fit: Fit

    @cached_property
    def quadratic(self) -> QuadraticModel:
        columns = self.subsets.columns_of(self.allowed)
        return QuadraticModel.at_fit(self.subsets.design, self.fit, columns)

    @cached_property
    def owner(self) -> Ints:
        """The variable of each column in the quadratic model."""
        return self.subsets.owner[self.subsets.columns_of(self.allowed)]

    def drop_costs(self, model: QuadraticModel | None = None) -> Floats:
        """How much the fit, or a model swept from its own, would miss each variable."""
        if model is None and np.count_nonzero(self.allowed) > len(self.fit.margin):
            return np.zeros(len(self.allowed))  # too wide for a Hessian
        changes = (model or self.quadratic).changes()
        return np.bincount(self.owner + 1, changes, len(self.allowed) + 1)[1:].astype(float)


class Prober:
    """Narrows `case`, the subsets still in question. It always holds the incumbent, `best`."""

    def __init__(self, subsets: SubsetProblem, best: Candidate, halt: Bools) -> None:
        self.subsets, self.best, self.fitter = subsets, best, Fitter(subsets.design, halt)
        self.halt = halt
        self.effort = Effort()
        self.case = Case(np.zeros_like(best.selected), np.ones_like(best.selected))
        self.least_discarded = np.inf  # the lowest bound of a subset that lost to the incumbent
        self._union: Union | None = None

    @property
    def union(self) -> Union:
        if self._union is None or (self._union.allowed != self.case.allowed).any():
            fit = self._fit(self.case, self.best.fit.beta, np.inf)
            self._union = Union(self.subsets, self.case.allowed, fit)
        return self._union

    @property
    def bound(self) -> float:
        """A lower bound on the objective of every subset, discarded ones included."""
        if self.case.free.any():
            least = self._paid(self.case) + self.subsets.multiplier * self.union.fit.bound
        else:
            least = self.best.bound
        return min(least, self.least_discarded)

    def loss_to_beat(self, case: Case) -> float:
        """The highest loss at which a subset in the case could still tie with the incumbent."""
        return (self.best.objective + TIE - self._paid(case)) / self.subsets.multiplier

    def probe(self, effort: Effort) -> None:
        """Try to fix each variable as the incumbent has it, until nothing changes."""
        self.effort, before = effort, None
        self._narrow(self.case)
        while before != (self.case, self.best) and self.case.free.any() and not effort.spent():
            before = self.case, self.best
            if self.bound >= self.best.objective - NOTHING_TO_GAIN:
                self.settle(self.bound)
                return
            for variable in np.lexsort((-self.union.drop_costs(), ~self.best.selected)).tolist():
                if self.case.free[variable] and not effort.spent():
                    self._probe_variable(variable)
                if self.best is not before[1]:
                    break

    def settle(self, bound: float) -> None:
        """Keep only the incumbent. `bound` holds for every subset."""
        self.case, self.least_discarded = Case(self.best.selected, self.best.selected), bound

    def rules_out(self, case: Case) -> bool:
        """Whether one fit proves that the case holds nothing as good as the incumbent."""
        cutoff = self.loss_to_beat(case)
        return self._fit(case, self.union.fit.beta, cutoff).bound > cutoff

    def _probe_variable(self, variable: int) -> None:
        selected = bool(self.best.selected[variable])
        if self._refute(self.case.deciding(variable, not selected)):
            self._narrow(self.case.deciding(variable, selected))

    def _narrow(self, case: Case) -> None:
        self.case = self._propagated(case) or case

    def _refute(self, assumption: Case) -> bool:
        """Whether the assumption holds no better subset. One that is met becomes the incumbent."""
        union = self.union
        while (case := self._propagated(assumption)) is not None:
            if not case.free.any():
                return not self._improves(case.forced)
            cutoff = self.loss_to_beat(case)
            if union.fit.bound <= cutoff and (case.allowed != union.allowed).any():
                union = Union(self.subsets, case.allowed, self._fit(case, union.fit.beta, cutoff))
            if union.fit.bound > cutoff:
                return True
            room = self.subsets.multiplier * (cutoff - union.fit.bound)
            too_dear = case.free & (self.subsets.cost > room)
            if not too_dear.any() or self.effort.spent():
                return False
            assumption = case.deciding(too_dear, False)
        return True

    def _improves(self, selected: Bools) -> bool:
        cutoff = self.best.objective + TIE
        found = self.subsets.evaluate(self.fitter, selected, warm(self.best.fit.beta), cutoff)
        self.effort.charge(len(found.fit.margin), found.coefficients)
        if improves := found.beats(self.best):
            self.best = found
        else:
            self.least_discarded = min(self.least_discarded, found.bound)
        return improves

    def _propagated(self, case: Case) -> Case | None:
        """Decide the variables on which a rule leaves no choice. None if a rule cannot hold."""
        implied = self.subsets.implied(case.forced, case.allowed)
        return implied and Case(*implied)

    def relaxed_bounds(self, case: Case) -> tuple[Floats, Floats]:
        """The coefficients' bounds, widened to include 0 where the variable may be left out."""
        subsets, certain = self.subsets, self.subsets.columns_of(case.forced)
        return (
            np.where(certain, subsets.lower, np.minimum(subsets.lower, 0)),
            np.where(certain, subsets.upper, np.maximum(subsets.upper, 0)),
        )

    def _fit(self, case: Case, start: Floats, cutoff: float) -> Fit:
        columns, (lower, upper) = self.subsets.columns_of(case.allowed), self.relaxed_bounds(case)
        self.effort.charge(len(self.subsets.design.weight), int(columns.sum()))
        return self.fitter.fit(
            columns, lower=lower, upper=upper, start=warm(start), cutoff=cutoff, tolerance=ROUGH
        )

    def _paid(self, case: Case) -> float:
        return self.subsets.constant + float(self.subsets.cost @ case.forced)
