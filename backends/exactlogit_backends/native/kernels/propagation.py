"""Bans and forces what the rows over z imply at a node. The size limit is one such row."""

import numpy as np

from exactlogit.numerics.kernels import kernel
from exactlogit_backends.native.kernels.node import BANNED, FREE, Labels, Slots, Space, count_slots

INFEASIBLE = -1.0


@kernel
def propagate(space: Space, labels: Labels, slots: Slots) -> float:
    """Returns about how many free variables the rows still allow, or INFEASIBLE."""
    changed, picks = True, 0.0
    while changed:
        n_slots = count_slots(labels, slots)
        changed, picks = False, float(slots.size[FREE])
        for row in range(len(space.limit)):
            first, last = space.rows.indptr[row], space.rows.indptr[row + 1]
            slack = space.limit[row] - _least_activity(space, first, last, labels, slots)
            if slack < 0:
                return INFEASIBLE
            if slots.charged[FREE] == slots.size[FREE] > 0:
                picks = min(picks, slack * slots.size[FREE] / slots.least[FREE])
            if _tighten(space, first, last, slack, labels, slots, n_slots):
                changed, n_slots = True, count_slots(labels, slots)
    return picks


@kernel
def _least_activity(space: Space, first: int, last: int, labels: Labels, slots: Slots) -> float:
    """The least that the row can sum to. Leaves in `slots.least` what each slot is charged.

    A slot is charged only if all its members have a positive entry, and then the smallest one.
    For the free variables, `charged` and `least` hold the number and sum of positive entries.
    """
    variables, values = space.rows.indices, space.rows.data
    for entry in range(first, last):
        slot = max(labels[variables[entry]], FREE)
        slots.charged[slot], slots.least[slot] = 0, np.inf
    slots.charged[FREE], slots.least[FREE] = 0, 0.0
    total = 0.0
    for entry in range(first, last):
        slot, value = labels[variables[entry]], values[entry]
        if slot != BANNED and value <= 0:
            total += value
        elif slot == FREE:
            slots.charged[FREE] += 1
            slots.least[FREE] += value
        elif slot != BANNED:
            slots.charged[slot] += 1
            slots.least[slot] = min(slots.least[slot], value)
            if slots.charged[slot] == slots.size[slot]:
                total += slots.least[slot]
    return total


@kernel
def _tighten(
    space: Space, first: int, last: int, slack: float, labels: Labels, slots: Slots, n_slots: int
) -> bool:
    """Ban each variable that the slack cannot pay for, and force each that it cannot do without."""
    changed = False
    for entry in range(first, last):
        variable, value = space.rows.indices[entry], space.rows.data[entry]
        slot = labels[variable]
        prepaid = slot > FREE and slots.charged[slot] == slots.size[slot]
        if slot != BANNED and value - (slots.least[slot] if prepaid else 0.0) > slack:
            labels[variable], changed = BANNED, True
    if changed:
        return True
    for entry in range(first, last):
        variable, slot = space.rows.indices[entry], labels[space.rows.indices[entry]]
        undecided = slot == FREE or (slot > FREE and slots.size[slot] > 1)
        if undecided and -space.rows.data[entry] > slack:
            for other, label in enumerate(labels):
                if label == slot:
                    labels[other] = FREE
            labels[variable] = slot if slot > FREE else n_slots + 1
            return True
    return False
