"""The nodes that one worker holds, and how they branch and close. The top one is being visited."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.numerics.kernels import BANNED, FREE, Labels, bundle, kernel
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.proof.summary import NodeSummary

# Entries of `Stack.counts`. The stack's nodes are at the levels BOTTOM to TOP.
BOTTOM, TOP, NODES, TIE_NODES = range(4)
NO_MINORANT = -1


@bundle
class Stack(NamedTuple):
    """A node may use what the levels below it have stored, which stays until it is done."""

    labels: Labels
    loss_bound: Floats
    paid: Floats  # the least penalty of a node's subsets, in units of loss
    relaxed_bound: Floats  # on loss and penalty together
    minorant: Ints  # the level whose minorant holds for the node
    counts: Ints

    @classmethod
    def with_room_for(cls, depth: int, variables: int) -> Stack:
        labels, minorant = np.zeros((depth, variables), np.int32), np.full(depth, NO_MINORANT)
        loss_bound, paid, relaxed_bound = np.zeros((3, depth))
        return cls(labels, loss_bound, paid, relaxed_bound, minorant, np.zeros(4, np.int64))


@kernel
def close_if_decided(stack: Stack, node: NodeSummary) -> bool:
    """Pop the top node if it is pruned, or is a leaf, which the caller must then settle."""
    decided = node.is_leaf or not node.alive
    stack.counts[TIE_NODES] += node.only_ties
    stack.counts[TOP] -= decided
    return decided


@kernel
def branch(stack: Stack, node: NodeSummary, block: Bools, slot: int) -> None:
    """Ban the block in the top node, and push a copy in which the block is the whole of `slot`.

    A new slot is drawn from the free variables, and an old one from its own members.
    """
    level, source = stack.counts[TOP], FREE if slot > node.n_slots else slot
    labels, child = stack.labels[level], stack.labels[level + 1]
    for variable, label in enumerate(labels):
        if block[variable] and label == source:
            labels[variable], child[variable] = BANNED, slot
        else:
            child[variable] = FREE if label == slot else label
    stack.paid[level] = stack.paid[level + 1] = node.paid
    stack.loss_bound[level + 1] = stack.loss_bound[level]
    stack.relaxed_bound[level + 1] = stack.relaxed_bound[level]
    stack.minorant[level + 1] = stack.minorant[level]
    stack.counts[TOP] += 1
