"""What each selected variable and each rule is worth: the best objective without it."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

from exactlogit.analysis.parallel import FINISHED, run_all, uninterrupted
from exactlogit.arrays import Bools
from exactlogit.errors import RuleConflict
from exactlogit.presolve.conflict import rules_can_hold
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Rule
from exactlogit.problem.rules.selection import AtMost
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import solve

NO_CHANGE = "Where either search was stopped, the change is not known. Allow more time."


@dataclass(frozen=True)
class Without:
    """The best model without a variable or a rule. The rest is None if the rules allow none."""

    name: str
    proven: bool  # both this model and the one it is compared with are proven best
    change: float | None = None  # its objective less the original's, if both searches finished
    objective: float | None = None
    bound: float | None = None
    selected: list[str] | None = None


@dataclass(frozen=True, repr=False)
class Worth:
    """Losing a variable can only raise the objective, and lifting a rule can only lower it."""

    selected: list[str]  # with every variable and rule
    variables: list[Without]
    rules: list[Without]
    notes: list[str]

    @classmethod
    def of(cls, result: Outcome, options: SolveOptions) -> Self:
        rules, start = result.problem.rules, result.flags
        changes = [
            *(_Change(name, (*rules, AtMost(0, name))) for name in result.selected),
            *(_Change(str(r), rules[:i] + rules[i + 1 :], start) for i, r in enumerate(rules)),
        ]
        # A fresh copy of the problem spares the workers its design, which is as large as the data.
        best_after = partial(_best_after, replace(result.problem), result.objective, result.status)
        single = options.model_copy(update={"top": None, "margin": None})
        found = run_all(best_after, changes, single)
        unknown = any(entry.change is None and entry.selected is not None for _, entry in found)
        stopped = f"The run was stopped after {len(found)} of {len(changes)} solves."
        return cls(
            selected=result.selected,
            variables=[entry for of_rule, entry in found if not of_rule],
            rules=[entry for of_rule, entry in found if of_rule],
            notes=[NO_CHANGE] * unknown + [stopped] * (len(found) < len(changes)),
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class _Change(NamedTuple):
    name: str
    rules: tuple[Rule, ...]
    start: Bools | None = None  # without a rule, the original subset is still allowed


def _best_after(
    problem: Problem, objective: float, status: str, change: _Change, options: SolveOptions
) -> tuple[bool, Without]:
    """Whether the change lifts a rule, and what comes of it."""
    changed, of_rule = replace(problem, rules=change.rules), change.start is not None
    if not of_rule and not rules_can_hold(changed, options.time_limit):
        return of_rule, Without(change.name, proven=True)
    try:
        best = uninterrupted(solve(changed, options, change.start))
    except RuleConflict:  # from a rule on the fit
        return of_rule, Without(change.name, proven=True)
    proven = best.status == status == "optimal"
    rise = best.objective - objective if best.status in FINISHED and status in FINISHED else None
    return of_rule, Without(change.name, proven, rise, best.objective, best.bound, best.selected)
