"""The one place that decides `status`: refit the subset, and hold it against a valid bound."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from exactlogit.backend import Solution, Termination
from exactlogit.errors import ExactLogitError, PluginError, RuleConflict
from exactlogit.formulation import Formulated, exact_model
from exactlogit.problem import Problem

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate

PROOF_TOLERANCE = 1e-4

Status = Literal["optimal", "gap_reached", "time_limit", "node_limit", "interrupted", "approximate"]

_STOPS: dict[Termination, Status] = {
    Termination.TIME_LIMIT: "time_limit",
    Termination.NODE_LIMIT: "node_limit",
    Termination.INTERRUPTED: "interrupted",
}


@dataclass(frozen=True, eq=False)
class Verdict:
    """A subset refitted on the true likelihood, and what is proven about it."""

    best: Candidate
    bound: float
    status: Status
    notes: tuple[str, ...] = ()


def relative_gap(objective: float, bound: float) -> float:
    return (objective - bound) / max(abs(objective), 1.0)


def verify(problem: Problem, formulated: Formulated, solution: Solution, gap: float) -> Verdict:
    from exactlogit.numerics import Fitter, SubsetProblem

    if solution.termination is Termination.INFEASIBLE:
        raise RuleConflict("No subset satisfies all the rules.")
    if solution.x is None:
        raise ExactLogitError("The run was stopped before it found a subset that meets the rules.")
    subsets = SubsetProblem.from_model(exact_model(problem))
    selected = formulated.model.values("z", solution.x) > 0.5
    if subsets.violation(selected):
        raise PluginError("The back end returned a subset that breaks the rules.")
    # A cold start, so that the coefficients do not depend on the path that the search took.
    best = subsets.evaluate(Fitter(problem.design), selected)
    claimed = solution.bound - formulated.excess
    if claimed > best.objective + PROOF_TOLERANCE:
        raise PluginError(
            f"The back end claims a bound of {claimed:.6f}, but its own subset reaches "
            f"{best.objective:.6f}. Nothing that it proves can be trusted."
        )
    bound = min(max(claimed, subsets.constant), best.objective)
    return Verdict(best, bound, _status(best.objective, bound, gap, solution), solution.notes)


def _status(objective: float, bound: float, gap: float, solution: Solution) -> Status:
    if objective - bound <= PROOF_TOLERANCE:
        return "optimal"
    if gap > 0 and relative_gap(objective, bound) <= gap:
        return "gap_reached"
    return _STOPS.get(solution.termination, "approximate")
