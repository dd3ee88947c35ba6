"""Forward, backward and stepwise selection. Every move is judged by a full refit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.compare.baselines.base import Task

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate


class Judge(ABC):
    """Ranks the moves from a model, and says whether a variable earns its place."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def earns_place(self, smaller: Candidate, larger: Candidate) -> bool: ...

    @abstractmethod
    def prefers(self, rival: Candidate, best: Candidate, current: Candidate) -> bool: ...

    def cutoff(self, best: Candidate | None) -> float:
        """An objective above which a move cannot be preferred, so that its fit may end early."""
        return math.inf

    def should_leave(self, smaller: Candidate, larger: Candidate) -> bool:
        """Whether stepwise selection takes a step back."""
        return not self.earns_place(smaller, larger)

    def visit(self, model: Candidate) -> None:  # noqa: B027
        """Called for each model that stepwise selection passes through."""

    def best_addition(self, current: Candidate) -> Candidate | None:
        return self._best_flip(current, self.task.allowed & ~current.selected)

    def best_removal(self, current: Candidate) -> Candidate | None:
        return self._best_flip(current, current.selected & ~self.task.forced)

    def _best_flip(self, current: Candidate, movable: Bools) -> Candidate | None:
        best = None
        for variable in np.flatnonzero(movable):
            if self.task.out_of_time():
                return None
            selected = current.selected.copy()
            selected[variable] ^= True
            rival = self.task.refit(selected, current, self.cutoff(best))
            if best is None or self.prefers(rival, best, current):
                best = rival
        return best


class ByObjective(Judge):
    """By AIC or BIC, or by the likelihood if the problem has only a size."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._best_of_size: dict[int, float] = {}

    def earns_place(self, smaller: Candidate, larger: Candidate) -> bool:
        return larger.beats(smaller)

    def prefers(self, rival: Candidate, best: Candidate, current: Candidate) -> bool:
        return rival.beats(best)

    def cutoff(self, best: Candidate | None) -> float:
        return math.inf if best is None else best.objective + 1e-3

    def should_leave(self, smaller: Candidate, larger: Candidate) -> bool:
        if self.task.problem.criterion:
            return super().should_leave(smaller, larger)
        # A removal never raises the likelihood, so it must beat the best model of its own size.
        return smaller.objective < self._best_of_size.get(_size(smaller), math.inf) - 1e-6

    def visit(self, model: Candidate) -> None:
        known = self._best_of_size.get(_size(model), math.inf)
        self._best_of_size[_size(model)] = min(known, model.objective)


class ByTest(Judge):
    """By the p-value of the likelihood-ratio test."""

    def earns_place(self, smaller: Candidate, larger: Candidate) -> bool:
        return _test(smaller, larger)[0] < self.task.alpha

    def prefers(self, rival: Candidate, best: Candidate, current: Candidate) -> bool:
        if _size(rival) > _size(current):
            return _test(current, rival) < _test(current, best)
        return _test(rival, current) > _test(best, current)


def forward(kind: type[Judge], task: Task) -> Bools:
    judge, current = kind(task), task.refit(task.forced)
    while larger := _step_forward(judge, current):
        current = larger
    return current.selected


def backward(kind: type[Judge], task: Task) -> Bools | None:
    judge, current = kind(task), task.refit(task.allowed)
    while smaller := judge.best_removal(current):
        if _size(current) <= task.most and judge.earns_place(smaller, current):
            break
        current = smaller
    return current.selected if _size(current) <= task.most else None


def stepwise(kind: type[Judge], task: Task) -> Bools:
    judge, current = kind(task), task.refit(task.forced)
    left: set[bytes] = set()  # tests can cycle
    judge.visit(current)
    while current.selected.tobytes() not in left and (larger := _step_forward(judge, current)):
        left.add(current.selected.tobytes())
        judge.visit(current := larger)
        while (smaller := judge.best_removal(current)) and judge.should_leave(smaller, current):
            judge.visit(current := smaller)
    return current.selected


def _step_forward(judge: Judge, current: Candidate) -> Candidate | None:
    larger = judge.best_addition(current) if _size(current) < judge.task.most else None
    return larger if larger and judge.earns_place(current, larger) else None


def _test(smaller: Candidate, larger: Candidate) -> tuple[float, float]:
    """The p-value, and minus the statistic to order those that underflow. Lower is stronger."""
    from scipy.special import chdtrc

    statistic = max(2 * (smaller.fit.loss - larger.fit.loss), 0.0)
    return float(chdtrc(larger.coefficients - smaller.coefficients, statistic)), -statistic


def _size(model: Candidate) -> int:
    return int(model.selected.sum())
