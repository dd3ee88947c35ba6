"""Bans and forces what rows over z imply for a class of subsets. The size limit is such a row."""

import numpy as np

from exactlogit.arrays import Floats, SparseRows
from exactlogit.numerics.kernels.jit import entry_kernel, kernel
from exactlogit.numerics.kernels.labels import BANNED, FREE, Labels, Slots, count_slots
from exactlogit.numerics.kernels.shortfall import Shortfall, count_shortfall

INFEASIBLE = -1.0


@entry_kernel
def is_feasible_once_propagated(
    rows: SparseRows, limit: Floats, labels: Labels, slots: Slots
) -> bool:
    return propagate(rows, limit, labels, slots)[0] != INFEASIBLE


@kernel
def propagate(
    rows: SparseRows, limit: Floats, labels: Labels, slots: Slots
) -> tuple[float, Shortfall]:
    """Returns the shortfall, and about how many free variables rows.z <= limit allows beside it."""
    changed, picks, shortfall = True, 0.0, Shortfall(0, 0)
    while changed:
        n_slots = count_slots(labels, slots)
        shortfall = count_shortfall(rows, limit, labels, slots)
        changed, picks = False, float(slots.size[FREE])
        for row in range(len(limit)):
            entries = range(rows.indptr[row], rows.indptr[row + 1])
            owed = _least_owed_entry(rows, entries, shortfall, slots)
            slack = (
                limit[row] - _least_activity(rows, entries, labels, slots) - shortfall.picks * owed
            )
            if slack < 0:
                return INFEASIBLE, shortfall
            if slots.charged[FREE] == slots.size[FREE] > 0:
                picks = min(picks, slack * slots.size[FREE] / slots.least[FREE])
            if _ban(rows, entries, slack, owed, labels, slots) or _force(
                rows, entries, slack, labels, slots, n_slots
            ):  # the shortfall was counted on the old slots, so it waits for the next pass
                changed, n_slots, shortfall = True, count_slots(labels, slots), Shortfall(0, 0)
    return picks, shortfall


@kernel
def _least_owed_entry(
    rows: SparseRows, entries: range, shortfall: Shortfall, slots: Slots
) -> float:
    """What each owed pick adds to the row at least: nothing, unless all that owe add something."""
    if not shortfall.picks:
        return 0.0
    least, count = np.inf, 0
    for entry in entries:
        if slots.owing[rows.indices[entry]] and rows.data[entry] > 0:
            least, count = min(least, rows.data[entry]), count + 1
    return least if count == shortfall.members else 0.0


@kernel
def _least_activity(rows: SparseRows, entries: range, labels: Labels, slots: Slots) -> float:
    """The least that the row can sum to. Leaves in `slots.least` what each slot is charged.

    A slot is charged only if all its members have a positive entry, and then the smallest one.
    For the free variables, `charged` and `least` hold the number and sum of positive entries.
    """
    for entry in entries:
        slot = max(labels[rows.indices[entry]], FREE)
        slots.charged[slot], slots.least[slot] = 0, np.inf
    slots.charged[FREE], slots.least[FREE] = 0, 0.0
    total = 0.0
    for entry in entries:
        slot, value = labels[rows.indices[entry]], rows.data[entry]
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
def _ban(
    rows: SparseRows, entries: range, slack: float, owed: float, labels: Labels, slots: Slots
) -> bool:
    """Ban each variable that the slack cannot pay for, beyond what has been charged for it."""
    changed = False
    for entry in entries:
        variable = rows.indices[entry]
        slot, prepaid = labels[variable], 0.0
        if slot == FREE and slots.owing[variable]:
            prepaid = owed
        elif slot > FREE and slots.charged[slot] == slots.size[slot]:
            prepaid = slots.least[slot]
        if slot != BANNED and rows.data[entry] - prepaid > slack:
            labels[variable], changed = BANNED, True
    return changed


@kernel
def _force(
    rows: SparseRows, entries: range, slack: float, labels: Labels, slots: Slots, n_slots: int
) -> bool:
    """Give a slot of its own to the first variable that the row cannot do without."""
    for entry in entries:
        variable = rows.indices[entry]
        slot = labels[variable]
        undecided = slot == FREE or (slot > FREE and slots.size[slot] > 1)
        if undecided and -rows.data[entry] > slack:
            for other, label in enumerate(labels):
                if label == slot:
                    labels[other] = FREE
            labels[variable] = slot if slot > FREE else n_slots + 1
            return True
    return False
