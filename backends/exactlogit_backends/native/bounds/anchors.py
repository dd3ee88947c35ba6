"""Decides when a minorant is worth building, and places it where the kernels read it."""

import numpy as np

from exactlogit.numerics import Fitter, SubsetProblem
from exactlogit.numerics.kernels import BANNED
from exactlogit.plugin import Floats
from exactlogit_backends.native.bounds.minorant import Minorant, build_minorant
from exactlogit_backends.native.kernels.stack import MINORANT, NO_MODEL, TOP, UNION
from exactlogit_backends.native.kernels.state import Tree, tableau_at
from exactlogit_backends.native.kernels.survey import CUTOFF
from exactlogit_backends.native.kernels.tableau import (
    CAP,
    DIAGONAL,
    INSIDE,
    LOSS,
    OUTSIDE,
    SIDE,
    SIZE,
    TOTALS,
    VECTOR,
)

# Work is counted in nodes that need no pass over the rows.
ROWS_A_NODE = 80  # a Gram product over this many rows takes about as long as such a node
SAMPLING_GAIN = 4
LEAST_ROWS = 1000  # with fewer, real fits are cheap enough
EAGER_ROWS = 8000  # with more, a minorant is tried before any real fit
PATIENCE = (4.0, 16.0)  # in minorants' worth of work, for a node without one and with one
BACKING_OFF = 1.5


class Anchors:
    """One thread's minorants. Each refusal makes it wait longer before the next attempt."""

    def __init__(self, problem: SubsetProblem, tree: Tree, fitter: Fitter) -> None:
        rows = len(problem.design.weight)
        self.gram_work = rows / ROWS_A_NODE
        self._problem, self._tree, self._fitter, self._rows = problem, tree, fitter, rows
        if len(problem.design.sample.row):
            self.gram_work /= SAMPLING_GAIN
        self._cost = 300 + 16 * rows / ROWS_A_NODE if rows > LEAST_ROWS else np.inf
        self._refusals = 0
        self._placed: dict[int, Minorant] = {}

    @property
    def patience(self) -> tuple[float, float]:
        cost = self._cost * BACKING_OFF ** min(self._refusals, 100)
        return PATIENCE[0] * cost, PATIENCE[1] * cost

    @property
    def eager(self) -> bool:
        return self._rows > EAGER_ROWS and not self._refusals

    def at(self, level: int) -> Minorant | None:
        return self._placed.get(self._tree.stack.model[level, MINORANT])

    def renew(self) -> None:
        """Fit the top node's union, and anchor a minorant there if it is tight enough."""
        problem, stack = self._problem, self._tree.stack
        level = stack.counts[TOP]
        wanted = problem.columns_of(stack.labels[level] != BANNED)
        cutoff = self._tree.goal[CUTOFF] - stack.paid[level]
        minorant = None
        if np.count_nonzero(wanted) < self._tree.space.most_fitted and cutoff < np.inf:
            box = np.minimum(problem.lower, 0), np.maximum(problem.upper, 0)
            start = self._coefficients(stack.model[level, UNION])
            fit = self._fitter.fit(
                wanted, lower=box[0], upper=box[1], start=start, cutoff=cutoff, tolerance=1e-2
            )
            stack.loss_bound[level] = max(stack.loss_bound[level], fit.bound)
            if fit.bound > cutoff:
                return
            cap = max(cutoff, fit.loss) + 1e-3
            minorant = build_minorant(problem.design, wanted, fit, box, cap)
        self._refusals = 0 if minorant else self._refusals + 1
        if minorant:
            self.place(minorant)

    def place(self, minorant: Minorant) -> None:
        """Make the minorant the top node's, and the source of both its tableaus."""
        stack, tableaus, size = self._tree.stack, self._tree.tableaus, len(minorant.columns)
        number = tableau_at(stack.counts[TOP], MINORANT)
        self._placed[number], stack.model[stack.counts[TOP]] = minorant, number
        tableaus.matrix[number, :size, :size] = minorant.matrix
        tableaus.column[number, :size] = minorant.columns
        lines = tableaus.lines[number]
        lines[VECTOR, :size], lines[SIDE, :size] = minorant.linear, OUTSIDE
        lines[DIAGONAL, :size] = minorant.matrix.diagonal() + 1e-9 * minorant.matrix[0, 0]
        lines[TOTALS, [LOSS, SIZE, CAP]] = minorant.constant, size, minorant.cap

    def _coefficients(self, number: int) -> Floats:
        beta, tableaus = np.zeros(len(self._problem.owner)), self._tree.tableaus
        if number != NO_MODEL:
            lines = tableaus.lines[number]
            inside = np.flatnonzero(lines[SIDE, : int(lines[TOTALS, SIZE])] == INSIDE)
            beta[tableaus.column[number, inside]] = lines[VECTOR, inside]
        return beta
