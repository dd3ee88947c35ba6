"""The arrays with which one worker steers, in the bundle that its kernels take."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from exactlogit.numerics import SubsetProblem
from exactlogit.numerics.kernels import bundle, kernel
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.steering.blocks import Brancher
from exactlogit_backends.native.steering.shortlist import Shortlist
from exactlogit_backends.native.steering.tableau import KINDS, N_TRIALS, NO_MODEL, Tableaus
from exactlogit_backends.native.strategy import Strategy

# Rows of `Steering.since`, one for each bound that is dearer than a fit, in the order of asking.
PERSPECTIVE_BOUND, LAST_PICKS_BOUND, FLIP_BOUND, MINORANT_BOUND, DEAR_BOUNDS = range(5)


@bundle
class Steering(NamedTuple):
    tableaus: Tableaus
    model: Ints  # for each level of the stack, the number of its tableau of each kind
    # For each dear bound and level, the work done when the node began to wait for it. It is
    # infinite in a subtree that has no use for the bound.
    since: Floats
    brancher: Brancher
    shortlist: Shortlist
    wanted: Bools  # the design columns of the union or the base
    kept: Bools  # those that a tableau is to cover

    @classmethod
    def of(cls, problem: SubsetProblem, strategy: Strategy, depth: int, width: int) -> Steering:
        """Room for a stack of this depth, and for tableaus of up to `width` columns."""
        columns = len(problem.owner)
        return cls(
            Tableaus.with_room_for(tableau_at(depth, 0), width),
            np.full((depth, KINDS), NO_MODEL),
            np.zeros((DEAR_BOUNDS, depth)),
            Brancher.of(problem.n_variables, strategy.selector, strategy.branching),
            Shortlist.with_room_for(columns, problem.n_variables),
            *np.zeros((2, columns), bool),
        )

    def branching_singly(self) -> Steering:
        """The flip bound wants this: it would give away all the members of a slot."""
        return self._replace(brancher=self.brancher._replace(largest=1))

    def widened(self, width: int) -> Steering:
        return self._replace(tableaus=self.tableaus.widened(width))


@register_jitable
def tableau_at(level: int, kind: int) -> int:
    """The number of the tableau that a level of the stack may write."""
    return N_TRIALS + KINDS * level + kind


@kernel
def inherit(model: Ints, since: Floats, level: int, work_done: float) -> None:
    """After a branching at this level, the child above it starts from the same tableaus."""
    for kind in range(KINDS):
        model[level + 1, kind] = model[level, kind]
    for bound in range(DEAR_BOUNDS):
        since[bound, level + 1] = max(work_done, since[bound, level])
    since[MINORANT_BOUND, level] = work_done
