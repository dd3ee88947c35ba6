"""Gives the search over subsets each subset's best score, in place of its real fit."""

import threading
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.integer_scores.enumeration import Best, Enumeration
from exactlogit.integer_scores.lattice import Lattice, Score
from exactlogit.numerics import Fit
from exactlogit.numerics.loss import row_loss
from exactlogit.problem.problem import Problem

QUICK_FITS = 20  # for each column, when a heuristic asks


class Scorer:
    """A `Refinement`. It keeps the scores that it finds, since the search keeps only their fits.

    A selected variable has some points. A score that gives it none belongs to a smaller subset.
    """

    def __init__(
        self, problem: Problem, max_points: int, scale: float | None, most_fits: float
    ) -> None:
        self._problem, self._max_points, self._scale = problem, max_points, scale
        self._most_fits = most_fits  # for one subset
        self._found: dict[bytes, Best] = {}
        self._lock = threading.Lock()
        self.gave_up = False  # some subset was left unsettled

    def __call__(self, columns: Bools, fit: Fit, cutoff: float, halt: Bools | None) -> Fit:
        found = self._found.get(columns.tobytes(), Best())
        if not (found.finished or (found.score and halt is None)):
            found = self._keep(columns, self._search(columns, found, cutoff, halt))
        bound = max(fit.bound, found.bound)
        if found.score is None:
            return replace(fit, loss=np.inf, bound=bound)
        return self._refit(columns, found.score, bound)

    def score_of(self, columns: Bools) -> Score | None:
        return self._found.get(columns.tobytes(), Best()).score

    def _search(self, columns: Bools, known: Best, cutoff: float, halt: Bools | None) -> Best:
        chosen = np.flatnonzero(columns[1:])
        lattice = Lattice.of(self._problem, chosen, self._max_points, self._scale)
        quick = QUICK_FITS * (1 + len(chosen))
        most_fits = quick if halt is None else max(quick, self._most_fits)
        found = Enumeration(lattice, known, cutoff, halt).run(most_fits)
        self.gave_up |= halt is not None and not found.finished
        return found

    def _keep(self, columns: Bools, found: Best) -> Best:
        """Two threads may have searched one subset, and each has proven its own bound."""
        with self._lock:
            other = self._found.get(columns.tobytes(), Best())
            best = min(other, found, key=lambda each: each.loss)
            if best.score is None:
                return found
            kept = Best(best.score, best.loss, max(other.bound, found.bound), found.finished)
            self._found[columns.tobytes()] = kept
            return kept

    def _refit(self, columns: Bools, score: Score, bound: float) -> Fit:
        """The score on the problem's own design, whose loss does not depend on the lattice's."""
        design, scaling = self._problem.design, self._problem.scaling
        coefficients = np.zeros(len(columns) - 1)
        coefficients[columns[1:]] = score.scale * score.points
        centred = score.intercept + coefficients @ scaling.centre
        beta = np.append(centred, coefficients * scaling.scale)
        margin = design.margins(beta)
        loss = float(design.weight @ row_loss(margin))
        return Fit(beta, loss, min(bound, loss), margin)
