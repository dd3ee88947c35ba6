"""Decides when the perspective bound is worth its cost, and applies it to the top node."""

import numpy as np

from exactlogit.numerics import Fitter, SubsetProblem
from exactlogit.numerics.kernels import BANNED
from exactlogit.plugin import Bools
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from exactlogit_backends.native.proof.stack import TOP
from exactlogit_backends.native.kernels.state import Tree
from exactlogit_backends.native.proof.summary import CUTOFF

LEAST_PATIENCE = 0.25  # in bounds' worth of work
AFTER_SUCCESS, AFTER_FAILURE = 0.7, 1.1


class Screening:
    """A bound that prunes or bans comes sooner the next time, and one that does not comes later."""

    def __init__(self, problem: SubsetProblem, tree: Tree, halt: Bools) -> None:
        columns, rows = problem.design.columns.shape
        self.applies = Perspective.applies_to(problem)
        self.fitter = Fitter(problem.design, halt)
        self._perspective = Perspective(problem, self.fitter) if self.applies else None
        self._tree = tree
        self._cost = 300 + rows * (columns + 300) / 1200  # in nodes that need no pass over the rows
        self.patience = LEAST_PATIENCE * self._cost if self.applies else np.inf

    def screen(self) -> None:
        assert self._perspective is not None
        stack, cutoff = self._tree.stack, self._tree.goal[CUTOFF]
        level = stack.counts[TOP]
        labels = stack.labels[level]
        relaxed = self._perspective.relax(labels, cutoff)
        stack.relaxed_bound[level] = max(stack.relaxed_bound[level], relaxed.bound)
        allowed = labels != BANNED
        hopeless = allowed & (relaxed.with_variable > cutoff)
        if relaxed.bound <= cutoff:
            labels[hopeless] = BANNED
        helped = np.count_nonzero(hopeless) > np.count_nonzero(allowed) / 2
        self.patience *= AFTER_SUCCESS if helped else AFTER_FAILURE
        self.patience = max(self.patience, LEAST_PATIENCE * self._cost)
