"""The nodes that one thread is working through, depth first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.numerics.kernels import BANNED, FREE, Labels, kernel
from exactlogit.plugin import Bools, Floats, Ints

# Entries of `Stack.counts`. The stack's nodes are at the levels BOTTOM to TOP.
BOTTOM, TOP, NODES, TIE_NODES = range(4)
# Columns of `Stack.model`: the tableaus of a node's union and base, and its minorant.
UNION, BASE, MINORANT, KINDS = range(4)
NO_MODEL = -1


class Stack(NamedTuple):
    """A node may use the tableaus of the levels below it, which do not change until it is done."""

    labels: Labels
    loss_bound: Floats
    paid: Floats  # the least penalty of a node's subsets, in units of loss
    relaxed_bound: Floats  # on loss and penalty together, from the perspective relaxation
    model: Ints
    born: Floats  # the work that had been done when the node was put aside
    screened: Floats  # and when it, or a node that it continues, was last screened
    counts: Ints

    @classmethod
    def with_room_for(cls, depth: int, variables: int) -> Stack:
        return cls(
            np.zeros((depth, variables), np.int32),
            np.zeros(depth),
            np.zeros(depth),
            np.zeros(depth),
            np.full((depth, KINDS), NO_MODEL),
            np.zeros(depth),
            np.zeros(depth),
            np.zeros(4, np.int64),
        )


@kernel
def branch(stack: Stack, block: Bools, slot: int, work_done: float) -> None:
    """Ban the block in the top node, and push a copy in which the block is the whole of `slot`."""
    level = stack.counts[TOP]
    labels, child = stack.labels[level], stack.labels[level + 1]
    for variable, label in enumerate(labels):
        if block[variable]:
            labels[variable], child[variable] = BANNED, slot
        else:
            child[variable] = FREE if label == slot else label
    stack.loss_bound[level + 1], stack.paid[level + 1] = stack.loss_bound[level], stack.paid[level]
    stack.relaxed_bound[level + 1] = stack.relaxed_bound[level]
    stack.born[level] = stack.born[level + 1] = stack.screened[level + 1] = work_done
    for kind in range(KINDS):
        stack.model[level + 1, kind] = stack.model[level, kind]
    stack.counts[TOP] += 1
