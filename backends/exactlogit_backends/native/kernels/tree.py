"""The depth-first search below one node."""

from typing import NamedTuple

from exactlogit.numerics.kernels import GRAMS, entry_kernel, flow_kernel
from exactlogit_backends.native.kernels.assess import assess
from exactlogit_backends.native.kernels.blocks import choose_block
from exactlogit_backends.native.kernels.stack import (
    BASE,
    BOTTOM,
    MINORANT,
    NO_MODEL,
    NODES,
    TIE_NODES,
    TOP,
    UNION,
    branch,
)
from exactlogit_backends.native.kernels.state import Tree
from exactlogit_backends.native.kernels.survey import CUTOFF, survey

PAUSED, FULL, LEAF, WANTS_MINORANT, WANTS_SCREENING = range(5)


class Patience(NamedTuple):
    """The work after which a node asks Python for a bound that is dearer than a fit."""

    first_minorant: float
    next_minorant: float
    screening: float


@entry_kernel
def explore(tree: Tree, budget: int, gram_work: float, patience: Patience) -> int:
    """Visit up to `budget` nodes, and say why it stopped. A leaf is left just above the top.

    Work is counted in nodes, with `gram_work` for each pass over the rows. A node that waited on
    the stack through much work is likely to take much itself, and so asks for a better bound.
    """
    stack, counts = tree.stack, tree.stack.counts
    for _ in range(budget):
        level = counts[TOP]
        if level < counts[BOTTOM] or tree.work.halt[0]:
            break
        if level + 1 == len(stack.labels):
            return FULL
        work_done = counts[NODES] + gram_work * tree.work.tally[GRAMS]
        if work_done - stack.screened[level] > patience.screening:
            return WANTS_SCREENING
        first = stack.model[level, MINORANT] == NO_MODEL
        waited = work_done - stack.born[level]
        if waited > (patience.first_minorant if first else patience.next_minorant):
            return WANTS_MINORANT
        counts[NODES] += 1
        if _visit(tree, level, work_done):
            return LEAF
    return PAUSED


@flow_kernel
def _visit(tree: Tree, level: int, work_done: float) -> bool:
    """Prune the top node or branch on it. True if it is a single subset that may be wanted."""
    stack, space, slots = tree.stack, tree.space, tree.slots
    labels, models = stack.labels[level], stack.model[level]
    if stack.relaxed_bound[level] > tree.goal[CUTOFF]:
        stack.counts[TOP] -= 1
        return False
    node = survey(space, labels, stack.loss_bound[level], tree.goal, slots)
    for kind in range(UNION, BASE + 1):
        if node.alive and (node.is_open or kind == BASE):
            bound = assess(tree, kind, node)
            if bound > stack.loss_bound[level]:
                stack.loss_bound[level] = bound
                node = survey(space, labels, bound, tree.goal, slots)
    if node.alive and tree.work.halt[0]:  # its fit may have been cut short, so it stays open
        return False
    stack.counts[TIE_NODES] += node.only_ties
    if node.is_leaf or not node.alive:
        stack.counts[TOP] -= 1
        return node.alive
    stack.paid[level] = node.paid
    if not node.is_open:
        models[UNION] = models[BASE]
    slot = choose_block(space, labels, slots, node, tree.tableaus, models, tree.chooser)
    branch(stack, tree.chooser.block, slot, work_done)
    return False
