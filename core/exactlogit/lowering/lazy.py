"""Lowers cones to lazy cuts, and lazy cuts to the loop, for a solver that has no callback."""

import time
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.cones import Cones, ExponentialCones, RotatedCones, cones_to_cuts
from exactlogit.ir.cuts import Cuts, LazyCuts
from exactlogit.ir.model import Model
from exactlogit.ir.separator import Separator
from exactlogit.lowering.cuts import CutLoop, Master
from exactlogit.plugins.backend import Settings, Solution, Termination
from exactlogit.plugins.lowering import Loop, Rewrite, Solve

TIGHT = 1e-6  # a cut with less slack supports the point
STALLED = 1e-8  # a bound that rises by less has not moved


class _ConesToCuts(Rewrite):
    order = 120

    def rewrite(self, model: Model) -> Model:
        parts = [part for part in model.all(self.construct) if isinstance(part, Cones)]
        return cones_to_cuts(model, parts)


class ExponentialConesToCuts(_ConesToCuts):
    """Writes a few tangent planes of each cone, and leaves the others to lazy cuts."""

    name, construct = "exponential cone to lazy cuts", ExponentialCones


class RotatedConesToCuts(_ConesToCuts):
    """Writes a few tangent planes of each cone, and leaves the others to lazy cuts."""

    name, construct = "rotated cone to lazy cuts", RotatedCones


class LazyCutsToLoop(Loop):
    """Solves the model with the cuts so far, separates its optimum, and repeats."""

    name, construct, order = "lazy cuts to a loop", LazyCuts, 150

    def solve(self, model: Model, settings: Settings, inner: Solve) -> Solution:
        master = _OuterApproximation(model, settings, inner)
        solution = CutLoop(master, settings, inner).solve()
        return replace(solution, relaxation=master.latest, notes=solution.notes + master.notes)


class _Kelley(Master):
    """Cuts at each round's own point."""

    keeps_objective = False
    closed = 5e-5  # the best point's objective may itself be short by the cuts' tolerance

    def __init__(self, model: Model) -> None:
        self._model, self._separator = model, Separator(model)
        self._last_bound = -np.inf
        self.pool = Cuts.joined([])
        self.latest: Model | None = None
        self.x: Floats | None = None  # the last round's point
        self._keep(model.start)

    @property
    def notes(self) -> tuple[str, ...]:
        """Why the loop ended before a cut that it could not trust."""
        return self._separator.notes

    def relaxation(self) -> Model:
        builder = ModelBuilder(self._model.without(LazyCuts))
        builder.add_rows(f"cuts_{len(builder.rows)}", self.pool.rows, lower=self.pool.lower)
        self.latest = builder.build(self.best)
        return self.latest

    def learn(self, x: Floats, bound: float) -> bool:
        self.x, cuts = x, self._separator.against(x)
        # A solver that is coarser than the cuts brings back what they have already cut off.
        stalled = bound <= self._last_bound + STALLED and not (cuts and cuts.broken(x).any())
        self._last_bound = bound
        if cuts is None or stalled or self.notes or not self.add(cuts):
            self._keep(x)
            return False
        self._keep(None)
        if cuts.point is None:
            self._find_a_point(x, cuts)
        return True

    def add(self, cuts: Cuts) -> bool:
        new = cuts.only(self._separator.mark_new(cuts))
        self.pool, self.cuts = Cuts.joined([self.pool, new]), self._separator.count
        return new.size > 0

    def _keep(self, x: Floats | None) -> None:
        self._separator.offer(x)
        if self._separator.objective < self.objective:
            self.best, self.objective = self._separator.best, self._separator.objective

    def _find_a_point(self, x: Floats, cuts: Cuts) -> None:
        """Called when the cuts at x came without a feasible point."""


class _OuterApproximation(_Kelley):
    """Settles each round's integers by linear programs, which cost far less than a round.

    That gives a feasible point, and the few cuts that keep those integers from coming back.
    """

    def __init__(self, model: Model, settings: Settings, inner: Solve) -> None:
        super().__init__(model)
        self._settings = replace(settings, gap=0.0, node_limit=None, report=lambda progress: None)
        self._inner, self._began = inner, time.perf_counter()

    def _find_a_point(self, x: Floats, cuts: Cuts) -> None:
        model, free = self._model, ~self._model.integer
        if (free | (model.lower == model.upper)).all():
            return
        lower, upper = np.where(free, [model.lower, model.upper], x.round())
        fixed = _Kelley(replace(model, lower=lower, upper=upper, start=None))
        fixed.add(cuts)
        fixed.objective = self.objective  # there is no need to go on once its bound is above
        left = self._settings.after(time.perf_counter() - self._began)
        ended = CutLoop(fixed, left, self._inner).solve().termination
        if ended is Termination.INFEASIBLE or fixed.x is None:
            self.add(fixed.pool)
        else:
            self.add(fixed.pool.only(fixed.pool.slack(fixed.x) < TIGHT))
        self._keep(fixed.best)
        if ended is Termination.INTERRUPTED:
            raise KeyboardInterrupt
