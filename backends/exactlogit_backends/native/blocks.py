"""Chooses the block to branch on. One child bans it, and the other takes one of its members."""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import kernel
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.node import FREE, Labels, Slots, Space
from exactlogit_backends.native.tableau import (
    DIAGONAL,
    LOSS,
    OUTSIDE,
    SIDE,
    TOTALS,
    VECTOR,
    Tableaus,
    begin_trial,
    size_of,
    sweep,
)

BLEND, WALD, FRACTIONAL = range(3)
DROP_TRIAL, GAIN_TRIAL = 0, 1
NO_MODEL = -1
TINY = 1e-9


class Chooser(NamedTuple):
    """The block, and each variable's scores: the loss from dropping it and the gain from adding."""

    block: Bools
    drop: Floats
    gain: Floats
    selector: int
    largest: int  # the most variables in a block
    tune: Floats


@kernel
def choose_free_block(
    space: Space,
    labels: Labels,
    tableaus: Tableaus,
    union: int,
    base: int,
    budget: float,
    cutoff: float,
    chooser: Chooser,
) -> None:
    """Free variables that the union misses most, and that together gain the base under `budget`.

    Correlated twins land in one block, since the second adds little gain but makes the ban bite.
    """
    tune = chooser.tune
    begin_trial(tableaus, base, GAIN_TRIAL)
    if union != NO_MODEL:
        begin_trial(tableaus, union, DROP_TRIAL)
    floor = tableaus.lines[base, TOTALS, LOSS] - budget
    for size in range(chooser.largest):
        _score(space, tableaus, GAIN_TRIAL, chooser.gain)
        if union != NO_MODEL:
            _score(space, tableaus, DROP_TRIAL, chooser.drop)
        room = tableaus.lines[GAIN_TRIAL, TOTALS, LOSS] - floor
        best, best_merit = -1, -np.inf
        for variable, label in enumerate(labels):
            if label == FREE and not chooser.block[variable]:
                gain = chooser.gain[variable] + TINY
                drop = chooser.drop[variable] + TINY if union != NO_MODEL else TINY
                if size == 0:
                    merit = gain * (drop + tune[1] * gain) ** tune[0]
                else:
                    merit = (
                        (drop + tune[3] * gain) / (gain + tune[2] * budget)
                        if gain < room
                        else -np.inf
                    )
                if merit > best_merit or (size == 0 and best < 0):
                    best, best_merit = variable, merit
        if best < 0:
            break
        chooser.block[best] = True
        _switch(space, tableaus, base, GAIN_TRIAL, best)
        if union != NO_MODEL:
            _switch(space, tableaus, union, DROP_TRIAL, best)
            if tableaus.lines[DROP_TRIAL, TOTALS, LOSS] > cutoff:
                break


@kernel
def choose_part_of_slot(
    space: Space,
    labels: Labels,
    slots: Slots,
    n_slots: int,
    tableaus: Tableaus,
    base: int,
    cutoff: float,
    chooser: Chooser,
) -> int:
    """Halve the slot whose halves the base would both miss most. Returns that slot."""
    tune = chooser.tune
    begin_trial(tableaus, base, DROP_TRIAL)
    _score(space, tableaus, DROP_TRIAL, chooser.drop)
    slot, best_merit, half = 0, -np.inf, 0.0
    for candidate in range(1, n_slots + 1):
        if slots.size[candidate] > 1:
            total = most = 0.0
            for variable, label in enumerate(labels):
                if label == candidate:
                    total, most = total + chooser.drop[variable], max(most, chooser.drop[variable])
            merit = min(0.5 * total, total - most) + tune[4] * total
            if merit > best_merit or slot == 0:
                slot, best_merit, half = candidate, merit, tune[5] * total
    enough = min(
        tableaus.lines[base, TOTALS, LOSS] + half,
        cutoff + tune[6] * (cutoff - tableaus.lines[base, TOTALS, LOSS]),
    )
    for _ in range(slots.size[slot] - 1):
        best = -1
        for variable, label in enumerate(labels):
            if label == slot and not chooser.block[variable]:
                if best < 0 or chooser.drop[variable] > chooser.drop[best]:
                    best = variable
        chooser.block[best] = True
        _switch(space, tableaus, base, DROP_TRIAL, best)
        if not tableaus.lines[DROP_TRIAL, TOTALS, LOSS] < enough:
            break
        _score(space, tableaus, DROP_TRIAL, chooser.drop)
    return slot


@kernel
def _score(space: Space, tableaus: Tableaus, trial: int, scores: Floats) -> None:
    """What switching each variable would change, taking its columns one at a time."""
    lines = tableaus.lines[trial]
    for variable in range(len(scores)):
        scores[variable] = 0.0
    for j in range(size_of(tableaus, trial)):
        column, value = tableaus.column[trial, j], lines[VECTOR, j]
        barred = lines[SIDE, j] == OUTSIDE and (
            space.upper[column] <= 0 if value > 0 else space.lower[column] >= 0
        )
        if space.owner[column] >= 0 and not barred:
            scores[space.owner[column]] += 0.5 * value * value / (abs(lines[DIAGONAL, j]) + 1e-12)


@kernel
def _switch(space: Space, tableaus: Tableaus, source: int, trial: int, variable: int) -> None:
    for j in range(size_of(tableaus, trial)):
        if space.owner[tableaus.column[trial, j]] == variable:
            sweep(tableaus, source, trial, j)
