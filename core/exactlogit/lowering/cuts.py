"""The loop of cuts: solve a relaxation, tighten it at the point that comes back, and repeat."""

import time
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import Progress, Settings, Solution, Termination
from exactlogit.plugins.lowering import Solve
from exactlogit.runtime.solver_calls import run_within


class Master(ABC):
    """A relaxation that grows. `best` is the best point known of the model that it relaxes."""

    best: Floats | None = None
    objective = np.inf  # at `best`
    cuts = 0  # how many it has added
    keeps_objective = True  # False if the relaxation also understates the objective
    closed = 9e-5  # nearly all that a proof may leave, since each further round is dear

    @abstractmethod
    def relaxation(self) -> Model:
        """The model with the cuts so far."""

    @abstractmethod
    def learn(self, x: Floats, bound: float) -> bool:
        """Take a round's point and bound. True if that gave a cut which is worth another round."""

    def true_bound(self, bound: float) -> float:
        """What a bound on the relaxation proves about the model."""
        return min(bound, self.objective)


class CutLoop:
    """Every round's bound is valid, so a stop at any moment leaves a point and a bound."""

    def __init__(self, master: Master, settings: Settings, inner: Solve) -> None:
        self._master, self._settings, self._inner = master, settings, inner
        self._began, self._bound = time.perf_counter(), master.true_bound(-np.inf)
        self._root_bound, self._rounds = self._bound, Solves()

    def solve(self) -> Solution:
        try:
            while (termination := self._round()) is None:
                pass
        except KeyboardInterrupt:
            termination = Termination.INTERRUPTED
        except TimeoutError:
            termination = Termination.TIME_LIMIT
        master = self._master
        total = self._rounds.summed(termination, master.best, self._bound)
        return replace(total, cuts=total.cuts + master.cuts, root_bound=self._root_bound)

    def _round(self) -> Termination | None:
        master, settings = self._master, self._settings
        if self._left().time_limit <= 0:
            return Termination.TIME_LIMIT
        relaxation = run_within(self._left().time_limit, master.relaxation)
        solution = self._inner(relaxation, self._left())
        if all((earlier.nodes or 0) <= 1 for earlier in self._rounds.done):
            self._root_bound = max(self._root_bound, master.true_bound(solution.root_bound))
        self._rounds.add(solution)
        self._bound = max(self._bound, master.true_bound(solution.bound))
        tightened = solution.x is not None and master.learn(solution.x, solution.bound)
        self._report(Progress())
        allowed = max(master.closed, settings.gap * abs(master.objective))
        if master.objective < np.inf and master.objective - self._bound <= allowed:
            return Termination.SOLVED
        if solution.termination is Termination.INFEASIBLE and master.best is not None:
            return Termination.SOLVED
        if solution.termination is not Termination.SOLVED or not tightened:
            return solution.termination
        return Termination.NODE_LIMIT if self._left().node_limit == 0 else None

    @property
    def _nodes(self) -> int:
        return sum(solution.nodes or 0 for solution in self._rounds.done)

    def _left(self) -> Settings:
        left = self._settings.after(time.perf_counter() - self._began, self._nodes)
        gap = left.gap if self._master.keeps_objective else left.gap / 2  # half is for the cuts
        return replace(left, gap=gap, report=self._report)

    def _report(self, inner: Progress) -> None:
        master = self._master
        objective = min(master.objective, inner.objective if master.keeps_objective else np.inf)
        bound = max(self._bound, master.true_bound(inner.bound))
        self._settings.report(Progress(objective, bound, self._nodes + (inner.nodes or 0)))


class Solves:
    """The solves of a loop. Only the latest point is kept, since points can be large."""

    def __init__(self) -> None:
        self.done: list[Solution] = []
        self._latest: Floats | None = None

    def add(self, solution: Solution) -> None:
        points = solution.x, solution.rough, self._latest
        self._latest = next((point for point in points if point is not None), None)
        self.done.append(replace(solution, x=None, rough=None))

    def summed(self, termination: Termination, x: Floats | None, bound: float) -> Solution:
        """The loop's answer. A stop may have left no time to make its latest point feasible."""
        done = self.done
        return Solution(
            termination,
            x,
            bound,
            nodes=sum(each.nodes or 0 for each in done),
            cuts=sum(each.cuts for each in done),
            root_bound=min(done[0].root_bound, bound) if done else -np.inf,
            notes=tuple(dict.fromkeys(note for each in done for note in each.notes)),
            lowerings=tuple(dict.fromkeys(step for each in done for step in each.lowerings)),
            load_seconds=sum(each.load_seconds for each in done),
            rough=None if termination is Termination.SOLVED else self._latest,
        )
