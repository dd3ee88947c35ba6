"""What a baseline is, and the task that it is given."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Rule
from exactlogit.problem.rules.selection import Exclude, Include
from exactlogit.runtime.installing import install_command

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate


class Feature(Enum):
    """A part of a problem that not every baseline can honour."""

    INCLUDE = "variables that are forced in"
    WEIGHTS = "weights"
    OFFSET = "an offset"
    RIDGE = "a ridge"
    CATEGORIES = "a variable of several columns"


class Task:
    """A problem, the refit that scores every method, and a clock."""

    def __init__(
        self, problem: Problem, time_limit: float = math.inf, alpha: float = 0.05, seed: int = 0
    ) -> None:
        from exactlogit.numerics import Fitter

        self.began = time.perf_counter()
        self.problem, self.alpha, self.seed = problem, alpha, seed
        self.forced = _named_by(problem, Include)
        self.allowed = ~_named_by(problem, Exclude)
        count = int(self.allowed.sum())
        self.most = count if problem.k is None else min(count, problem.k)
        self.stopped = False  # whether the clock cut the method short
        self._time_limit = time_limit
        self._subsets = problem.subsets
        self._fitter = Fitter(problem.design)

    def out_of_time(self) -> bool:
        self.stopped = time.perf_counter() - self.began > self._time_limit
        return self.stopped

    def refit(
        self, selected: Bools, near: Candidate | None = None, cutoff: float = math.inf
    ) -> Candidate:
        start = near.fit.beta * self._subsets.columns_of(selected) if near else 0.0
        return self._subsets.evaluate(self._fitter, selected, start, cutoff)

    def best_of(self, subsets: Iterable[Bools]) -> Bools:
        """The subset of at most k variables whose refit is best, of those proposed in time."""
        best, seen = self.refit(self.forced), set()
        for selected in subsets:
            if selected.sum() <= self.most and selected.tobytes() not in seen:
                seen.add(selected.tobytes())
                rival = self.refit(selected)
                best = rival if rival.beats(best) else best
            if self.out_of_time():
                break
        return best.selected


@dataclass(frozen=True)
class Baseline:
    """`choose` gives a subset, or None if time ran out before it had one of at most k variables."""

    name: str
    choose: Callable[[Task], Bools | None]
    honours: frozenset[Feature]
    requires: str | None = None  # a module; an optional one has the name of its package

    def refusal(self, problem: Problem) -> str | None:
        """Why it cannot run on this problem. A rule is honoured or refused, and never ignored."""
        if self.requires and find_spec(self.requires) is None:
            command = install_command(self.requires)
            return f"{self.name} needs {self.requires}. Install it with: {command}"
        for rule in problem.rules:
            if not isinstance(rule, Include | Exclude):
                return f"{self.name} cannot honour this rule: {rule}."
        for feature in _features_of(problem):
            if feature not in self.honours:
                return f"{self.name} cannot honour {feature.value}."
        return None


def _features_of(problem: Problem) -> list[Feature]:
    data = problem.dataset
    present = {
        Feature.INCLUDE: _named_by(problem, Include).any(),
        Feature.WEIGHTS: (data.weights != 1).any(),
        Feature.OFFSET: data.offset.any(),
        Feature.RIDGE: problem.ridge > 0,
        Feature.CATEGORIES: len(data.column_names) > len(data.variables),
    }
    return [feature for feature, there in present.items() if there]


def _named_by(problem: Problem, kind: type[Rule]) -> Bools:
    rules = (rule for rule in problem.rules if isinstance(rule, Include | Exclude))
    named = [v for rule in rules if isinstance(rule, kind) for v in rule.positions(problem.dataset)]
    return np.isin(np.arange(len(problem.dataset.variables)), named)
