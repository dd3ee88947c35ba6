"""What each selected variable and each rule is worth: the best objective without it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from exactlogit.errors import InputError, RuleConflict
from exactlogit.options import SolveOptions
from exactlogit.parallel import finished, run_all
from exactlogit.problem import Problem
from exactlogit.result import Result
from exactlogit.rules.selection import Exclude
from exactlogit.solve import solve
from exactlogit.summary import aligned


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
        tables = [
            aligned([(kind, "objective", "change", "best model"), *map(_cells, entries)], (0, 3))
            for kind, entries in (("variable", self.variables), ("rule", self.rules))
            if entries
        ]
        body = "\n\n".join(tables) or "  There is no selected variable and no rule."
        return "\n".join(["The best model without each", body, *(f"Note: {n}" for n in self.notes)])


def _cells(entry: Without) -> tuple[str, ...]:
    if entry.selected is None:
        return entry.name, "", "", "none: the rules need this variable"
    model = (", ".join(entry.selected) or "(none)") + ("" if entry.proven else " (not proven)")
    return entry.name, f"{entry.objective:.4f}", f"{entry.change:+z.4f}", model


def worth(result: Result, **options: Any) -> Worth:
    """Solve the result's problem again without each selected variable, and without each rule.

    The keywords say how to solve, as in `select`: `time_limit`, `threads`, `backend` and so on.
    """
    parsed = SolveOptions.parse(options)
    if parsed.ranks:
        raise InputError("The options 'top' and 'margin' belong to `select`.")
    return appraise(result, parsed)


def appraise(result: Result, options: SolveOptions) -> Worth:
    problem, rules = result.problem, result.problem.rules
    tasks = [
        *((name, (*rules, Exclude(name)), None) for name in result.selected),
        *((str(r), rules[:i] + rules[i + 1 :], result.flags) for i, r in enumerate(rules)),
    ]
    found = run_all(
        _best_without,
        [(name, replace(problem, rules=changed), start) for name, changed, start in tasks],
        options.model_copy(update={"top": None, "margin": None}),
    )
    compared = [_compared(each, result) for each in found]
    stopped = f"The run was stopped after {len(found)} of {len(tasks)} solves."
    size = len(result.selected)
    return Worth(compared[:size], compared[size:], [stopped] if len(found) < len(tasks) else [])


def _best_without(task: tuple[str, Problem, Any], options: SolveOptions) -> Without:
    name, problem, start = task
    try:
        best = finished(solve(problem, options, start))
    except RuleConflict:
        return Without(name, proven=True)
    return Without(name, best.status == "optimal", None, best.objective, best.bound, best.selected)


def _compared(other: Without, result: Result) -> Without:
    if other.objective is None:
        return other
    proven = other.proven and result.status == "optimal"
    return replace(other, proven=proven, change=other.objective - result.objective)
