"""Solves one problem at every size, from 0 up to its k."""

import math
from collections.abc import Iterator
from dataclasses import replace

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.fitted import Fitted
from exactlogit.errors import RuleConflict
from exactlogit.numerics import TIE
from exactlogit.presolve.conflict import check_rules, rules_can_hold
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import stop_requested
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import solve

KEPT_SHARE = 0.5  # of a time limit, divided among the sizes; a hard size may use all the rest


def largest_size(problem: Problem) -> int:
    assert problem.k is not None
    return min(problem.k, len(problem.dataset.variables))


def solve_sizes(whole: Problem, options: SolveOptions) -> Iterator[tuple[int, Outcome]]:
    """Each size that the rules allow, started from the best model of the one before."""
    largest, deadline = largest_size(whole), Deadline.after(options.time_limit)
    check_rules(whole, options.time_limit)
    kept_for_each = KEPT_SHARE * deadline.left / (largest + 1) if deadline.left < math.inf else 0
    last = None
    for k in range(largest + 1):
        problem = whole.varied(k=k)
        share = Deadline(deadline.end - kept_for_each * (largest - k)).limit(options)
        if last and _cannot_be_beaten(last, k):
            last = _carried(last, problem)
        elif last and not deadline.left:  # even a solve with no time takes some
            least = min(problem.penalty, last.objective)
            last = replace(_carried(last, problem), status="time_limit", bound=least)
        elif last or rules_can_hold(problem, share.time_limit):
            try:
                last = solve(problem, share, last.flags if last else None)
            except RuleConflict:  # a rule on the fit may need a larger subset
                if k == largest:
                    raise
                continue
        else:
            continue
        yield k, last
        if last.status == "interrupted" or stop_requested():
            return


def fitted_sizes(
    kind: type[Fitted], whole: Problem, options: SolveOptions, firth: bool, deadline: Deadline
) -> Iterator[tuple[int, Fitted]]:
    """The same, with coefficients that are fit to ship. A model that stays is not fitted again."""
    model = None
    for k, outcome in solve_sizes(whole, deadline.limit(options)):
        if model and outcome.best is model.best:
            proof = ("status", "bound", "problem", "run")
            model = replace(model, **{name: getattr(outcome, name) for name in proof})
        else:
            model = kind.of(outcome, firth, deadline)
        yield k, model


def _carried(smaller: Outcome, problem: Problem) -> Outcome:
    idle = replace(smaller.run, nodes=0, fits=0, seconds=0.0, solve_seconds=0.0)
    return replace(smaller, problem=problem, run=idle)


def _cannot_be_beaten(smaller: Outcome, k: int) -> bool:
    """Whether even a perfect fit with k variables would at best tie, and lose on its size."""
    perfect = smaller.problem.penalty * (1 + k)
    settled = smaller.status == "optimal" and len(smaller.coef) < k
    return settled and smaller.bound <= perfect and smaller.objective <= perfect + TIE
