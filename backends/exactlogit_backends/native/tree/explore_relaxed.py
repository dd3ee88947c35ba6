"""The compiled loop that solves the perspective relaxation at every node, for a strong ridge.

It takes any node of the stack that `explore` works on. Only a search that needs it compiles it.
"""

from exactlogit.numerics.kernels import (
    BANNED,
    BETA,
    FITS,
    FREE,
    LOWER,
    UPPER,
    Labels,
    entry_kernel,
    kernel,
)
from exactlogit.plugin import Bools
from exactlogit_backends.native.proof.bounds.worth import pose_node
from exactlogit_backends.native.proof.prover import Prover, summarise_top
from exactlogit_backends.native.proof.stack import BOTTOM, NODES, TOP, branch, close_if_decided
from exactlogit_backends.native.steering.relaxation import Relaxation, relax
from exactlogit_backends.native.tree.explore import FULL, LEAF, PAUSED


@entry_kernel
def explore_relaxed(prover: Prover, relaxed: Relaxation, block: Bools, budget: int) -> int:
    """Visit up to `budget` nodes, and say why it stopped. A leaf is left just above the top."""
    stack, counts = prover.stack, prover.stack.counts
    for _ in range(budget):
        level = counts[TOP]
        if level < counts[BOTTOM] or prover.work.halt[0]:
            break
        if level + 1 == len(stack.labels):
            return FULL
        counts[NODES] += 1
        node = summarise_top(prover)
        if node.alive:
            _bound_top(prover, relaxed, level, node.cutoff)
            node = summarise_top(prover)
        if not close_if_decided(stack, node):
            label = _flag_largest_undecided(prover, stack.labels[level], block)
            branch(stack, node, block, node.n_slots + 1 if label == FREE else label)
        elif node.alive:
            return LEAF
    return PAUSED


@kernel
def _bound_top(prover: Prover, relaxed: Relaxation, level: int, cutoff: float) -> None:
    """Both children will start from the coefficients that this leaves."""
    problem, values, labels = prover.problem, prover.values, prover.stack.labels[level]
    picks = pose_node(prover.design, problem, labels, prover.slots, relaxed.worths, relaxed.most)
    for column in range(len(problem.owner)):
        values[BETA, column] = relaxed.starts[level, column]
        values[LOWER, column] = min(problem.lower[column], 0.0)
        values[UPPER, column] = max(problem.upper[column], 0.0)
    relax(prover, relaxed, picks, cutoff)
    prover.work.tally[FITS] += 1
    for column in range(len(problem.owner)):
        relaxed.starts[level, column] = relaxed.starts[level + 1, column] = values[BETA, column]


@kernel
def _flag_largest_undecided(prover: Prover, labels: Labels, block: Bools) -> int:
    """Make a block of the one variable, and return its label."""
    best, largest = -1, -1.0
    for column, variable in enumerate(prover.problem.owner):
        label = labels[variable] if variable >= 0 else BANNED
        undecided = label == FREE or (label > FREE and prover.slots.size[label] > 1)
        if undecided and not abs(prover.values[BETA, column]) <= largest:
            best, largest = variable, abs(prover.values[BETA, column])
    for variable in range(len(block)):
        block[variable] = variable == best
    return labels[best]
