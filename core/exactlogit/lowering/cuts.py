"""Lowers the logistic loss to a loop of tangent cuts, so that any MILP back end proves the optimum.

Tangents lie below the loss, so each round's bound is valid. The subset that a round returns is
refitted, and every row gets a tangent at that fit, which makes the next round exact for it.
"""

import time
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Floats, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.model import LogisticLoss, Model
from exactlogit.lowering.linear import solve_linear
from exactlogit.numerics import Candidate, Fitter, SubsetProblem
from exactlogit.plugins.backend import Backend, Progress, Settings, Solution, Termination
from exactlogit.plugins.piecewise import curve
from exactlogit.plugins.piecewise.encodings import with_piecewise_loss
from exactlogit.plugins.piecewise.function import Piecewise, margins
from exactlogit.plugins.piecewise.size import require_room

FIRST_TANGENTS = 17
CLOSED = 9e-5  # nearly all that a proof may leave, since one more round costs as much as the last


class CutLoop:
    """Minimises a model that holds a logistic loss, links and rows over its binaries.

    `margin_range` holds proven limits on each row's margin. Tangents outside them are left out.
    """

    def __init__(
        self, model: Model, loss: LogisticLoss, margin_range: tuple[Floats, Floats]
    ) -> None:
        self._model, self._loss, self._margin_range = model, loss, margin_range
        self._subsets, self._fitter = SubsetProblem.from_model(model), Fitter(loss.design)
        self._z = np.flatnonzero(model.integer)
        self._fitted: dict[bytes, Candidate] = {}
        self._excluded: list[Candidate] = []
        self._best: Candidate | None = None
        self._bound = self._subsets.constant  # a loss is never negative
        self._rounds: list[Solution] = []
        self.master: Model | None = None  # the last MILP

    def solve(self, backend: Backend, settings: Settings) -> Solution:
        if self._model.start is not None:
            self._learn(self._model.start)
        try:
            termination = self._iterate(backend, settings)
        except KeyboardInterrupt:
            termination = Termination.INTERRUPTED
        rounds = self._rounds
        steps = (step for solution in rounds for step in solution.lowerings)
        return Solution(
            termination,
            None if self._best is None else self._point(self._best),
            self._bound,
            nodes=self._nodes,
            fits=self._fitter.fits,
            notes=tuple(dict.fromkeys(note for solution in rounds for note in solution.notes)),
            lowerings=("logistic loss to tangent cuts", *dict.fromkeys(steps)),
            load_seconds=sum(solution.load_seconds for solution in rounds),
            solve_seconds=sum(solution.solve_seconds for solution in rounds),
        )

    def _iterate(self, backend: Backend, settings: Settings) -> Termination:
        began, limit = time.perf_counter(), settings.node_limit

        def report(inner: Progress) -> None:
            bound = max(self._bound, self._for_every_subset(inner.bound))
            settings.report(Progress(self._objective, bound, self._nodes + (inner.nodes or 0)))

        while True:
            self.master = self._relaxation()
            this_round = replace(
                settings.after(time.perf_counter() - began),
                gap=settings.gap / 2,  # the other half is for the tangents' error
                node_limit=None if limit is None else max(limit - self._nodes, 0),
                report=report,
            )
            solution = solve_linear(self.master, backend, this_round)
            self._rounds.append(solution)
            self._bound = max(self._bound, self._for_every_subset(solution.bound))
            fitted = len(self._fitted)
            if solution.x is not None:
                self._learn(solution.x)
            report(Progress())
            allowed = max(CLOSED, settings.gap * abs(self._objective))
            if self._best is not None and self._objective - self._bound <= allowed:
                return Termination.SOLVED
            if solution.termination is not Termination.SOLVED:
                exhausted = solution.termination is Termination.INFEASIBLE and self._excluded
                return Termination.SOLVED if exhausted else solution.termination
            if limit is not None and self._nodes >= limit:
                return Termination.NODE_LIMIT
            if solution.bound == -np.inf and len(self._fitted) == fitted:
                return Termination.SOLVED  # with no bound and nothing new, it could only enumerate

    @property
    def _objective(self) -> float:
        return np.inf if self._best is None else self._best.objective

    @property
    def _nodes(self) -> int:
        return sum(solution.nodes or 0 for solution in self._rounds)

    def _for_every_subset(self, master_bound: float) -> float:
        return min(master_bound, self._objective, *(known.bound for known in self._excluded))

    def _learn(self, x: Floats) -> None:
        """Refit the subset. One that comes back although it has its tangents is excluded.

        That takes rounding or separation, and its own fit's bound then speaks for it.
        """
        selected = x[self._z] > 0.5
        if known := self._fitted.get(selected.tobytes()):
            self._excluded.append(known)
            return
        found = self._fitted[selected.tobytes()] = self._subsets.evaluate(self._fitter, selected)
        if self._best is None or found.beats(self._best):
            self._best = found

    def _point(self, candidate: Candidate) -> Floats:
        x = np.zeros(self._model.n_columns)
        x[self._loss.beta], x[self._z] = candidate.fit.beta, candidate.selected
        return x

    def _relaxation(self) -> Model:
        builder = ModelBuilder(replace(self._model, loss=None))
        if self._excluded:
            chosen = np.array([known.selected for known in self._excluded])
            differs = SparseRows.rectangular(self._z, np.where(chosen, -1.0, 1.0))
            builder.add_rows("excluded", differs, lower=1 - chosen.sum(axis=1))
        best = self._best
        start = None if best is None or best in self._excluded else self._point(best)
        fits = np.array([known.fit.beta for known in self._fitted.values()])
        fits = fits.reshape(-1, len(self._loss.beta))
        function = self._envelope(fits)
        return with_piecewise_loss(builder, self._loss, function, "incremental", start, fits)

    def _envelope(self, fits: Floats) -> Piecewise:
        """The highest of the shared tangents and each row's own, within the row's range."""
        design = self._loss.design
        n, shared = design.n_rows, curve.greedy_tangents(FIRST_TANGENTS)
        knots = np.full(n, len(shared) + len(fits))
        require_room(design, knots, "incremental", "Use a sample of the rows.")
        points = np.column_stack([np.tile(shared, (n, 1)), *(margins(design, b) for b in fits)])
        return Piecewise.of_tangents(points, *self._margin_range)
