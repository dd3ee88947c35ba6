"""Ranks the adds, drops and swaps around one subset by the loss's quadratic model."""

from collections.abc import Iterator

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics import loss
from exactlogit.numerics.blas import weighted_gram_of
from exactlogit.numerics.kernels.design import Design, stiffness_share
from exactlogit.numerics.quadratic import QuadraticModel, damping
from exactlogit.numerics.subsets import Candidate, SubsetProblem

SHORTLIST = 100  # columns outside the subset that the model covers
STIFFNESS = 0.2  # as in the fit's `expand`: a separating column must not look free to drop
NOTHING = -1

Move = tuple[int, int]  # the variable to drop and the one to add; either may be NOTHING


class MoveModel:
    def __init__(self, problem: SubsetProblem, anchor: Candidate) -> None:
        design, fit = problem.design, anchor.fit
        miss = loss.miss(fit.margin)
        x, curvature = _stiff_curvatures(design, fit.margin)
        gradient = design.columns @ (design.weight * miss) - 2 * design.ridge * fit.beta
        inside = problem.columns_of(anchor.selected)
        columns = _shortlist(problem, inside, gradient, x, curvature)
        hessian = weighted_gram_of(x, curvature, columns)
        hessian += np.diag(damping(design.ridge[columns], curvature) + 1e-10 * hessian.diagonal())

        self._problem, self._columns, self._owner = problem, columns, problem.owner[columns]
        vector = np.where(inside, fit.beta, gradient)
        self._model = QuadraticModel(hessian, vector[columns], inside[columns])
        self._variables = np.unique(self._owner[self._owner >= 0])
        self._membership = (self._owner[:, None] == self._variables).astype(float)
        self.selected = anchor.selected.copy()

    def coefficients(self) -> Floats:
        """The model's estimate of the current subset's fit, for a warm start."""
        beta = np.zeros(len(self._problem.owner))
        beta[self._columns] = self._model.vector
        return beta

    def apply(self, move: Move) -> None:
        for variable in move:
            if variable != NOTHING:
                for position in np.flatnonzero(self._owner == variable).tolist():
                    self._model.switch(position)
                self.selected[variable] ^= True

    def moves(self, swaps: bool = True) -> Iterator[tuple[float, Move]]:
        """Every move with its estimated change in the objective, best first."""
        problem, vector = self._problem, self._model.vector
        diagonal = np.abs(self._model.table.diagonal()) + 1e-12
        chosen = self.selected[self._variables]
        inside = np.flatnonzero(self._membership @ chosen)
        drops = np.append(self._variables[chosen], NOTHING)
        adds = np.append(self._variables[~chosen], NOTHING)
        # One row for each selected column dropped, and a last one for none.
        cross = np.vstack([self._model.table[inside] * swaps, np.zeros(len(vector))])
        beta, variance = np.append(vector[inside], 0), np.append(diagonal[inside], 1)
        pull = vector + cross * (beta / variance)[:, None]
        gain = pull**2 / (diagonal + cross**2 / variance[:, None]) * self._is_open(pull)
        change = np.zeros((len(drops), len(adds)))
        members = self._membership[inside][:, chosen]
        change[:-1] = ((beta**2 / variance)[:-1] @ members)[:, None]
        gain = gain @ self._membership[:, ~chosen]
        change[:-1, :-1] -= (members / members.sum(axis=0)).T @ gain[:-1] if swaps else -np.inf
        change[-1, :-1] -= gain[-1]
        cost = np.append(problem.cost, 0)
        change = 0.5 * problem.multiplier * change + cost[adds] - cost[drops][:, None]
        change[-1, -1] = np.inf
        excess = problem.excess(self.selected)[problem.row_of_entries]
        change[self._worsens_rules(drops, excess, -1.0), -1] = np.inf
        change[-1, self._worsens_rules(adds, excess, 1.0)] = np.inf
        for cell in np.argsort(change, axis=None, kind="stable"):
            drop, add = divmod(int(cell), len(adds))
            if change[drop, add] < np.inf:
                yield change[drop, add], (drops[drop], adds[add])

    def _is_open(self, pull: Floats) -> Bools:
        """Whether the bounds let each coefficient move the way that it is pulled."""
        upper, lower = self._problem.upper[self._columns], self._problem.lower[self._columns]
        return np.where(pull > 0, upper > 0, lower < 0)

    def _worsens_rules(self, variables: Ints, excess: Floats, sign: float) -> Bools:
        """Whether dropping (sign -1) or adding (+1) each variable alone adds to the violation."""
        rows = self._problem.rows
        added = np.maximum(excess + sign * rows.data, 0) - np.maximum(excess, 0)
        return np.bincount(rows.indices, added, self._problem.n_variables + 1)[variables] > 0


def _stiff_curvatures(design: Design, margin: Floats) -> tuple[Floats, Floats]:
    """The columns and row weights of a steering Hessian: the sample's, if there is one."""
    stiff = STIFFNESS * stiffness_share(design) / (margin**2 + 8)
    curvature = design.weight * np.maximum(loss.curvature(margin), stiff)
    matrix, rows, boost = design.sample
    if len(rows):
        return matrix.dense[:, : len(rows)], curvature[rows] * boost
    return design.columns, curvature


def _shortlist(
    problem: SubsetProblem, inside: Bools, gradient: Floats, x: Floats, curvature: Floats
) -> Ints:
    """The subset's columns, those of the variables that promise most, and any that a rule needs."""
    if np.count_nonzero(~inside) <= SHORTLIST:
        return np.arange(len(inside))
    rows = problem.rows
    spread = np.einsum("ji,ji,i->j", x, x, curvature)
    spread -= (x @ (x[0] * curvature)) ** 2 / (curvature.sum() + 1e-300)
    promise = np.where(inside, 0, gradient**2 / (spread + 1e-9 * curvature.sum() + 1e-300))
    wanted = np.zeros(problem.n_variables + 1, bool)
    wanted[problem.owner[np.argsort(-promise, kind="stable")[:SHORTLIST]]] = True
    wanted[rows.indices[rows.data < 0][:SHORTLIST]] = True
    return np.flatnonzero(inside | problem.columns_of(wanted[:-1]))
