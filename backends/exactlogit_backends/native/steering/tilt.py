"""Chooses the flip bound's reference subset and anchors. Any choice gives a true bound.

An anchor is the union's fit under a lasso, just strong enough that no flip gains what it costs.
"""

import math

import numpy as np

from exactlogit.numerics import Fit, SubsetProblem, loss, weighted_gram_of
from exactlogit.numerics.kernels import FREE, Labels, entry_kernel
from exactlogit.plugin import Floats
from exactlogit_backends.native.proof.bounds.anchor import trusted_inverse
from exactlogit_backends.native.proof.bounds.flips import Flips, top_sums

LARGEST_MOVE = 0.7  # of a typical margin, by one flip of one
BENDING, CROSSING = 0.35, 0.6  # how much of their worst cases the anchor allows for
SURPLUSES = np.array([[0.0, 0.15, 0.3, 0.5, 0.7, 0.85]]).T  # of its cost, that a flip should keep
SWEEPS = 12
ROWS_LOOKED_AT = 2048


class Tilter:
    """The reference takes the variables that the union would miss by more than they cost."""

    def __init__(
        self, problem: SubsetProblem, labels: Labels, union: Fit, metric: Floats, inverse: Floats
    ) -> None:
        columns = np.flatnonzero(problem.columns_of(labels >= FREE))
        wald = union.beta[columns] ** 2 / inverse.diagonal() / 2
        missed = np.bincount(problem.owner[columns] + 1, wald, len(labels) + 1)[1:]
        self.flips = flips = Flips.of(problem, labels, missed > problem.cost / problem.multiplier)
        self._design, self._union, self._inverse = problem.design, union, inverse
        self._open = is_open = flips.member.any(axis=0)
        member = flips.member[:, is_open]
        self._on = flips.on @ member > 0
        self._cost = np.abs(flips.charge) @ member / (member.sum(axis=1) @ member)
        self._beta, covariance = union.beta[columns][is_open], inverse[is_open][:, is_open]
        self._variance, self._schur = covariance.diagonal(), np.linalg.inv(covariance).astype(float)
        rows = slice(0, None, 1 + len(metric) // ROWS_LOOKED_AT)
        squares = (inverse[is_open] @ problem.design.columns[columns, rows]) ** 2
        self._move = np.sqrt(squares**2 @ metric[rows] / (squares @ metric[rows] + 1e-300)) + 1e-100
        lean = np.sign(self._beta) * np.where(self._on, 1, -1) / np.sqrt(self._variance)
        self._crossing = top_sums(covariance * np.outer(lean, lean))

    @classmethod
    def at(cls, problem: SubsetProblem, labels: Labels, union: Fit) -> "Tilter | None":
        """None if the union has columns that are nearly dependent, or that separate rows."""
        design, columns = problem.design, np.flatnonzero(problem.columns_of(labels >= FREE))
        metric = design.weight * loss.curvature(union.margin)
        gram = weighted_gram_of(design.columns, metric, columns)
        inverse = trusted_inverse(design, columns, gram)
        return None if inverse is None else cls(problem, labels, union, metric, inverse)

    def anchor(self, fewest: int, most: int) -> tuple[Floats, Floats]:
        """As the bound's `Anchors`."""
        design, columns = self._design, self.flips.columns
        tilt, down = np.zeros((2, len(columns)))
        tilt[self._open], down[self._open] = self._best_tilt(fewest, max(most, 1))
        beta = self._union.beta.copy()
        beta[columns] -= self._inverse @ tilt
        pull = design.columns @ (design.weight * loss.miss(design.margins(beta)))
        beta[columns] += self._inverse @ (pull[columns] - tilt)
        return beta, down

    def _best_tilt(self, fewest: int, most: int) -> tuple[Floats, Floats]:
        """Try a few strengths on the quadratic model. Returns the pulls, and each flip's step."""
        cap = LARGEST_MOVE / self._move / most**0.6
        moves = np.minimum(cap, np.sqrt(2 * self._cost / self._variance)) * self._move
        spread = self._variance * (1 + BENDING * np.median(moves) * most**0.75)
        spread *= 1 + CROSSING * self._crossing[min(most - 1, len(cap))]
        costs = (1 - SURPLUSES) * self._cost
        moved, pull = np.tile(self._beta, (len(costs), 1)), np.zeros(costs.shape)
        _lasso(self._schur, spread, costs, cap * ~self._on, moved, pull)
        left = np.sqrt(np.maximum(moved**2 - 5 * self._cost * spread, 0))
        step = np.sign(moved) * np.minimum(cap, (np.abs(moved) - left) / spread)
        step = np.where(self._on, step, -pull)
        own = step * (moved - spread * step / 2) + np.where(self._on, -1, 1) * self._cost
        totals = np.cumsum(np.hstack([0 * SURPLUSES, np.sort(own)]), axis=1)[:, fewest : most + 1]
        centres = (pull * (self._beta + moved)).sum(axis=1) / 2
        best = np.argmax(centres + totals.min(axis=1, initial=np.inf))
        return pull[best], step[best]


@entry_kernel
def _lasso(
    schur: Floats, spread: Floats, costs: Floats, cap: Floats, betas: Floats, pulls: Floats
) -> None:
    """Coordinate descent, with each slope the largest at which switching on gains only its cost."""
    for trial in range(len(costs)):
        cost, beta, pull = costs[trial], betas[trial], pulls[trial]
        for turn in range(SWEEPS * len(beta)):
            j = turn % len(beta)
            slope = (math.sqrt(beta[j] ** 2 + 2 * cost[j] * spread[j]) - abs(beta[j])) / spread[j]
            free = beta[j] + pull[j] / schur[j, j]
            size = max(abs(free) - min(slope, cap[j]) / schur[j, j], 0.0)
            change = math.copysign(size, free) - beta[j]
            beta[j] += change
            for k in range(len(beta) if change else 0):
                pull[k] -= schur[j, k] * change
