"""What the pipeline returns: plain data, in the user's names and units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.presolve.report import PresolveReport
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import Moment
from exactlogit.solve.surrogate import Surrogate
from exactlogit.solve.verify import Status, Verdict, relative_gap

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate
    from exactlogit.solve.ranking import Ranking


@dataclass(frozen=True)
class Run:
    """How a result was obtained."""

    formulation: str
    backend: str
    solver: str | None
    threads: int
    nodes: int | None
    fits: int | None
    seconds: float = 0.0  # from Problem to Outcome
    startup_seconds: float = 0.0  # imports, and compiling or loading kernels
    rows: int = 0  # these three measure the model before its links and sets are lowered
    columns: int = 0
    nonzeros: int = 0
    build_seconds: float = 0.0  # from the presolved Problem to the Model
    load_seconds: float = 0.0  # lowering it, and handing it to the library
    solve_seconds: float = 0.0
    lowerings: tuple[str, ...] = ()
    history: tuple[Moment, ...] = ()  # of the true problem; it ends at the result
    surrogate_history: tuple[Moment, ...] = ()
    workers: int | None = None  # on a cluster
    solver_version: str | None = None
    aids: tuple[str, ...] = ()  # those that presolve gave the formulation
    own_selected: list[str] | None = None  # the solver's subset, unless it only kept its start
    own_objective: float | None = None  # that subset's true objective
    root_bound: float | None = None  # on the model's own objective, before any branching
    cuts: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """A subset refitted on the true likelihood, and a lower bound on every subset's objective."""

    status: Status
    selected: list[str]
    intercept: float
    coef: dict[str, float]
    loglik: float
    objective: float
    bound: float
    notes: list[str]
    run: Run
    problem: Problem
    best: Candidate  # the same fit, on the standardised columns
    surrogate: Surrogate | None = None
    presolve: PresolveReport | None = None
    ranking: Ranking | None = None  # with the option `top` or `margin`

    @property
    def flags(self) -> Bools:
        """The subset, as a flag for each variable."""
        return self.best.selected.copy()

    @property
    def event(self) -> object:
        """The label whose probability the model gives."""
        return self.problem.dataset.event

    @property
    def degrees(self) -> int:
        """The degrees of freedom beside the intercept. A weight of evidence has several."""
        return int(self.problem.dataset.degrees @ self.best.selected)

    @property
    def gap(self) -> float:
        """(objective - bound) / objective, or the plain difference if the objective is below 1."""
        return relative_gap(self.objective, self.bound)

    @property
    def seconds(self) -> float:
        return self.run.seconds


def outcome_of(
    problem: Problem,
    verdict: Verdict,
    run: Run,
    surrogate: Surrogate | None,
    presolve: PresolveReport | None,
    ranking: Ranking | None,
) -> Outcome:
    return Outcome(
        **in_user_terms(problem, verdict.best),
        status=verdict.status,
        bound=verdict.bound,
        notes=[
            *problem.dataset.notes,
            *verdict.notes,
            *(surrogate.notes() if surrogate else ()),
            *(ranking.notes if ranking else ()),
        ],
        run=run,
        problem=problem,
        best=verdict.best,
        surrogate=surrogate,
        presolve=presolve,
        ranking=ranking,
    )


def in_user_terms(problem: Problem, best: Candidate) -> dict[str, Any]:
    """The fields of an `Outcome` that describe its fit."""
    data, columns = problem.dataset, np.flatnonzero(best.selected[problem.owner])
    intercept, coefficients = problem.scaling.to_user_units(best.fit.beta)
    allowed = problem.subsets.allowed(problem.subsets.columns_of(best.selected))
    slopes = allowed.evened(np.append(intercept, coefficients[columns]))[1:]
    return {
        "selected": [data.names[v] for v in np.flatnonzero(best.selected)],
        "intercept": intercept,
        "coef": {data.column_names[j]: float(b) for j, b in zip(columns, slopes, strict=True)},
        "loglik": float(problem.design.ridge @ best.fit.beta**2) - best.fit.loss,
        "objective": best.objective,
    }
