"""What a node's labels and bound already imply, before any fit."""

from typing import NamedTuple

from exactlogit.numerics.kernels import kernel
from exactlogit.plugin import Floats
from exactlogit_backends.native.kernels.node import (
    BANNED,
    FREE,
    Labels,
    Slots,
    Space,
    count_slots,
    least_total,
)
from exactlogit_backends.native.kernels.propagation import INFEASIBLE, propagate

# Entries of the goal that all threads share. Above CUTOFF a subset is not wanted. Above TIE_FLOOR
# it can only tie, and is wanted only if it has at most MOST_WIDTH coefficients.
CUTOFF, TIE_FLOOR, MOST_WIDTH = range(3)


class Survey(NamedTuple):
    alive: bool
    only_ties: bool
    is_open: bool  # it has free variables
    divisible: bool  # it has a slot of several variables
    is_leaf: bool  # it has neither, and so is one subset
    n_slots: int
    picks: float  # about how many free variables the rows allow
    paid: float
    cutoff: float  # the loss above which the node is pruned
    cheapest: float  # the least cost of a free variable, or 0 if there is none


@kernel
def survey(space: Space, labels: Labels, loss_bound: float, goal: Floats, slots: Slots) -> Survey:
    """Apply the rows, ban what the node cannot afford, and describe what is left."""
    while True:
        picks = propagate(space, labels, slots)
        n_slots = count_slots(labels, slots)
        paid = least_total(labels, space.cost, n_slots, slots)
        cutoff = goal[CUTOFF] - paid
        alive = picks != INFEASIBLE and loss_bound <= cutoff
        if not (alive and _ban_costlier_than(space, labels, cutoff - loss_bound)):
            break
    is_open, divisible = slots.size[FREE] > 0, False
    cheapest = slots.least[FREE] if is_open else 0.0
    for slot in range(1, n_slots + 1):
        divisible |= slots.size[slot] > 1
    only_ties = alive and loss_bound + paid >= goal[TIE_FLOOR]
    if only_ties:
        alive = least_total(labels, space.width, n_slots, slots) <= goal[MOST_WIDTH]
    is_leaf = not (is_open or divisible)
    return Survey(
        alive, only_ties, is_open, divisible, is_leaf, n_slots, picks, paid, cutoff, cheapest
    )


@kernel
def _ban_costlier_than(space: Space, labels: Labels, room: float) -> bool:
    banned = False
    for variable, label in enumerate(labels):
        if label == FREE and space.cost[variable] > room:
            labels[variable], banned = BANNED, True
    return banned
