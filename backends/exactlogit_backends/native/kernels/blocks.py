"""Chooses the block to branch on. One child bans it, and the other takes one of its members.

The union's fit ignores the size limit, so deciding one variable at a time would enumerate the weak
ones. A block lets one fit dispose of every combination of its members. Any block is correct; the
constants here were tuned for few fits on samples of the rows and columns of public tables.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactlogit.numerics.kernels import flow_kernel, kernel
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.kernels.node import FREE, Labels, Slots, Space
from exactlogit_backends.native.kernels.stack import BASE, NO_MODEL, UNION
from exactlogit_backends.native.kernels.survey import Survey
from exactlogit_backends.native.kernels.tableau import (
    DIAGONAL,
    DROP_TRIAL,
    GAIN_TRIAL,
    OUTSIDE,
    SIDE,
    VECTOR,
    Tableaus,
    begin_trial,
    loss_of,
    size_of,
    sweep,
)

SELECTORS = ("blend", "wald", "fractional")
BLEND, WALD, FRACTIONAL = range(3)
TINY = 1e-9

SPLIT_EARLY = 0.09  # split a slot once the base's slack is under this share of the union's room
SPLIT_SHARE = 0.37  # of a slot's worth goes into the block
PENALTY_SHARE = 1.4  # of a variable's cost that its block may gain
ROOM_POWER = 0.15
SEED_ALLOWANCE = 0.4  # of the seed's own gain is not charged to its block
SEED_POWER = 0.85
GAIN_FLOOR = 0.1  # of the budget


class Chooser(NamedTuple):
    """The block, and each variable's scores: the loss from dropping it and the gain from adding."""

    block: Bools
    drop: Floats
    gain: Floats
    selector: int
    largest: int  # the most variables in a block

    @classmethod
    def of(cls, variables: int, selector: str, branching: str) -> Chooser:
        block, drop, gain = np.zeros(variables, bool), np.zeros(variables), np.zeros(variables)
        largest = 1 if branching == "single" else variables
        return cls(block, drop, gain, SELECTORS.index(selector), largest)


@flow_kernel
def choose_block(
    space: Space,
    labels: Labels,
    slots: Slots,
    node: Survey,
    tableaus: Tableaus,
    models: Ints,
    chooser: Chooser,
) -> int:
    """Fill `chooser.block`, and return the slot that it is to become."""
    for variable in range(len(labels)):
        chooser.block[variable], chooser.drop[variable] = False, 0.0
    union, base = models[UNION], models[BASE]
    slack = loss_of(tableaus, base) - node.cutoff
    room = max(node.cutoff - (loss_of(tableaus, union) if union != NO_MODEL else 0.0), TINY)
    # Slots must narrow before a base that is under the cutoff can ever be pruned.
    if node.divisible and (not node.is_open or slack < SPLIT_EARLY * room):
        return _split_slot(space, labels, slots, node.n_slots, tableaus, base, chooser)
    picks = min(node.picks, room / node.cheapest) if node.cheapest > 0 else node.picks
    picks = max(np.floor(picks + 1e-6), 1.0)
    budget, allowance = slack, 0.0
    if picks > 1 and slack > 0:
        budget, allowance = 0.9 * slack / picks**1.15 * (room / slack) ** ROOM_POWER, SEED_ALLOWANCE
    budget += PENALTY_SHARE * node.cheapest
    enough = node.cutoff - node.cheapest
    _grow_block(space, labels, tableaus, union, base, budget, allowance, enough, chooser)
    return node.n_slots + 1


@kernel
def _grow_block(
    space: Space,
    labels: Labels,
    tableaus: Tableaus,
    union: int,
    base: int,
    budget: float,
    allowance: float,
    enough: float,
    chooser: Chooser,
) -> None:
    """Gather free variables that the union misses most, while they gain the base under `budget`.

    Correlated twins land in one block: the second adds little gain, but makes the ban bite.
    """
    begin_trial(tableaus, base, GAIN_TRIAL)
    if union != NO_MODEL:
        begin_trial(tableaus, union, DROP_TRIAL)
    floor = loss_of(tableaus, base) - budget
    for size in range(chooser.largest):
        _score(space, tableaus, GAIN_TRIAL, chooser.gain)
        if union != NO_MODEL:
            _score(space, tableaus, DROP_TRIAL, chooser.drop)
        if size == 0:
            member = _seed(space, labels, tableaus, union != NO_MODEL, chooser)
            floor -= allowance * chooser.gain[member]
        else:
            member = _next_member(labels, chooser, loss_of(tableaus, GAIN_TRIAL) - floor, budget)
            if member < 0:
                return
        chooser.block[member] = True
        _switch(space, tableaus, base, GAIN_TRIAL, member)
        if union != NO_MODEL:
            _switch(space, tableaus, union, DROP_TRIAL, member)
            if loss_of(tableaus, DROP_TRIAL) > enough:
                return


