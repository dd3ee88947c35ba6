"""Decides when each bound that is dearer than a fit is worth its cost.

A new bound gets a module in `proof.bounds`, a number in `steering.state` and a schedule here.
Work is counted in nodes that need no pass over the rows.
"""

from typing import Protocol

import numpy as np

from exactlogit.numerics import Fitter, SubsetProblem
from exactlogit.numerics.kernels import FREE
from exactlogit.plugin import Bools
from exactlogit_backends.native.proof.apply import (
    apply_flips,
    apply_last_picks,
    apply_perspective,
    fit_minorant,
)
from exactlogit_backends.native.proof.bounds.minorant import Minorant
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from exactlogit_backends.native.proof.pool import Node
from exactlogit_backends.native.proof.problem import ALWAYS_FITTED, most_variables
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import TOP
from exactlogit_backends.native.proof.summary import CUTOFF
from exactlogit_backends.native.steering.state import FLIP_BOUND, Steering
from exactlogit_backends.native.steering.tableau import UNION
from exactlogit_backends.native.steering.tilt import Tilter

ROWS_A_NODE = 80  # a Gram product over this many rows takes about as long as a node
LEAST_ROWS = 1000  # with fewer, real fits are cheaper than minorants
EAGER_ROWS = 8000  # with more, a minorant is tried before any real fit
MINORANT_PATIENCE = (4.0, 16.0)  # in minorants' worth of work
BACKING_OFF = 1.5
LEAST_PATIENCE = 0.25  # in perspective bounds' worth of work
AFTER_SUCCESS, AFTER_FAILURE = 0.7, 1.1
MOST_CELLS = 1e7  # of a table whose last picks are scored, on a copy
FEWEST_FLIPS = 12  # with fewer free variables, the tree is quicker
MOST_FLIPS = 1000  # columns of a union
EAGER_FLIPS = 40  # variables of a tall table, from which the flip bound is tried at the root
FLIP_PATIENCE = (6.0, 24.0)  # the least and the first, in flip bounds' worth of work
AFTER_PRUNING, AFTER_MISSING = 0.6, 2.0
TRUSTED, MOST_TRUST = 6, 60  # the score from which every node gets the flip bound, and the highest
EVERY_NODE = (0.5, 0.5)
NEVER = (np.inf, np.inf)


class Schedule(Protocol):
    fitter: Fitter

    @property
    def patience(self) -> tuple[float, float]:
        """The work that a node waits, without a minorant and with one."""

    def begins_with(self, node: Node) -> bool:
        """Whether a dive below this node begins with the bound."""

    def apply(self, prover: Prover, steering: Steering) -> Minorant | None:
        """Bound the top node. Returns a minorant for its subtree, if it found one."""


class PerspectiveSchedule:
    """A bound that prunes or bans comes sooner the next time, and one that does not comes later."""

    def __init__(self, problem: SubsetProblem, halt: Bools) -> None:
        columns, rows = problem.design.columns.shape
        self.fitter, applies = Fitter(problem.design, halt), Perspective.applies_to(problem)
        self._perspective = Perspective(problem, self.fitter, halt) if applies else None
        cost = 300 + rows * (columns + 300) / 1200 if applies else np.inf
        self._least = LEAST_PATIENCE * cost
        self.patience = self._least, self._least

    def begins_with(self, node: Node) -> bool:
        return self._perspective is not None

    def apply(self, prover: Prover, steering: Steering) -> None:
        assert self._perspective is not None
        helped = apply_perspective(prover, self._perspective) > 0.5
        wait = max(self.patience[0] * (AFTER_SUCCESS if helped else AFTER_FAILURE), self._least)
        self.patience = wait, wait


class LastPicksSchedule:
    """For a node that has one or two picks left, and too many free variables for blocks."""

    def __init__(self, problem: SubsetProblem, halt: Bools, forced: bool) -> None:
        columns, rows = problem.design.columns.shape
        self.fitter, self._problem = Fitter(problem.design, halt), problem
        self._most, self._fewest = most_variables(problem), 1 if forced else ALWAYS_FITTED
        applies = problem.n_variables > max(self._most, self._fewest)
        cost = 300 + rows * columns / 1200 if applies and rows * columns < MOST_CELLS else np.inf
        self._least = LEAST_PATIENCE * cost
        self.patience = self._least, self._least

    def begins_with(self, node: Node) -> bool:
        return self.patience != NEVER

    def apply(self, prover: Prover, steering: Steering) -> None:
        labels = prover.stack.labels[prover.stack.counts[TOP]]
        picks = self._most - int(labels.max())
        if picks in (1, 2) and np.count_nonzero(labels == FREE) >= self._fewest:
            helped = apply_last_picks(prover, self._problem, self.fitter, picks)
            wait = max(self.patience[0] * (AFTER_SUCCESS if helped else AFTER_FAILURE), self._least)
            self.patience = wait, wait


