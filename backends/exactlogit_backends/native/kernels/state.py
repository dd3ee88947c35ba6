"""Everything that one thread's search reads and writes, in the one bundle that kernels take."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from exactlogit.numerics import Design, SubsetProblem
from exactlogit.numerics.kernels import Slots, Workspace
from exactlogit.plugin import Bools, Floats, InputError, Ints
from exactlogit_backends.native.kernels.blocks import Chooser
from exactlogit_backends.native.kernels.node import Space
from exactlogit_backends.native.kernels.stack import KINDS, Stack
from exactlogit_backends.native.kernels.tableau import N_TRIALS, Tableaus

TABLEAU_BYTES = 256e6  # a stack too shallow for its search spills into the frontier
DEPTH_RANGE = (3, 128)
MOST_COLUMNS = 10_000  # tableaus reserve address space for every column, though few are touched


class Scratch(NamedTuple):
    """An entry for each design column."""

    wanted: Bools  # the columns being fitted
    kept: Bools  # the columns that are not banned
    values: Floats  # start and bounds, as `minimise` takes them
    position: Ints


class Tree(NamedTuple):
    design: Design
    space: Space
    goal: Floats
    work: Workspace
    stack: Stack
    tableaus: Tableaus
    slots: Slots
    chooser: Chooser
    scratch: Scratch

    @classmethod
    def of(cls, problem: SubsetProblem, chooser: Chooser, goal: Floats, halt: Bools) -> Tree:
        columns, variables = len(problem.owner), problem.n_variables
        if columns > MOST_COLUMNS + 1:
            raise InputError(
                f"The search takes up to {MOST_COLUMNS:,} columns, and this table has "
                f"{columns - 1:,}. Drop some first."
            )
        depth = int(np.clip(TABLEAU_BYTES / (8 * KINDS * columns**2), *DEPTH_RANGE))
        flags = np.zeros((2, columns), bool)
        return cls(
            problem.design,
            Space.of(problem),
            goal,
            Workspace.of(problem.design, columns, halt),
            Stack.with_room_for(depth, variables),
            Tableaus.with_room_for(tableau_at(depth, 0), columns),
            Slots.with_room_for(variables),
            chooser,
            Scratch(flags[0], flags[1], np.zeros((3, columns)), np.zeros(columns, np.int64)),
        )


@register_jitable
def tableau_at(level: int, kind: int) -> int:
    """The number of the tableau that a level of the stack may write."""
    return N_TRIALS + KINDS * level + kind
