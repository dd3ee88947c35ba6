"""What the solver found for a surrogate of the loss, apart from what is true of its subset."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.errors import listed
from exactlogit.plugins.backend import Solution
from exactlogit.plugins.formulation import Formulated, subset_at
from exactlogit.plugins.piecewise.function import margins
from exactlogit.problem.problem import Problem
from exactlogit.solve.verify import relative_gap

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate

BINDING = 1e-6


@dataclass(frozen=True)
class Surrogate:
    """`objective`, `bound` and `status` speak of the surrogate, and prove nothing on their own.

    The fields from `objective` on are None or empty if the solver stopped without a point.
    """

    status: str
    bound: float | None
    objective: float | None = None
    gap: float | None = None
    selected: list[str] | None = None
    intercept: float | None = None
    coef: dict[str, float] | None = None  # in the user's units
    refit_objective: float | None = None  # the true objective of this subset
    bias: dict[str, float] | None = None  # each coefficient less its refitted value
    distance: float | None = None  # the largest bias, in standard deviations of its column
    at_big_m: tuple[str, ...] = ()  # columns whose coefficient rests on its big-M
    at_grid_edge: int = 0  # rows whose predictor rests on an end of the grid

    @classmethod
    def of(
        cls, problem: Problem, formulated: Formulated, solution: Solution, best: Candidate
    ) -> Surrogate:
        from exactlogit.numerics import Fitter

        status, model, data = solution.termination.value, formulated.model, problem.dataset
        bound = float(solution.bound) if np.isfinite(solution.bound) else None
        if solution.x is None:
            return cls(status, bound)
        selected, beta = subset_at(model, solution.x)
        objective = model.objective(solution.x)
        subsets = problem.subsets
        same = (selected == best.selected).all()
        refit = best if same else subsets.evaluate(Fitter(problem.design), selected)
        beta = (refit.fit.beta if beta is None else beta) * subsets.columns_of(selected)
        intercept, coefficients = problem.scaling.to_user_units(beta)
        columns, shift = np.flatnonzero(selected[problem.owner]), (beta - refit.fit.beta)[1:]
        resting = _at_big_m(problem, formulated, beta[1:])

        def named(values: Floats) -> dict[str, float]:
            return {data.column_names[j]: float(values[j]) for j in columns}

        return cls(
            status=status,
            bound=bound,
            objective=objective,
            gap=None if bound is None else relative_gap(objective, bound),
            selected=[data.names[v] for v in np.flatnonzero(selected)],
            intercept=intercept,
            coef=named(coefficients),
            refit_objective=refit.objective,
            bias=named(shift / problem.scaling.scale),
            distance=float(np.abs(shift).max(initial=0)),
            at_big_m=tuple(data.column_names[j] for j in columns if resting[j]),
            at_grid_edge=_at_grid_edge(problem, formulated, beta),
        )

    def notes(self) -> list[str]:
        causes = []
        if self.at_big_m:
            causes.append(f"The big-M binds for {listed(self.at_big_m)}")
        if self.at_grid_edge:
            causes.append(f"The grid's edge binds in {self.at_grid_edge:,} rows")
        effect = "which biases the surrogate's coefficients. Those of the refit are unaffected."
        return [f"{cause}, {effect}" for cause in causes]


def _at_big_m(problem: Problem, formulated: Formulated, beta: Floats) -> Bools:
    """Which coefficients rest on a bound that is not one of the rules."""
    rules = np.array([problem.restrictions.beta_lower, problem.restrictions.beta_upper])
    box = np.array(formulated.big_m or rules)
    return (np.isclose(beta, box, rtol=BINDING, atol=BINDING) & (box != rules)).any(axis=0)


def _at_grid_edge(problem: Problem, formulated: Formulated, beta: Floats) -> int:
    predictor = np.where(problem.dataset.y, 1, -1) * margins(problem.design, beta)
    at_edge = np.isclose(predictor[:, None], formulated.grid_range, rtol=BINDING, atol=BINDING)
    return int(at_edge.any(axis=1).sum())
