"""Chooses the block to branch on. One child bans it, and the other takes one of its members.

The union's fit ignores the size limit, so deciding one variable at a time would enumerate the weak
ones. A block lets one fit dispose of every combination of its members. Any block is correct; the
constants here were tuned for few fits on samples of the rows and columns of public tables.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactlogit.numerics.kernels import FREE, Labels, Slots, bundle, kernel
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.proof.problem import FlatProblem
from exactlogit_backends.native.proof.summary import NodeSummary
from exactlogit_backends.native.steering.tableau import (
    BASE,
    DIAGONAL,
    DROP_TRIAL,
    GAIN_TRIAL,
    NO_MODEL,
    OUTSIDE,
    SIDE,
    UNION,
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
UNLISTED = -1.0  # the score of a variable that a tableau does not cover

SPLIT_SHARE = 0.38  # of a slot's worth goes into the block
GAIN_FLOOR = 0.1  # of the budget, so that a tiny gain does not make any variable look good


class BlockPlan(NamedTuple):
    """How to grow a block of free variables."""

    budget: float  # what its members may together gain the base
    allowance: float  # the share of its seed's gain that is not charged
    seed_power: float  # the seed maximises gain * drop^power
    enough: float  # the union's loss without it at which it is complete


@bundle
class Brancher(NamedTuple):
    """The block, and each variable's scores: the loss from dropping it and the gain from adding."""

    block: Bools
    drop: Floats
    gain: Floats
    selector: int
    largest: int  # the most variables in a block

    @classmethod
    def of(cls, variables: int, selector: str, branching: str) -> Brancher:
        block, drop, gain = np.zeros(variables, bool), np.zeros(variables), np.zeros(variables)
        largest = 1 if branching == "single" else variables
        return cls(block, drop, gain, SELECTORS.index(selector), largest)


@kernel
def choose_block(
    problem: FlatProblem,
    labels: Labels,
    slots: Slots,
    node: NodeSummary,
    tableaus: Tableaus,
    models: Ints,
    brancher: Brancher,
) -> int:
    """Fill `brancher.block`, and return the slot that it is to become."""
    for variable in range(len(labels)):
        brancher.block[variable], brancher.drop[variable] = False, 0.0
    union, base = models[UNION], models[BASE]
    slack = loss_of(tableaus, base) - node.cutoff
    room = max(node.cutoff - (loss_of(tableaus, union) if union != NO_MODEL else 0.0), TINY)
    if node.divisible and (not node.is_open or _is_time_to_split(node, slack, room)):
        return _split_slot(problem, labels, slots, node.n_slots, tableaus, base, brancher)
    _grow_block(problem, labels, tableaus, union, base, _plan(node, slack, room), brancher)
    return node.n_slots + 1


@kernel
def _is_time_to_split(node: NodeSummary, slack: float, room: float) -> bool:
    """`slack` is the base's loss above the cutoff, and `room` the union's below it.

    A base that is under the cutoff must narrow before anything below it can be pruned.
    """
    picks = min(max(node.picks + node.owed, 1.0), 8.0)
    return slack < 0.2 * room / math.sqrt(picks) - 0.5 * node.cheapest


@kernel
def _plan(node: NodeSummary, slack: float, room: float) -> BlockPlan:
    """Share the slack among the picks that are left. The last pick's block should itself prune."""
    picks = min(node.picks, 0.83 * room / node.price) if node.price > 0 else node.picks
    picks, enough = np.floor(picks + node.owed + 1e-6), node.cutoff - node.cheapest
    if picks < 2:
        return BlockPlan(0.87 * slack + 1.5 * node.cheapest, 0.0, 0.3, enough)
    budget = 1.15 * slack / math.pow(picks, 1.2) + 1.3 * node.cheapest
    return BlockPlan(
        budget * (math.pow(room / slack, 0.33) if slack > 0 else 1.0), 0.9, 1.9, enough
    )


@kernel
def _grow_block(
    problem: FlatProblem,
    labels: Labels,
    tableaus: Tableaus,
    union: int,
    base: int,
    plan: BlockPlan,
    brancher: Brancher,
) -> None:
    """Gather free variables that the union misses most, while their gain is within the budget.

    Correlated twins land in one block: the second adds little gain, but makes the ban bite.
    """
    begin_trial(tableaus, base, GAIN_TRIAL)
    if union != NO_MODEL:
        begin_trial(tableaus, union, DROP_TRIAL)
    floor = loss_of(tableaus, base) - plan.budget
    for size in range(brancher.largest):
        _score(problem, tableaus, GAIN_TRIAL, brancher.gain)
        if union != NO_MODEL:
            _score(problem, tableaus, DROP_TRIAL, brancher.drop)
        if size == 0:
            member = _seed(problem, labels, tableaus, union != NO_MODEL, plan.seed_power, brancher)
            floor -= plan.allowance * brancher.gain[member]
        else:
            member = _next_member(
                labels, brancher, loss_of(tableaus, GAIN_TRIAL) - floor, plan.budget
            )
            if member < 0:
                return
        brancher.block[member] = True
        _switch(problem, tableaus, base, GAIN_TRIAL, member)
        if union != NO_MODEL:
            _switch(problem, tableaus, union, DROP_TRIAL, member)
            if loss_of(tableaus, DROP_TRIAL) > plan.enough:
                return


