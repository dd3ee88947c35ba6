"""One call to a back end, with nothing in its answer trusted that can be checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.errors import PluginError
from exactlogit.ir.check import if_feasible, violation
from exactlogit.ir.constructs import Links, LogisticLoss
from exactlogit.ir.links import LARGEST_BIG_M, LEAK, TIGHTEST_TOLERANCE, largest_big_m
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import Backend, Progress, Settings, Solution, Termination

BOUND_SLACK = 1e-5  # how far rounding may lift a bound over a feasible point's objective
HUGE = 1e6  # a value this large magnifies a solver's rounding beyond any tolerance
OUT_OF_RANGE = 1e15  # solvers refuse such a number, or take it for infinity


def solve_checked(backend: Backend, model: Model, settings: Settings) -> Solution:
    """Solve a model that the back end takes whole. The point is feasible, or there is none."""
    big_m = largest_big_m(model)
    tolerance = max(min(settings.tolerance, LEAK / max(big_m, 1.0)), TIGHTEST_TOLERANCE)
    at_root: list[float] = []

    def report(progress: Progress) -> None:
        if progress.nodes in (0, 1):
            at_root[:] = [progress.bound]
        settings.report(progress)

    claim = _claim(backend, model, replace(settings, tolerance=tolerance, report=report))
    solution = with_checked_point(claim, model, backend)
    root_bound = solution.bound if solution.nodes in (0, 1) else max([claim.root_bound, *at_root])
    solution = replace(solution, root_bound=min(root_bound, solution.bound))
    if big_m > LARGEST_BIG_M:
        return without_bound(solution, f"a coefficient is forced {big_m:g} away from 0")
    return solution


def _claim(backend: Backend, model: Model, settings: Settings) -> Solution:
    if _is_plainly_infeasible(model):
        return Solution(Termination.INFEASIBLE, bound=np.inf, nodes=0)
    if settings.time_limit <= 0:
        return Solution(Termination.TIME_LIMIT)
    if _is_out_of_range(model):
        return without_bound(
            Solution(Termination.FAILED), "the model's numbers are too large for it"
        )
    try:
        solution = backend.solve(_without_far_limits(model), settings)
    except KeyboardInterrupt:
        return Solution(Termination.INTERRUPTED)
    if solution.termination in (Termination.INFEASIBLE, Termination.UNBOUNDED):
        return _second_opinion(solution, model, backend, settings.after(solution.solve_seconds))
    if solution.x is None and solution.termination is Termination.SOLVED:
        raise PluginError(f"The back end {backend.name!r} says it solved, but gave no point.")
    return solution if np.isfinite(solution.bound) else replace(solution, bound=-np.inf)


def with_checked_point(solution: Solution, model: Model, backend: Backend) -> Solution:
    """Drop a point that breaks the model, with its bound. A feasible start stands in for it."""
    if solution.x is not None and (broken := violation(model, solution.x)):
        if solution.termination is Termination.SOLVED and not _is_huge(solution.x):
            raise PluginError(
                f"The back end {backend.name!r} returned a point that breaks {broken}. "
                "Try another back end or solver, and loosen none of its tolerances."
            )
        rough = solution.x if np.shape(solution.x) == (model.n_columns,) else None
        solution = replace(solution, x=None, rough=rough)
        solution = without_bound(solution, f"its point breaks {broken}")
    return with_known_point(solution, model, if_feasible(model, model.start))


def with_known_point(solution: Solution, model: Model, known: Floats | None) -> Solution:
    """Keep the better of two feasible points, and hold the solver's claims against it."""
    points = [x for x in (solution.x, known) if x is not None]
    if not points or solution.termination is Termination.UNBOUNDED:
        return solution
    best = min(points, key=model.objective)
    objective = model.objective(best)
    if solution.termination is Termination.INFEASIBLE:
        solution = replace(solution, termination=Termination.SOLVED)
    if solution.bound > objective + BOUND_SLACK + 1e-7 * abs(objective):
        return without_bound(replace(solution, x=best), "a feasible point lies below it")
    return replace(solution, x=best, bound=min(solution.bound, objective))


def without_bound(solution: Solution, reason: str) -> Solution:
    note = f"The solver's bound was discarded: {reason}."
    return replace(solution, bound=-np.inf, root_bound=-np.inf, notes=(*solution.notes, note))


def _second_opinion(
    claim: Solution, model: Model, backend: Backend, settings: Settings
) -> Solution:
    """Ask only whether there is a point. Solvers confuse infeasible with unbounded or wild."""
    if not model.cost.any() and model.loss is None:
        return replace(claim, termination=Termination.INFEASIBLE, x=None, bound=np.inf)
    question = _without_elastic_sides(model.without(LogisticLoss))
    question = replace(question, cost=np.zeros(model.n_columns), start=None)
    answer = solve_checked(backend, question, replace(settings, report=lambda progress: None))
    if answer.termination is Termination.INFEASIBLE:
        return answer
    if answer.x is None:
        return Solution(answer.termination)
    if claim.termination is Termination.UNBOUNDED:
        return Solution(Termination.UNBOUNDED)
    return without_bound(Solution(Termination.FAILED), "it found no point in a model that has one")


def _without_elastic_sides(model: Model) -> Model:
    """Drop the sides of rows that raising a column can always meet, as with those of a loss."""
    row, column, rises = model.matrix.row_of_entries(), model.matrix.indices, model.matrix.data > 0
    opposed = np.isfinite(np.where(rises, model.row_upper[row], model.row_lower[row]))
    may_grow = (np.bincount(column) == 1) | (np.bincount(column, opposed) == 0)
    elastic = may_grow[column] & np.isinf(model.upper[column]) & ~model.integer[column]
    lower, upper = model.row_lower.copy(), model.row_upper.copy()
    lower[row[elastic & rises]], upper[row[elastic & ~rises]] = -np.inf, np.inf
    return replace(model, row_lower=lower, row_upper=upper)


def _is_out_of_range(model: Model) -> bool:
    """Whether a value, a cost, or a limit that excludes 0 is too large to hand to a solver."""
    sides = [(model.lower, model.upper), (model.row_lower, model.row_upper)]
    sides += [(links.lower, links.upper) for links in model.all(Links)]
    sizes = [abs(model.matrix.data), abs(model.cost), *(np.maximum(a, -b) for a, b in sides)]
    return any(OUT_OF_RANGE <= each.max(initial=0.0) < np.inf for each in sizes)


def _without_far_limits(model: Model) -> Model:
    """A relaxation, so the bound holds. The point is checked against the model itself."""
    limits = {name: getattr(model, name) for name in ("lower", "upper", "row_lower", "row_upper")}
    near: dict[str, Any] = {
        name: np.where(abs(ends) < OUT_OF_RANGE, ends, np.copysign(np.inf, ends))
        for name, ends in limits.items()
    }
    is_far = model.start is not None and abs(model.start).max(initial=0.0) >= OUT_OF_RANGE
    return replace(model, **near, start=None if is_far else model.start)


def _is_huge(x: Floats) -> bool:
    return bool(HUGE < np.abs(x).max(initial=0.0) < np.inf)


def _is_plainly_infeasible(model: Model) -> bool:
    """Crossed bounds and impossible empty rows, which libraries refuse or pass over."""
    empty = np.diff(model.matrix.indptr) == 0
    impossible = empty & ((model.row_lower > 1e-9) | (model.row_upper < -1e-9))
    crossed = (model.lower > model.upper).any() or (model.row_lower > model.row_upper).any()
    return bool(crossed or impossible.any())