class FlipSchedule:
    """Rare or heavy-tailed columns can make this bound fail throughout, so it backs off quickly.

    Once it has pruned several large subtrees it is trusted, and every node gets it. Half of those
    then fail, since they are the tree's inner nodes, so it takes more failures to lose that trust.
    """

    def __init__(self, problem: SubsetProblem, halt: Bools, forced: bool) -> None:
        columns, rows = problem.design.columns.shape
        self.fitter, self._problem = Fitter(problem.design, halt), problem
        self._fewest = 1 if forced else FEWEST_FLIPS
        self._cost = 500 + rows / 2 if problem.cost.any() else np.inf
        self._eager = problem.cost.any() and rows > EAGER_ROWS and columns > EAGER_FLIPS
        self._wait, self._score, self.is_trusted = FLIP_PATIENCE[1], 0, False

    @property
    def patience(self) -> tuple[float, float]:
        return EVERY_NODE if self.is_trusted else (self._wait * self._cost,) * 2

    def begins_with(self, node: Node) -> bool:
        return self.is_trusted or bool(self._eager and node.bound == 0)

    def apply(self, prover: Prover, steering: Steering) -> None:
        problem, level = self._problem, prover.stack.counts[TOP]
        labels = prover.stack.labels[level]
        wanted = problem.columns_of(labels >= FREE)
        is_narrow = np.count_nonzero(wanted) <= min(prover.problem.most_fitted, MOST_FLIPS)
        if np.count_nonzero(labels == FREE) < self._fewest:
            steering.since[FLIP_BOUND, level] = np.inf
        elif is_narrow and prover.cutoffs[CUTOFF] < np.inf:
            start = steering.tableaus.coefficients(steering.model[level, UNION], len(wanted))
            union = self.fitter.fit(wanted, start=start, tolerance=1e-3)
            tilter = Tilter.at(problem, labels, union)
            fixed = apply_flips(prover, tilter.flips, union.bound, tilter.anchor) if tilter else 0
            self._learn(fixed > 0.5)

    def _learn(self, helped: bool) -> None:
        if self.is_trusted:
            self._score = min(self._score + (2 if helped else -1), MOST_TRUST)
            self.is_trusted = self._score > 0
            self._wait *= 1 if self.is_trusted else 16
        else:
            wait = self._wait * (AFTER_PRUNING if helped else AFTER_MISSING)
            self._wait = min(max(wait, FLIP_PATIENCE[0]), 1e100)
            self._score = max(self._score + (1 if helped else -2), -TRUSTED)
            if self._score >= TRUSTED:
                self._score, self.is_trusted = MOST_TRUST // 2, True


class MinorantSchedule:
    """Each minorant that is too loose makes it wait longer before the next attempt."""

    def __init__(self, problem: SubsetProblem, halt: Bools) -> None:
        self.fitter, self._problem = Fitter(problem.design, halt), problem
        self._count_failures(0)

    def begins_with(self, node: Node) -> bool:
        return self._eager and not node.minorant

    def apply(self, prover: Prover, steering: Steering) -> Minorant | None:
        union = steering.model[prover.stack.counts[TOP], UNION]
        start = steering.tableaus.coefficients(union, len(self._problem.owner))
        pruned, minorant = fit_minorant(prover, self._problem, self.fitter, start)
        if not pruned:
            self._count_failures(0 if minorant else self._failures + 1)
        return minorant

    def _count_failures(self, failures: int) -> None:
        rows = len(self._problem.design.weight)
        cost = 300 + 16 * rows / ROWS_A_NODE if rows > LEAST_ROWS else np.inf
        cost *= BACKING_OFF ** min(failures, 100)
        self.patience = MINORANT_PATIENCE[0] * cost, MINORANT_PATIENCE[1] * cost
        self._failures, self._eager = failures, rows > EAGER_ROWS and not failures
