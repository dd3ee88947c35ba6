"""What a node's labels and bound imply: its bans, and whether it is pruned."""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics.kernels import (
    BANNED,
    FREE,
    INFEASIBLE,
    Labels,
    Slots,
    count_slots,
    kernel,
    least_owed,
    least_total,
    propagate,
)
from exactlogit.plugin import Floats
from exactlogit_backends.native.proof.problem import FlatProblem

# Entries of the cutoffs that workers share. Above CUTOFF a subset is not wanted. Above TIE_FLOOR
# it can only tie, and is wanted only if it has at most MOST_WIDTH coefficients.
CUTOFF, TIE_FLOOR, MOST_WIDTH = range(3)


class NodeSummary(NamedTuple):
    alive: bool
    only_ties: bool
    is_open: bool  # it has free variables
    divisible: bool  # it has a slot of several variables
    is_leaf: bool  # it has neither, and so is one subset
    n_slots: int
    picks: float  # about how many free variables the rows allow, beside those that are owed
    owed: float  # about how many of the owed picks are among the free variables that matter
    paid: float
    cutoff: float  # the loss above which the node is pruned
    price: float  # the least cost of a free variable, or 0 if there is none
    cheapest: float  # the same, less what has been paid for an owed pick


@kernel
def summarise(
    problem: FlatProblem, labels: Labels, bounds: tuple[float, float], cutoffs: Floats, slots: Slots
) -> NodeSummary:
    """Apply the rows, ban what the node cannot afford, and describe what is left."""
    loss_bound, relaxed_bound = bounds
    while True:
        picks, shortfall = propagate(problem.rows, problem.limit, labels, slots)
        n_slots = count_slots(labels, slots)
        prepaid = least_owed(problem.cost, shortfall, slots)
        paid = least_total(labels, problem.cost, n_slots, slots) + shortfall.picks * prepaid
        cutoff = cutoffs[CUTOFF] - paid
        alive = picks != INFEASIBLE and loss_bound <= cutoff and relaxed_bound <= cutoffs[CUTOFF]
        if not (alive and _ban_costly(problem, labels, slots, prepaid, cutoff - loss_bound)):
            break
    is_open, divisible = slots.size[FREE] > 0, False
    price = slots.least[FREE] if is_open else 0.0
    cheapest, owed = _free_terms(problem, labels, slots, shortfall.picks, prepaid)
    for slot in range(1, n_slots + 1):
        divisible |= slots.size[slot] > 1
    only_ties = alive and loss_bound + paid >= cutoffs[TIE_FLOOR]
    if only_ties:
        owed_width = shortfall.picks * least_owed(problem.width, shortfall, slots)
        alive = (
            least_total(labels, problem.width, n_slots, slots) + owed_width <= cutoffs[MOST_WIDTH]
        )
    is_leaf = not (is_open or divisible)
    return NodeSummary(
        alive,
        only_ties,
        is_open,
        divisible,
        is_leaf,
        n_slots,
        picks,
        owed,
        paid,
        cutoff,
        price,
        cheapest,
    )


@kernel
def _ban_costly(
    problem: FlatProblem, labels: Labels, slots: Slots, prepaid: float, room: float
) -> bool:
    banned = False
    for variable, label in enumerate(labels):
        if label == FREE and problem.cost[variable] - prepaid * slots.owing[variable] > room:
            labels[variable], banned = BANNED, True
    return banned


@kernel
def _free_terms(
    problem: FlatProblem, labels: Labels, slots: Slots, owed: int, prepaid: float
) -> tuple[float, float]:
    """The least that a free variable costs now, and the free variables' share of owed picks."""
    cheapest, owing = np.inf, 0
    for variable, label in enumerate(labels):
        if label == FREE:
            cheapest = min(cheapest, problem.cost[variable] - prepaid * slots.owing[variable])
            owing += slots.owing[variable]
    free = slots.size[FREE]
    return (cheapest, owed * owing / free) if free else (0.0, 0.0)
