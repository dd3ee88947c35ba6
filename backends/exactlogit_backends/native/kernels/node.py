"""A node of the search, and the problem as the tree's kernels read it.

A node labels every variable BANNED, FREE, or with the number of a slot. It stands for all subsets
that hold no banned variable and at least one member of every slot. Its *base* is the variables in
slots, and its *union* is the base with the free ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlogit.numerics import SubsetProblem
from exactlogit.numerics.kernels import LOWER, UPPER, kernel
from exactlogit.plugin import Bools, Floats, Ints, SparseRows

BANNED, FREE = -1, 0
ALWAYS_FITTED = 128  # columns of a union whose fit is cheap, whatever it proves

Labels = NDArray[np.int32]


class Space(NamedTuple):
    """A `SubsetProblem` with its costs in units of loss."""

    owner: Ints
    lower: Floats
    upper: Floats
    cost: Floats
    width: Floats  # each variable's number of coefficients
    rows: SparseRows
    limit: Floats
    most_fitted: int  # a union this wide separates the rows, so its fit would prove nothing

    @classmethod
    def of(cls, problem: SubsetProblem) -> Space:
        width = np.bincount(problem.owner + 1, minlength=problem.n_variables + 1)[1:]
        return cls(
            problem.owner,
            problem.lower,
            problem.upper,
            problem.cost / problem.multiplier,
            width.astype(float),
            problem.rows,
            problem.limit,
            max(problem.design.n_rows // (1 if problem.design.ridge.any() else 2), ALWAYS_FITTED),
        )


class Slots(NamedTuple):
    """Scratch space with an entry for each slot number."""

    size: Ints
    charged: Ints
    least: Floats

    @classmethod
    def with_room_for(cls, variables: int) -> Slots:
        room = variables + 2
        return cls(np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room))


@kernel
def count_slots(labels: Labels, slots: Slots) -> int:
    """Set each slot's size, with the free variables as slot 0. Returns the number of slots."""
    highest = 0
    for label in labels:
        highest = max(highest, label)
    for slot in range(highest + 2):
        slots.size[slot] = 0
    for label in labels:
        if label != BANNED:
            slots.size[label] += 1
    return highest


@kernel
def least_total(labels: Labels, amounts: Floats, n_slots: int, slots: Slots) -> float:
    """The sum over the slots of their smallest amount. `slots.least[FREE]` is the free ones'."""
    for slot in range(n_slots + 1):
        slots.least[slot] = np.inf
    for variable, label in enumerate(labels):
        if label != BANNED:
            slots.least[label] = min(slots.least[label], amounts[variable])
    total = 0.0
    for slot in range(1, n_slots + 1):
        total += slots.least[slot]
    return total


@kernel
def flag_columns(space: Space, labels: Labels, lowest: int, wanted: Bools) -> int:
    """Flag and count the columns of the variables labelled `lowest` or above."""
    count = 0
    for column, variable in enumerate(space.owner):
        wanted[column] = variable < 0 or labels[variable] >= lowest
        count += wanted[column]
    return count


@kernel
def set_bounds(space: Space, labels: Labels, slots: Slots, values: Floats) -> None:
    """Each column's bounds at this node. They take in 0 unless its variable is surely selected."""
    for column, variable in enumerate(space.owner):
        sure = variable < 0 or (labels[variable] > FREE and slots.size[labels[variable]] == 1)
        values[LOWER, column] = space.lower[column] if sure else min(space.lower[column], 0.0)
        values[UPPER, column] = space.upper[column] if sure else max(space.upper[column], 0.0)
