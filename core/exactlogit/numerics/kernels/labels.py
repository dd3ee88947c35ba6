"""A class of subsets, written as a label for each variable.

A variable is BANNED, FREE, or carries the number of a slot. The class is all subsets that hold no
banned variable and at least one member of every slot. Its *base* is the variables in slots, and
its *union* is the base with the free ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.kernels.jit import bundle, kernel

BANNED, FREE = -1, 0

Labels = NDArray[np.int32]


@bundle
class Slots(NamedTuple):
    """Scratch space: an entry for each slot number, and a flag for each variable."""

    size: Ints
    charged: Ints
    least: Floats
    owing: Bools  # the variables among which the rows demand picks beyond one for each slot

    @classmethod
    def with_room_for(cls, variables: int) -> Slots:
        size, charged = np.zeros((2, variables + 2), np.int64)
        return cls(size, charged, np.zeros(variables + 2), np.zeros(variables, bool))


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
    """The sum over the slots of their smallest amount."""
    for slot in range(n_slots + 1):
        slots.least[slot] = np.inf
    for variable, label in enumerate(labels):
        if label != BANNED:
            slots.least[label] = min(slots.least[label], amounts[variable])
    total = 0.0
    for slot in range(1, n_slots + 1):
        total += slots.least[slot]
    return total
