"""Checks the rules before the search, and names a minimal set that cannot hold together."""

from __future__ import annotations

import math
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.data.dataset import Dataset
from exactlogit.errors import ExactLogitError, PluginError, RuleConflict
from exactlogit.presolve.coefficients import subset_with_coefficients
from exactlogit.presolve.feasibility import Inequalities, Undecided
from exactlogit.problem.rules.base import CoefficientBound, CoefficientRow, Part, Row, Rule
from exactlogit.problem.rules.selection import MaxSize

if TYPE_CHECKING:
    from exactlogit.problem.problem import Problem

LEAST_SECONDS = 5.0  # even a run with no time at all needs one subset to return
EXPLAINING_SECONDS = 10.0
MOST_PARTS_NAMED = 12  # beyond this, whole rules read better than their parts


class _Clause(NamedTuple):
    """A rule with its meaning on the dataset, worked out once."""

    rule: Rule
    rows: list[Row]
    bounds: list[CoefficientBound]
    across: list[CoefficientRow]

    @classmethod
    def of(cls, rule: Rule, dataset: Dataset) -> _Clause:
        clause = cls(rule, [], [], [])
        for part in rule.restrictions(dataset):
            if not (isinstance(part, Part) and part.suits(dataset)):
                raise PluginError(
                    f"The rule {type(rule).__name__} gave {part!r}. A rule gives Rows over the "
                    "dataset's variables and CoefficientBounds or CoefficientRows on its columns, "
                    "with no NaN."
                )
            if isinstance(part, Row):
                clause.rows.append(part)
            elif isinstance(part, CoefficientRow):
                clause.across.append(part)
            else:
                clause.bounds.append(part)
        return clause


def check_rules(problem: Problem, time_limit: float | None = None) -> Bools | None:
    """A small subset that meets the rules and k, or None if the empty subset does.

    Raises RuleConflict if no subset does, or if the bounds on a coefficient leave it no value.
    """
    clauses = _clauses(problem)
    _check_bounds(clauses)
    selected = _subset(clauses, problem.dataset, time_limit)
    if selected is None:
        deadline = time.perf_counter() + min(_seconds(time_limit), EXPLAINING_SECONDS)
        raise _explained(clauses, problem.dataset, deadline)
    return selected if selected.any() else None


def rules_can_hold(problem: Problem, time_limit: float | None = None) -> bool:
    """Whether some subset meets the rules and k. It spends no time on why none does."""
    return _subset(_clauses(problem), problem.dataset, time_limit) is not None


def _clauses(problem: Problem) -> list[_Clause]:
    size = [MaxSize(problem.k)] if problem.rules and problem.k is not None else []
    return [_Clause.of(rule, problem.dataset) for rule in (*problem.rules, *size)]


def _seconds(time_limit: float | None) -> float:
    return math.inf if time_limit is None else max(time_limit, LEAST_SECONDS)


def _check_bounds(clauses: Sequence[_Clause]) -> None:
    """A column's ranges have a value in common if every two of them do."""
    earlier: dict[int, list[tuple[Rule, CoefficientBound]]] = {}
    for rule, _, bounds, _ in clauses:
        for bound in bounds:
            earlier.setdefault(bound.column, []).append((rule, bound))
            for other_rule, other in earlier[bound.column]:
                if max(bound.lower, other.lower) > min(bound.upper, other.upper):
                    raise _conflict([rule] if other_rule is rule else [other_rule, rule])


def _subset(clauses: Sequence[_Clause], dataset: Dataset, time_limit: float | None) -> Bools | None:
    rows = [row for clause in clauses for row in clause.rows]
    across = [row for clause in clauses for row in clause.across]
    if all(row.lower <= 0 <= row.upper for part in (rows, across) for row in part):
        return np.zeros(len(dataset.variables), bool)
    system = Inequalities.of([rows], len(dataset.variables))
    try:
        return _subset_within(system, clauses, dataset, time.perf_counter() + _seconds(time_limit))
    except Undecided:
        raise ExactLogitError(
            "The run stopped before it found a subset that meets the rules, or proved that none "
            "does. Allow more time, or loosen the rules."
        ) from None


def _subset_within(
    system: Inequalities, clauses: Sequence[_Clause], dataset: Dataset, deadline: float
) -> Bools | None:
    """One that meets the system, and what the clauses say of coefficients."""
    across = [row for clause in clauses for row in clause.across]
    bounds = [bound for clause in clauses for bound in clause.bounds]
    return subset_with_coefficients(system, across, bounds, dataset, deadline)


def _explained(clauses: list[_Clause], dataset: Dataset, deadline: float) -> RuleConflict:
    rules = [clause.rule for clause in clauses]
    error = _conflict(rules, "There was no time to find which of them are at fault.")
    with suppress(Undecided):
        for narrower in _narrowing(clauses, dataset, deadline):
            error = _conflict(narrower)
    return error


def _narrowing(clauses: list[_Clause], dataset: Dataset, deadline: float) -> Iterator[list[Rule]]:
    """A minimal conflict among the whole rules, then one among parts that split no further."""
    clauses = _minimal(clauses, dataset, deadline, most=len(clauses))
    yield [clause.rule for clause in clauses]
    while clauses and (parts := _parts(clauses, dataset)) != clauses:
        clauses = _minimal(parts, dataset, deadline, MOST_PARTS_NAMED)
    if clauses:
        yield [clause.rule for clause in clauses]


def _parts(clauses: list[_Clause], dataset: Dataset) -> list[_Clause]:
    return [
        part
        for clause in clauses
        for part in [_Clause.of(rule, dataset) for rule in clause.rule.split(dataset)] or [clause]
    ]


def _minimal(clauses: list[_Clause], dataset: Dataset, deadline: float, most: int) -> list[_Clause]:
    """Conflicting clauses that hold without any one of them, or none if it takes over `most`."""
    system = Inequalities.of([clause.rows for clause in clauses], len(dataset.variables))
    on_coefficients = []
    if any(clause.across for clause in clauses):  # these may want variables that no row wants
        on_coefficients = [n for n, clause in enumerate(clauses) if clause.across or clause.bounds]
    else:
        system = system.breakable()  # of the thousands of parts of a correlation rule, a handful
    suspects = sorted({*system.source.tolist(), *on_coefficients})
    needed: list[int] = []

    def conflicts_with_first(count: int) -> bool:
        kept = suspects[:count] + needed
        rows = system.take(np.isin(system.source, kept))
        return _subset_within(rows, [clauses[n] for n in kept], dataset, deadline) is None

    while not conflicts_with_first(0):
        if len(needed) == most or not suspects:
            return []
        # The shortest run of suspects that completes the conflict cannot do without its last.
        last = bisect_left(range(1, len(suspects)), True, key=conflicts_with_first)
        needed.insert(0, suspects[last])
        suspects = suspects[:last]
    return [clauses[index] for index in needed]


def _conflict(rules: Sequence[Rule], advice: str = "Drop or loosen one of them.") -> RuleConflict:
    if len(rules) == 1:
        return RuleConflict(f"No model can meet this rule: {rules[0]}.")
    lines = "".join(f"\n  - {rule}" for rule in rules)
    return RuleConflict(f"These rules cannot hold together:{lines}\n{advice}")
