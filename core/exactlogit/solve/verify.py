"""The one place that decides `status`: refit the subset, and hold it against a valid bound."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from exactlogit.arrays import Floats
from exactlogit.errors import ExactLogitError, InputError, PluginError, RuleConflict
from exactlogit.plugins.backend import Solution, Termination
from exactlogit.plugins.formulation import Formulated, subset_at
from exactlogit.presolve.report import HeadStart
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import relative_gap

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate, Fitter, SubsetProblem

PROOF_TOLERANCE = 1e-4
ROUNDING = 1e-8  # of the objective: how far two fits of nearly dependent columns can disagree

Status = Literal["optimal", "gap_reached", "time_limit", "node_limit", "interrupted", "approximate"]

_STOPS: dict[Termination | None, Status] = {
    Termination.TIME_LIMIT: "time_limit",
    Termination.NODE_LIMIT: "node_limit",
    Termination.INTERRUPTED: "interrupted",
}


NO_POINT = "The solver was stopped before it found a model. This one only meets the rules."
CUT_SHORT = "The time limit cut the last refit short, so the coefficients may not have converged."
UNSETTLED = (
    "Double precision cannot settle this model's own fit, and the bound allows for that. The usual "
    "causes are huge weights, wild values and nearly dependent columns."
)


@dataclass(frozen=True, eq=False)
class Verdict:
    """A subset refitted on the true likelihood, and what is proven about it."""

    best: Candidate
    bound: float
    status: Status
    notes: tuple[str, ...] = ()
    own: Candidate | None = None  # the solver's subset, even where a known one is better


def verify(
    problem: Problem,
    formulated: Formulated,
    solution: Solution,
    gap: float,
    known: HeadStart,
    fitter: Fitter,
    tidy: bool = False,
) -> Verdict:
    """Judge the better of the solver's subset and the known one. `tidy` applies the tie rule."""
    if solution.termination is Termination.INFEASIBLE:
        raise _why_infeasible(formulated)
    subsets = problem.subsets
    first = _first_subset(subsets, fitter, formulated, solution, known, tidy)
    best = _better_of(first, known, subsets, fitter)
    if solution.rough is not None:
        best = _better_of(best, _rough_subset(subsets, formulated, solution.rough), subsets, fitter)
    claimed = formulated.true_bound(solution.bound)
    doubt = best.objective - best.bound  # more than a trace only if the refit could not settle
    cut_short = doubt > PROOF_TOLERANCE and bool(fitter.halt[0])
    ceiling, doubt = (best.objective, 0.0) if cut_short else (best.bound, doubt)
    if claimed > best.objective + max(PROOF_TOLERANCE, ROUNDING * abs(best.objective), doubt):
        raise PluginError(
            f"The back end claims a bound of {claimed:.6f}, but its own subset reaches "
            f"{best.objective:.6f}. Nothing that it proves can be trusted"
            + ("." if formulated.exact else ", unless the formulation understates its `excess`.")
        )
    if claimed > best.objective + PROOF_TOLERANCE:  # rounding is beyond what a proof allows
        claimed = best.objective - ROUNDING * abs(best.objective)
    bound = min(max(min(claimed, known.discarded), known.bound, subsets.constant), ceiling)
    notes = formulated.notes + solution.notes + ((UNSETTLED,) if doubt > PROOF_TOLERANCE else ())
    notes += (NO_POINT,) if best is first and solution.x is None and not known.searched else ()
    status = status_of(best.objective, bound, gap, solution.termination)
    if cut_short and status != "optimal":
        status, notes = "time_limit" if status == "approximate" else status, (*notes, CUT_SHORT)
    return Verdict(best, bound, status, notes, None if solution.x is None else first)


def _first_subset(
    subsets: SubsetProblem,
    fitter: Fitter,
    formulated: Formulated,
    solution: Solution,
    known: HeadStart,
    tidy: bool,
) -> Candidate:
    """The solver's, or the known one if the solver has none."""
    from exactlogit.presolve.incumbent import refitted, without_idle_variables

    selected, beta = known.selected, known.beta
    if solution.x is not None:
        selected, beta = subset_at(formulated.model, solution.x)
    if subsets.violation(selected):
        raise PluginError("The back end returned a subset that breaks the rules.")
    best = refitted(subsets, fitter, selected, beta)
    if tidy and (fewer := without_idle_variables(subsets, fitter, best)) is not best:
        best = refitted(subsets, fitter, fewer.selected, fewer.fit.beta)
    return best


def _rough_subset(subsets: SubsetProblem, formulated: Formulated, x: Floats) -> HeadStart:
    """A point that breaks the model may yet hold a subset that meets the rules."""
    selected, beta = subset_at(formulated.model, x)
    return HeadStart(selected, searched=not subsets.violation(selected), beta=beta)


def _better_of(
    best: Candidate, known: HeadStart, subsets: SubsetProblem, fitter: Fitter
) -> Candidate:
    from exactlogit.presolve.incumbent import refitted

    if known.searched and (fitter.halt[0] or (known.selected != best.selected).any()):
        rival = refitted(subsets, fitter, known.selected, known.beta)
        return rival if rival.beats(best) else best
    return best


def _why_infeasible(formulated: Formulated) -> ExactLogitError:
    if formulated.exact:
        return RuleConflict("No subset satisfies all the rules.")
    return InputError(
        "The surrogate has no feasible point. Its grid or its big-M is too narrow for the offset "
        "or the rules: widen them."
    )


def status_of(objective: float, bound: float, gap: float, stop: Termination | None) -> Status:
    if objective - bound <= PROOF_TOLERANCE:
        return "optimal"
    if gap > 0 and relative_gap(objective, bound) <= gap:
        return "gap_reached"
    return _STOPS.get(stop, "approximate")
