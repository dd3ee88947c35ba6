"""Lowers the logistic loss to tangent cuts, so that any MILP back end proves the optimum.

Tangents lie below the loss, so each round's bound is valid. After each round, every data row gets
a tangent at the new point.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Floats, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.check import if_feasible
from exactlogit.ir.constructs import LogisticLoss
from exactlogit.ir.model import Model
from exactlogit.lowering.cuts import CutLoop, Master
from exactlogit.plugins.backend import Settings, Solution
from exactlogit.plugins.lowering import Loop, Solve
from exactlogit.plugins.piecewise import curve
from exactlogit.plugins.piecewise.encodings import with_piecewise_loss
from exactlogit.plugins.piecewise.function import Piecewise, margins
from exactlogit.plugins.piecewise.size import require_room
from exactlogit.plugins.subsets import is_subset_selection, subset_problem

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate

FIRST_TANGENTS = 17
SAME_POINT = 1e-5  # coefficients this close have the same tangents


class TangentCuts(Loop):
    """Solves MILPs with ever more tangents in the place of the loss."""

    name, construct, order = "logistic loss to tangent cuts", LogisticLoss, 100

    def solve(self, model: Model, settings: Settings, inner: Solve) -> Solution:
        (loss,) = model.all(LogisticLoss)
        master = (_TangentsAtFits if is_subset_selection(model) else _Tangents)(model, loss)
        if (start := if_feasible(model, model.start)) is not None:
            master.learn(start, -np.inf)
        solution = CutLoop(master, settings, inner).solve()
        return replace(solution, fits=master.fits, relaxation=master.latest)


class _Tangents(Master):
    """Kelley's method: tangents at each round's own point, which suits any rows and columns."""

    keeps_objective = False

    def __init__(self, model: Model, loss: LogisticLoss) -> None:
        self._model, self._loss = model, loss
        self._touching = np.empty((0, len(loss.beta)))  # the coefficients that have tangents
        self.latest: Model | None = None
        self.fits = 0

    def relaxation(self) -> Model:
        return self._with_tangents(ModelBuilder(self._model.without(LogisticLoss)), self.best)

    def learn(self, x: Floats, bound: float) -> bool:
        x = x[: self._model.n_columns]
        if (objective := self._model.objective(x)) < self.objective:
            self.best, self.objective = x, objective
        beta, earlier = x[self._loss.beta], self._touching
        self._touching = np.vstack([earlier, beta])
        return bool((abs(earlier - beta).max(axis=1) > SAME_POINT).all())

    def _with_tangents(self, builder: ModelBuilder, start: Floats | None) -> Model:
        """Each row's loss is the highest of the shared tangents and its own, within its range."""
        loss, touching = self._loss, self._touching
        n, shared = loss.design.n_rows, curve.greedy_tangents(FIRST_TANGENTS)
        knots = np.full(n, len(shared) + len(touching))
        require_room(loss.design, knots, "incremental", "Use a sample of the rows.")
        self.cuts = n * len(touching)
        own = (margins(loss.design, beta) for beta in touching)
        points = np.column_stack([np.tile(shared, (n, 1)), *own])
        function = Piecewise.of_tangents(points, loss.margin_lower, loss.margin_upper)
        self.latest = with_piecewise_loss(builder, loss, function, "incremental", start, touching)
        return self.latest


class _TangentsAtFits(_Tangents):
    """Tangents at the refit of each round's subset, which makes the next round exact for it."""

    def __init__(self, model: Model, loss: LogisticLoss) -> None:
        from exactlogit.numerics import Fitter

        super().__init__(model, loss)
        self._subsets, self._fitter = subset_problem(model), Fitter(loss.design)
        self._z = np.flatnonzero(model.integer)
        self._fitted: dict[bytes, Candidate] = {}
        self._excluded: list[Candidate] = []
        self._leader: Candidate | None = None

    def relaxation(self) -> Model:
        builder = ModelBuilder(self._model.without(LogisticLoss))
        if self._excluded:
            chosen = np.array([known.selected for known in self._excluded])
            differs = SparseRows.rectangular(self._z, np.where(chosen, -1.0, 1.0))
            builder.add_rows("excluded", differs, lower=1 - chosen.sum(axis=1))
        return self._with_tangents(builder, None if self._leader in self._excluded else self.best)

    def learn(self, x: Floats, bound: float) -> bool:
        """A subset that comes back although it has its tangents is excluded.

        That takes rounding or separation, and its own fit's bound then speaks for it.
        """
        selected = x[self._z] > 0.5
        if known := self._fitted.get(selected.tobytes()):
            self._excluded.append(known)
            return bound > -np.inf  # with no bound, the loop could only enumerate
        found = self._fitted[selected.tobytes()] = self._subsets.evaluate(self._fitter, selected)
        self._touching, self.fits = np.vstack([self._touching, found.fit.beta]), self._fitter.fits
        if self._leader is None or found.beats(self._leader):
            best = np.zeros(self._model.n_columns)
            best[self._loss.beta], best[self._z] = found.fit.beta, selected
            self._leader, self.best, self.objective = found, best, found.objective
        return True

    def true_bound(self, bound: float) -> float:
        least = min(bound, self.objective, *(known.bound for known in self._excluded))
        return max(least, self._subsets.constant)  # a loss is never negative