@kernel
def _seed(
    space: Space, labels: Labels, tableaus: Tableaus, has_union: bool, chooser: Chooser
) -> int:
    if chooser.selector == FRACTIONAL and has_union:
        _score_fractionality(space, labels, tableaus, chooser.drop)
    best, best_merit = -1, 0.0
    for variable, label in enumerate(labels):
        if label == FREE:
            gain, merit = chooser.gain[variable] + TINY, chooser.drop[variable]
            if chooser.selector == BLEND or not has_union:
                merit = gain * math.pow(merit + 0.01 * gain, SEED_POWER)
            if best < 0 or merit > best_merit:
                best, best_merit = variable, merit
    return best


@kernel
def _next_member(labels: Labels, chooser: Chooser, budget_left: float, budget: float) -> int:
    best, best_merit = -1, -1.0
    for variable, label in enumerate(labels):
        gain = chooser.gain[variable]
        if label == FREE and not chooser.block[variable] and gain < budget_left:
            merit = (chooser.drop[variable] + 0.03 * gain) / (gain + GAIN_FLOOR * budget + TINY)
            if merit > best_merit:
                best, best_merit = variable, merit
    return best


@kernel
def _split_slot(
    space: Space,
    labels: Labels,
    slots: Slots,
    n_slots: int,
    tableaus: Tableaus,
    base: int,
    chooser: Chooser,
) -> int:
    """Take the strongest members of the slot that is worth most, and return that slot."""
    begin_trial(tableaus, base, DROP_TRIAL)
    _score(space, tableaus, DROP_TRIAL, chooser.drop)
    slot, worth = _slot_to_split(labels, slots, n_slots, chooser.drop)
    enough = loss_of(tableaus, base) + SPLIT_SHARE * worth
    for _ in range(slots.size[slot] - 1):
        member = -1
        for variable, label in enumerate(labels):
            stronger = member < 0 or chooser.drop[variable] > chooser.drop[member]
            if label == slot and not chooser.block[variable] and stronger:
                member = variable
        chooser.block[member] = True
        _switch(space, tableaus, base, DROP_TRIAL, member)
        if not loss_of(tableaus, DROP_TRIAL) < enough:
            break
        _score(space, tableaus, DROP_TRIAL, chooser.drop)
    return slot


@kernel
def _slot_to_split(labels: Labels, slots: Slots, n_slots: int, drop: Floats) -> tuple[int, float]:
    """The divisible slot whose two parts would both be missed most, and its members' total."""
    best, best_merit, best_total = 0, 0.0, 0.0
    for slot in range(1, n_slots + 1):
        if slots.size[slot] > 1:
            total = most = 0.0
            for variable, label in enumerate(labels):
                if label == slot:
                    total, most = total + drop[variable], max(most, drop[variable])
            merit = min(0.5 * total, total - most) + 0.7 * total
            if best == 0 or merit > best_merit:
                best, best_merit, best_total = slot, merit, total
    return best, best_total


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
def _score_fractionality(space: Space, labels: Labels, tableaus: Tableaus, scores: Floats) -> None:
    """How near 1/2 each z = |beta| / M is, where M is the largest free coefficient in the union."""
    largest = TINY
    for variable in range(len(scores)):
        scores[variable] = 0.0
    for j in range(size_of(tableaus, DROP_TRIAL)):
        variable = space.owner[tableaus.column[DROP_TRIAL, j]]
        if variable >= 0 and labels[variable] == FREE:
            scores[variable] = max(scores[variable], abs(tableaus.lines[DROP_TRIAL, VECTOR, j]))
            largest = max(largest, scores[variable])
    for variable in range(len(scores)):
        scores[variable] = 0.5 - abs(scores[variable] / largest - 0.5)


@kernel
def _switch(space: Space, tableaus: Tableaus, source: int, trial: int, variable: int) -> None:
    for j in range(size_of(tableaus, trial)):
        if space.owner[tableaus.column[trial, j]] == variable:
            sweep(tableaus, source, trial, j)
