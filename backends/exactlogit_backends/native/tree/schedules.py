"""Decides when each bound that is dearer than a fit is worth its cost.

A new bound gets a module in `proof.bounds`, a number in `steering.state` and a schedule here.
Work is counted in nodes that need no pass over the rows.
"""

from typing import Protocol

import numpy as np

from exactlogit.numerics import Fitter, SubsetProblem
from exactlogit.plugin import Bools
from exactlogit_backends.native.proof.bounds.apply import apply_perspective, fit_minorant
from exactlogit_backends.native.proof.bounds.minorant import Minorant
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import TOP
from exactlogit_backends.native.steering.state import Steering
from exactlogit_backends.native.steering.tableau import UNION

ROWS_A_NODE = 80  # a Gram product over this many rows takes about as long as a node
LEAST_ROWS = 1000  # with fewer, real fits are cheaper than minorants
EAGER_ROWS = 8000  # with more, a minorant is tried before any real fit
MINORANT_PATIENCE = (4.0, 16.0)  # in minorants' worth of work
BACKING_OFF = 1.5
LEAST_PATIENCE = 0.25  # in perspective bounds' worth of work
AFTER_SUCCESS, AFTER_FAILURE = 0.7, 1.1


class Schedule(Protocol):
    fitter: Fitter
    patience: tuple[float, float]  # the work that a node waits, without a minorant and with one
    eager: bool  # a dive begins with this bound

    def apply(self, prover: Prover, steering: Steering) -> Minorant | None:
        """Bound the top node. Returns a minorant for its subtree, if it found one."""


class PerspectiveSchedule:
    """A bound that prunes or bans comes sooner the next time, and one that does not comes later."""

    def __init__(self, problem: SubsetProblem, halt: Bools) -> None:
        columns, rows = problem.design.columns.shape
        self.fitter, self.eager = Fitter(problem.design, halt), Perspective.applies_to(problem)
        self._perspective = Perspective(problem, self.fitter, halt) if self.eager else None
        cost = 300 + rows * (columns + 300) / 1200 if self.eager else np.inf
        self._least = LEAST_PATIENCE * cost
        self.patience = self._least, self._least

    def apply(self, prover: Prover, steering: Steering) -> None:
        assert self._perspective is not None
        helped = apply_perspective(prover, self._perspective) > 0.5
        wait = max(self.patience[0] * (AFTER_SUCCESS if helped else AFTER_FAILURE), self._least)
        self.patience = wait, wait


class MinorantSchedule:
    """Each minorant that is too loose makes it wait longer before the next attempt."""

    def __init__(self, problem: SubsetProblem, halt: Bools) -> None:
        self.fitter, self._problem = Fitter(problem.design, halt), problem
        self._count_failures(0)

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
        self._failures, self.eager = failures, rows > EAGER_ROWS and not failures
