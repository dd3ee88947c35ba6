"""The compiled loop of the depth-first search below one node."""

from exactlogit.numerics.kernels import GRAMS, entry_kernel, kernel
from exactlogit.plugin import Floats
from exactlogit_backends.native.proof.prover import Prover, summarise_top
from exactlogit_backends.native.proof.stack import (
    BOTTOM,
    NO_MINORANT,
    NODES,
    TOP,
    branch,
    close_if_decided,
)
from exactlogit_backends.native.steering.blocks import choose_block
from exactlogit_backends.native.steering.state import DEAR_BOUNDS, Steering, inherit
from exactlogit_backends.native.steering.tableau import BASE, UNION
from exactlogit_backends.native.steering.update import update_model

# Why `explore` stopped. WANTS_BOUND comes with a dear bound's number, and WANTS_ROOM with a width.
PAUSED, FULL, LEAF, WANTS_BOUND, WANTS_ROOM = range(5)


@entry_kernel
def explore(
    prover: Prover, steering: Steering, budget: int, width: int, gram_work: float, patience: Floats
) -> tuple[int, int]:
    """Visit up to `budget` nodes, and say why it stopped. A leaf is left just above the top.

    Work is counted in nodes, with `gram_work` for each pass over the rows. A node that waited on
    the stack through much work is likely to take much itself, and so asks for a dearer bound.
    `patience` holds that work for each bound: for a node without a minorant, and with one.
    """
    stack, counts = prover.stack, prover.stack.counts
    for _ in range(budget):
        level = counts[TOP]
        if level < counts[BOTTOM] or prover.work.halt[0]:
            break
        if level + 1 == len(stack.labels):
            return FULL, 0
        work_done = counts[NODES] + gram_work * prover.work.tally[GRAMS]
        has_minorant = int(stack.minorant[level] != NO_MINORANT)
        for bound in range(DEAR_BOUNDS):
            if work_done - steering.since[bound, level] > patience[bound, has_minorant]:
                return WANTS_BOUND, bound
        event, needed = _visit(prover, steering, level, width, work_done)
        counts[NODES] += event != WANTS_ROOM
        if event != PAUSED:
            return event, needed
    return PAUSED, 0


@kernel
def _visit(
    prover: Prover, steering: Steering, level: int, width: int, work_done: float
) -> tuple[int, int]:
    """Prune the top node, branch on it, or find that it is a single subset that may be wanted."""
    stack, models, brancher = prover.stack, steering.model[level], steering.brancher
    node = summarise_top(prover)
    for kind in range(UNION, BASE + 1):
        if node.alive and (node.is_open or kind == BASE):
            before = stack.loss_bound[level]
            needed = update_model(prover, steering, kind, node, width)
            if needed:
                return WANTS_ROOM, needed
            if stack.loss_bound[level] > before:
                node = summarise_top(prover)
    if node.alive and prover.work.halt[0]:  # its fit may have been cut short, so it stays open
        return PAUSED, 0
    if close_if_decided(stack, node):
        return LEAF if node.alive else PAUSED, 0
    if not node.is_open:
        models[UNION] = models[BASE]
    slot = choose_block(
        prover.problem, stack.labels[level], prover.slots, node, steering.tableaus, models, brancher
    )
    branch(stack, node, brancher.block, slot)
    inherit(steering.model, steering.since, level, work_done)
    return PAUSED, 0
