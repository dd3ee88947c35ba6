"""The arrays with which one worker proves bounds, in the bundle that its kernels take."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design, SubsetProblem
from exactlogit.numerics.kernels import Slots, Workspace, bundle, kernel
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.bounds.minorant import Minorants
from exactlogit_backends.native.proof.bounds.unions import PrunedUnions
from exactlogit_backends.native.proof.problem import FlatProblem
from exactlogit_backends.native.proof.stack import TOP, Stack
from exactlogit_backends.native.proof.summary import CUTOFF, NodeSummary, summarise


@bundle
class Prover(NamedTuple):
    design: Design
    problem: FlatProblem
    cutoffs: Floats  # shared by all workers
    stack: Stack
    slots: Slots
    minorants: Minorants
    pruned: PrunedUnions
    work: Workspace
    wanted: Bools  # the design columns being fitted
    values: Floats  # their start and bounds, as `minimise` takes them

    @classmethod
    def of(
        cls, problem: SubsetProblem, cutoffs: Floats, halt: Bools, depth: int, width: int
    ) -> Prover:
        """Room for a stack of this depth, and for fits of up to `width` columns."""
        columns = len(problem.owner)
        return cls(
            problem.design,
            FlatProblem.of(problem),
            cutoffs,
            Stack.with_room_for(depth, problem.n_variables),
            Slots.with_room_for(problem.n_variables),
            Minorants.with_room_for(depth, width, columns),
            PrunedUnions.of(problem),
            Workspace.of(problem.design, width, halt, lends=True),
            np.zeros(columns, bool),
            np.zeros((3, columns)),
        )

    def widened(self, width: int) -> Prover:
        work = Workspace.of(self.design, width, self.work.halt)._replace(tally=self.work.tally)
        return self._replace(work=work, minorants=self.minorants.widened(width))


def gap_at_top(prover: Prover) -> float:
    """How far the top node's bound is under the cutoff."""
    stack, level = prover.stack, prover.stack.counts[TOP]
    bound = max(stack.loss_bound[level] + stack.paid[level], stack.relaxed_bound[level])
    return float(prover.cutoffs[CUTOFF] - bound)


@kernel
def summarise_top(prover: Prover) -> NodeSummary:
    stack, level = prover.stack, prover.stack.counts[TOP]
    bounds = stack.loss_bound[level], stack.relaxed_bound[level]
    return summarise(prover.problem, stack.labels[level], bounds, prover.cutoffs, prover.slots)
