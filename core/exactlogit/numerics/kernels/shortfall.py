"""The picks that "at least m of these" rows demand beyond the slots.

Let one member of each slot stand for it. A slot that meets a row's variables then supplies at most
one of its m, and the rest are *owed*. They will use up size, budget and penalty like any other
pick, so a class of subsets can be charged for them before it is known which they are.
"""

import math
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Floats, SparseRows
from exactlogit.numerics.kernels.jit import bundle, kernel
from exactlogit.numerics.kernels.labels import BANNED, FREE, Labels, Slots


@bundle
class Shortfall(NamedTuple):
    picks: int
    members: int  # how many variables `Slots.owing` flags


@kernel
def count_shortfall(rows: SparseRows, limit: Floats, labels: Labels, slots: Slots) -> Shortfall:
    """Add up what is owed to rows that share no variable, and flag those rows' variables."""
    for variable in range(len(labels)):
        slots.owing[variable] = False
    picks = members = 0
    for row in range(len(limit)):
        owed = _owed_to(rows, row, -limit[row], labels, slots) if limit[row] < 0 else 0
        if owed > 0:
            picks += owed
            for variable in rows.indices[rows.indptr[row] : rows.indptr[row + 1]]:
                label = labels[variable]
                slots.owing[variable] = label == FREE or (label > FREE and slots.size[label] > 1)
                members += slots.owing[variable]
    return Shortfall(picks if members else 0, members)


@kernel
def _owed_to(rows: SparseRows, row: int, demand: float, labels: Labels, slots: Slots) -> int:
    entries = range(rows.indptr[row], rows.indptr[row + 1])
    for entry in entries:
        slots.charged[max(labels[rows.indices[entry]], FREE)] = 0
    largest, supplied = 0.0, 0
    for entry in entries:
        variable = rows.indices[entry]
        slot = labels[variable]
        if slots.owing[variable]:
            return 0
        if slot != BANNED:
            largest = max(largest, -rows.data[entry])
            supplied += slot > FREE and slots.charged[slot] == 0
            slots.charged[slot] += 1
    return math.ceil(min(demand / largest, len(labels))) - supplied if largest > 0 else 0


@kernel
def least_owed(amounts: Floats, shortfall: Shortfall, slots: Slots) -> float:
    """The smallest amount that one owed pick can have, or 0 if none is owed."""
    least = np.inf if shortfall.picks else 0.0
    for variable in range(len(amounts) if shortfall.picks else 0):
        if slots.owing[variable]:
            least = min(least, amounts[variable])
    return least
