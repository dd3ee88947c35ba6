"""Decides whether a ridge is strong enough for the relaxed tree, and runs that tree."""

import math

import numpy as np

from exactlogit.numerics import Design, Fitter, LateKernel, SubsetProblem
from exactlogit.numerics.kernels import BANNED
from exactlogit.plugin import SparseRows
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from exactlogit_backends.native.proof.problem import most_variables
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import TOP
from exactlogit_backends.native.proof.summary import CUTOFF
from exactlogit_backends.native.steering.relaxation import Relaxation
from exactlogit_backends.native.tree.explore_relaxed import explore_relaxed

FEWEST_SUBSETS = 1e7  # blocks get through fewer in less time than the kernel takes to load
MOST_PICKS = 500
LARGEST_GAP = 0.4  # that the perspective bound leaves, of the gap that the union's fit leaves


class RelaxedTree:
    def __init__(self, problem: SubsetProblem, depth: int, width: int) -> None:
        self._relaxed = Relaxation.of(len(problem.owner), depth, most_variables(problem), width)
        self._block = np.zeros(problem.n_variables, bool)

    @staticmethod
    def applies_to(problem: SubsetProblem) -> bool:
        one_each = np.array_equal(np.sort(problem.owner), np.arange(-1, problem.n_variables))
        if not (one_each and Perspective.applies_to(problem)):
            return False
        ridge, most = problem.design.ridge[1:], most_variables(problem)
        return bool(ridge.max() < 1.001 * ridge.min() and most < min(len(ridge), MOST_PICKS))

    @staticmethod
    def pays_at_top(problem: SubsetProblem, prover: Prover) -> bool:
        """The top node must have had its perspective bound."""
        stack, level, cutoff = prover.stack, prover.stack.counts[TOP], prover.cutoffs[CUTOFF]
        if math.comb(problem.n_variables, most_variables(problem)) < FEWEST_SUBSETS:
            return False
        union, loss = problem.columns_of(stack.labels[level] != BANNED), 0.0
        if np.count_nonzero(union) < min(prover.problem.most_fitted, prover.work.capacity):
            loss = Fitter(problem.design, prover.work.halt).fit(union, tolerance=1e-2).loss
        return bool(cutoff - stack.relaxed_bound[level] < LARGEST_GAP * (cutoff - loss))

    def explore(self, prover: Prover, budget: int) -> int:
        return explore_relaxed(prover, self._relaxed, self._block, budget)


def _load_kernel() -> None:
    problem = smallest_problem()
    prover = Prover.of(problem, np.zeros(3), np.zeros(1, bool), 2, 1)
    RelaxedTree(problem, 2, 1).explore(prover, 0)


KERNEL = LateKernel(_load_kernel)  # until it is compiled, a search goes on with blocks


def smallest_problem() -> SubsetProblem:
    """It has the types of every other, so a search of it for no nodes loads a kernel."""
    one, none = np.ones(1), np.empty(0)
    design, rows = Design.of(np.ones((1, 1)), one, one, one), SparseRows.stack([])
    return SubsetProblem(design, np.array([-1]), one, one, none, 0.0, 1.0, rows, none)
