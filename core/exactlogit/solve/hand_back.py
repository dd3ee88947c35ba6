"""Verifies a point that somebody else's solver found, in a model that they may have edited."""

import time
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.errors import InputError
from exactlogit.numerics import Fitter
from exactlogit.plugins.backend import Solution, Termination
from exactlogit.plugins.formulation import subset_at
from exactlogit.presolve.effort import Effort
from exactlogit.presolve.lookahead import look_ahead, search_backend
from exactlogit.presolve.report import HeadStart
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import Moment
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, Run, outcome_of
from exactlogit.solve.preparation import Prepared, choose_plugins
from exactlogit.solve.startup import start_up
from exactlogit.solve.surrogate import Surrogate
from exactlogit.solve.verify import verify

WHOLE = 1e-3
HANDED_BACK = (
    "This subset was handed back and refitted. Edits to the model play no part in the refit or "
    "in the bound, which are those of the problem as it was first stated."
)
PRESOLVED = (
    "Presolve narrowed the model to the best subsets of that problem. An edit that changes which "
    "subset is best needs a model built with presolve=False."
)


def verify_point(
    problem: Problem, options: SolveOptions, prepared: Prepared, x: Floats, lookahead: float
) -> Outcome:
    """Only the subset is taken on trust. The bound is our own search's, at this effort."""
    formulated, (formulation, backend) = prepared.formulated, choose_plugins(options)
    selected = _checked_subset(problem, prepared, x)
    start_up(search_backend(), options.progress)
    began, bound = time.perf_counter(), prepared.known.bound
    if lookahead:
        effort = Effort(lookahead, began + options.seconds_allowed)
        bound = max(bound, look_ahead(problem, selected, effort)[2].bound)
    solution, known = Solution(Termination.SOLVED, np.nan_to_num(x)), HeadStart(selected, bound)
    verdict = verify(problem, formulated, solution, options.gap, known, Fitter(problem.design))
    narrowed = prepared.report is not None and verdict.status != "optimal"
    verdict = replace(verdict, notes=(HANDED_BACK, *[PRESOLVED] * narrowed, *verdict.notes))
    surrogate = None
    if not formulated.exact:
        surrogate = Surrogate.of(problem, formulated, solution, verdict.best)
        surrogate = replace(surrogate, status="handed_back")
    end = Moment(time.perf_counter() - began, verdict.best.objective, verdict.bound)
    run = Run(formulation.name, backend.name, None, 1, None, None, end.seconds, history=(end,))
    return outcome_of(problem, verdict, run, surrogate, prepared.report, None)


def _checked_subset(problem: Problem, prepared: Prepared, x: Floats) -> Bools:
    model = prepared.formulated.model
    z = model.values("z", x)
    if np.isnan(z).any():
        raise InputError("The model holds no solution. Solve it first, and check that it has one.")
    for variable in np.flatnonzero(np.minimum(abs(z), abs(z - 1)) > WHOLE):
        name = problem.dataset.names[variable]
        raise InputError(f"z is {z[variable]:g} for {name!r}. A subset needs each z at 0 or 1.")
    selected = subset_at(model, x)[0]
    if problem.subsets.violation(selected):
        raise InputError(
            "The subset breaks the size limit or a rule of the problem that the model was built "
            "for. An edit may add rules, but to loosen one, build the model without it."
        )
    return selected