@kernel
def _seed(
    problem: FlatProblem,
    labels: Labels,
    tableaus: Tableaus,
    has_union: bool,
    power: float,
    brancher: Brancher,
) -> int:
    if brancher.selector == FRACTIONAL and has_union:
        _score_fractionality(problem, labels, tableaus, brancher.drop)
    best, best_merit = -1, 0.0
    for variable, label in enumerate(labels):
        if label == FREE and brancher.gain[variable] != UNLISTED:
            gain, merit = brancher.gain[variable] + TINY, brancher.drop[variable]
            if brancher.selector == BLEND or not has_union:
                merit = gain * math.pow(merit + 0.01 * gain, power)
            if best < 0 or merit > best_merit:
                best, best_merit = variable, merit
    return best


@kernel
def _next_member(labels: Labels, brancher: Brancher, budget_left: float, budget: float) -> int:
    best, best_merit = -1, -1.0
    for variable, label in enumerate(labels):
        gain = brancher.gain[variable]
        if label == FREE and not brancher.block[variable] and 0 <= gain < budget_left:
            merit = (brancher.drop[variable] + 0.01 * gain) / (gain + GAIN_FLOOR * budget + TINY)
            if merit > best_merit:
                best, best_merit = variable, merit
    return best


@kernel
def _split_slot(
    problem: FlatProblem,
    labels: Labels,
    slots: Slots,
    n_slots: int,
    tableaus: Tableaus,
    base: int,
    brancher: Brancher,
) -> int:
    """Take the strongest members of the slot that is worth most, and return that slot."""
    begin_trial(tableaus, base, DROP_TRIAL)
    _score(problem, tableaus, DROP_TRIAL, brancher.drop)
    slot, worth = _slot_to_split(labels, slots, n_slots, brancher.drop)
    enough = loss_of(tableaus, base) + SPLIT_SHARE * worth
    for _ in range(slots.size[slot] - 1):
        member = -1
        for variable, label in enumerate(labels):
            stronger = member < 0 or brancher.drop[variable] > brancher.drop[member]
            if label == slot and not brancher.block[variable] and stronger:
                member = variable
        brancher.block[member] = True
        _switch(problem, tableaus, base, DROP_TRIAL, member)
        if not loss_of(tableaus, DROP_TRIAL) < enough:
            break
        _score(problem, tableaus, DROP_TRIAL, brancher.drop)
    return slot


@kernel
def _slot_to_split(labels: Labels, slots: Slots, n_slots: int, drop: Floats) -> tuple[int, float]:
    """The divisible slot whose members would be missed most, and their total."""
    best, best_total = 0, 0.0
    for slot in range(1, n_slots + 1):
        if slots.size[slot] > 1:
            total = 0.0
            for variable, label in enumerate(labels):
                if label == slot:
                    total += drop[variable]
            if best == 0 or total > best_total:
                best, best_total = slot, total
    return best, best_total


@kernel
def _score(problem: FlatProblem, tableaus: Tableaus, trial: int, scores: Floats) -> None:
    """What switching each variable would change, taking its columns one at a time."""
    lines = tableaus.lines[trial]
    for variable in range(len(scores)):
        scores[variable] = UNLISTED
    for j in range(size_of(tableaus, trial)):
        column, value = tableaus.column[trial, j], lines[VECTOR, j]
        barred = lines[SIDE, j] == OUTSIDE and (
            problem.upper[column] <= 0 if value > 0 else problem.lower[column] >= 0
        )
        change = 0.0 if barred else 0.5 * value * value / (abs(lines[DIAGONAL, j]) + 1e-12)
        owner = problem.owner[column]
        if owner >= 0:
            scores[owner] = max(scores[owner], 0.0) + change


@kernel
def _score_fractionality(
    problem: FlatProblem, labels: Labels, tableaus: Tableaus, scores: Floats
) -> None:
    """How near 1/2 each z = |beta| / M is, where M is the largest free coefficient in the union."""
    largest = TINY
    for variable in range(len(scores)):
        scores[variable] = 0.0
    for j in range(size_of(tableaus, DROP_TRIAL)):
        variable = problem.owner[tableaus.column[DROP_TRIAL, j]]
        if variable >= 0 and labels[variable] == FREE:
            scores[variable] = max(scores[variable], abs(tableaus.lines[DROP_TRIAL, VECTOR, j]))
            largest = max(largest, scores[variable])
    for variable in range(len(scores)):
        scores[variable] = 0.5 - abs(scores[variable] / largest - 0.5)


@kernel
def _switch(
    problem: FlatProblem, tableaus: Tableaus, source: int, trial: int, variable: int
) -> None:
    for j in range(size_of(tableaus, trial)):
        if problem.owner[tableaus.column[trial, j]] == variable:
            sweep(tableaus, source, trial, j)
