"""What each selected variable and each rule is worth: the best objective without it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from exactlogit.analysis.display import worth_text
from exactlogit.api.result import Result, solve
from exactlogit.arrays import Bools
from exactlogit.errors import InputError
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Rule
from exactlogit.problem.rules.conflict import rules_can_hold
from exactlogit.problem.rules.selection import Exclude
from exactlogit.runtime.parallel import finished, run_all
from exactlogit.solve.options import SolveOptions


@dataclass(frozen=True)
class Without:
    """The best model without a variable or a rule. The rest is None if the rules allow none."""

    name: str
    proven: bool  # both this model and the one it is compared with are proven best
    change: float | None = None  # its objective less the original's
    objective: float | None = None
    bound: float | None = None
    selected: list[str] | None = None


@dataclass(frozen=True, repr=False)
class Worth:
    """Losing a variable can only raise the objective, and lifting a rule can only lower it."""

    variables: list[Without]
    rules: list[Without]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        return worth_text(self)


class _Change(NamedTuple):
    name: str
    rules: tuple[Rule, ...]
    start: Bools | None = None  # a subset that is known to meet them


def worth(result: Result, **options: Any) -> Worth:
    """Solve the result's problem again without each selected variable, and without each rule.

    The keywords say how to solve, as in `select`: `time_limit`, `threads`, `backend` and so on.
    """
    if not isinstance(result, Result):
        raise InputError("`worth` takes what `select` returns, or an estimator's `result_`.")
    parsed = SolveOptions.parse(options)
    if parsed.ranks:
        raise InputError("The options 'top' and 'margin' belong to `select`.")
    return appraise(result, parsed)


def appraise(result: Result, options: SolveOptions) -> Worth:
    problem, rules = result.problem, result.problem.rules
    changes = [
        *(_Change(name, (*rules, Exclude(name))) for name in result.selected),
        *(_Change(str(r), rules[:i] + rules[i + 1 :], result.flags) for i, r in enumerate(rules)),
    ]
    # A fresh copy of the problem spares the workers its design, which is as large as the data.
    best_after = partial(_best_after, replace(problem), result.objective, result.status)
    found = run_all(best_after, changes, options.model_copy(update={"top": None, "margin": None}))
    stopped = f"The run was stopped after {len(found)} of {len(changes)} solves."
    size = len(result.selected)
    return Worth(found[:size], found[size:], [stopped] if len(found) < len(changes) else [])


def _best_after(
    problem: Problem, objective: float, status: str, change: _Change, options: SolveOptions
) -> Without:
    changed = replace(problem, rules=change.rules)
    if change.start is None and not rules_can_hold(changed, options.time_limit):
        return Without(change.name, proven=True)
    best = finished(solve(changed, options, change.start))
    proven = best.status == status == "optimal"
    return Without(
        change.name, proven, best.objective - objective, best.objective, best.bound, best.selected
    )
