"""Checks the rules before the search, and names a minimal set that cannot hold together."""

from __future__ import annotations

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from exactlogit.arrays import Bools
from exactlogit.data.dataset import Dataset
from exactlogit.errors import ExactLogitError, PluginError, RuleConflict
from exactlogit.rules.base import CoefficientBound, Row, Rule
from exactlogit.rules.feasibility import Inequalities, Undecided, breakable, feasible_subset
from exactlogit.rules.selection import MaxSize

if TYPE_CHECKING:
    from exactlogit.problem import Problem

LEAST_SECONDS = 5.0  # even a run with no time at all needs one subset to return
EXPLAINING_SECONDS = 10.0
MOST_PARTS_NAMED = 12  # beyond this, whole rules read better than their parts


@dataclass(frozen=True, eq=False)
class _Clause:
    """A rule with its meaning on the dataset, worked out once."""

    rule: Rule
    rows: list[Row]
    bounds: list[CoefficientBound]

    @classmethod
    def of(cls, rule: Rule, dataset: Dataset) -> _Clause:
        parts = list(rule.restrictions(dataset))
        for part in parts:
            if not _well_formed(part, dataset):
                raise PluginError(
                    f"The rule {type(rule).__name__} gave {part!r}. A rule gives Rows over the "
                    "dataset's variables and CoefficientBounds on its columns, with no NaN."
                )
        rows = [part for part in parts if isinstance(part, Row)]
        return cls(rule, rows, [part for part in parts if isinstance(part, CoefficientBound)])

    @cached_property
    def system(self) -> Inequalities:
        return Inequalities.of(self.rows)


Holds = Callable[[Sequence[_Clause]], bool]


def check_rules(problem: Problem, time_limit: float | None = None) -> Bools | None:
    """A small subset that meets the rules and k, or None if the empty subset does.

    Raises RuleConflict if no subset does, or if the bounds on a coefficient leave it no value.
    """
    if not problem.rules:
        return None
    dataset = problem.dataset
    clauses = [_Clause.of(rule, dataset) for rule in problem.rules]
    if not _bounds_agree(clauses):
        raise _conflict(clauses, _bounds_agree, dataset)
    if all(row.lower <= 0 <= row.upper for clause in clauses for row in clause.rows):
        return None
    if problem.k is not None:
        clauses.append(_Clause.of(MaxSize(problem.k), dataset))
    seconds = math.inf if time_limit is None else max(time_limit, LEAST_SECONDS)
    try:
        selected = _subset(clauses, dataset, time.perf_counter() + seconds)
    except Undecided:
        raise ExactLogitError(
            "The run stopped before it found a subset that meets the rules, or proved that none "
            "does. Allow more time, or loosen the rules."
        ) from None
    if selected is None:
        deadline = time.perf_counter() + min(seconds, EXPLAINING_SECONDS)
        raise _conflict(clauses, lambda some: _subset(some, dataset, deadline) is not None, dataset)
    return selected if selected.any() else None


def _well_formed(part: object, dataset: Dataset) -> bool:
    if isinstance(part, Row):
        variables = range(len(dataset.variables))
        fits = all(v in variables and math.isfinite(value) for v, value in part.values.items())
    elif isinstance(part, CoefficientBound):
        fits = part.column in range(len(dataset.column_names))
    else:
        return False
    return fits and part.lower < math.inf and part.upper > -math.inf


def _bounds_agree(clauses: Sequence[_Clause]) -> bool:
    ranges: dict[int, tuple[float, float]] = {}
    for bound in (bound for clause in clauses for bound in clause.bounds):
        lower, upper = ranges.get(bound.column, (-math.inf, math.inf))
        ranges[bound.column] = max(lower, bound.lower), min(upper, bound.upper)
    return all(lower <= upper for lower, upper in ranges.values())


def _subset(clauses: Sequence[_Clause], dataset: Dataset, deadline: float) -> Bools | None:
    system = Inequalities.stack([clause.system for clause in clauses])
    return feasible_subset(system, len(dataset.variables), deadline)


def _conflict(clauses: list[_Clause], holds: Holds, dataset: Dataset) -> RuleConflict:
    """Narrow the clauses down to whole rules, and then to ever smaller parts of those."""
    advice = "There was no time to find which of them are at fault."
    with suppress(Undecided):
        clauses = _minimal(clauses, holds, len(clauses))
        advice = "Drop or loosen one of them."
        clauses = _smallest_parts(clauses, holds, dataset) or clauses
    if len(clauses) == 1:
        return RuleConflict(f"No model can meet this rule: {clauses[0].rule}.")
    lines = "".join(f"\n  - {clause.rule}" for clause in clauses)
    return RuleConflict(f"These rules cannot hold together:{lines}\n{advice}")


def _minimal(clauses: list[_Clause], holds: Holds, most: int) -> list[_Clause]:
    """Conflicting clauses that hold without any one of them, or none if it takes over `most`."""
    needed: list[_Clause] = []

    def conflicts_up_to(last: int) -> bool:
        return not holds(clauses[: last + 1] + needed)

    end = len(clauses)
    while holds(needed):
        if len(needed) == most:
            return []
        # The shortest run of clauses that completes the conflict cannot do without its last.
        end = bisect_left(range(end - 1), True, key=conflicts_up_to)
        needed.insert(0, clauses[end])
    return needed


def _smallest_parts(clauses: list[_Clause], holds: Holds, dataset: Dataset) -> list[_Clause]:
    """A minimal conflict among parts that split no further, or none if it grows too long."""
    while clauses and (parts := _parts(clauses, dataset)) != clauses:
        # Of the thousands of parts of a correlation rule, this leaves a handful.
        at_risk = breakable([part.system for part in parts], len(dataset.variables))
        suspects = [part for part, risk in zip(parts, at_risk, strict=True) if risk or part.bounds]
        clauses = _minimal(suspects, holds, MOST_PARTS_NAMED)
    return clauses


def _parts(clauses: list[_Clause], dataset: Dataset) -> list[_Clause]:
    return [
        part
        for clause in clauses
        for part in [_Clause.of(rule, dataset) for rule in clause.rule.split(dataset)] or [clause]
    ]
