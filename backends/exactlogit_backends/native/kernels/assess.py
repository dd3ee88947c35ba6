"""Brings the top node's union or base up to date, by the cheapest means that will do.

Sweeping the parent's tableau gives an estimate. Where that leaves a prune in reach, the minorant
or a real fit is asked for a proof. Skipping a proof costs time at worst, and never a subset.
"""

from exactlogit.numerics.kernels import (
    BETA,
    CONVERGED,
    Question,
    expand,
    flow_kernel,
    kernel,
    load_columns,
    minimise,
    place,
)
from exactlogit_backends.native.kernels.node import ALWAYS_FITTED, FREE, flag_columns, set_bounds
from exactlogit_backends.native.kernels.quadratic import minorant_bound
from exactlogit_backends.native.kernels.shortlist import covers, shortlist
from exactlogit_backends.native.kernels.stack import MINORANT, NO_MODEL, TOP, UNION
from exactlogit_backends.native.kernels.state import Tree, tableau_at
from exactlogit_backends.native.kernels.survey import Survey
from exactlogit_backends.native.kernels.tableau import (
    DRIFT,
    DROP_TRIAL,
    LOSS,
    SWEEPS,
    TOTALS,
    Tableaus,
    commit,
    fill,
    follow,
    read_coefficients,
)

# An estimate is taken to be off by up to these shares of its drift.
BOUNDING_DOUBT = 0.35
STEERING_DOUBT = 0.1
ROUGHNESS = 0.22
STIFFNESS = 0.5
FIRST_TOLERANCE = 1e-3  # of the fit at the bottom of a stack, whose bound the user sees


@flow_kernel
def assess(tree: Tree, kind: int, node: Survey) -> float:
    """Update the tableau of this kind, and return a proven lower bound on the node's loss."""
    stack, tableaus, scratch = tree.stack, tree.tableaus, tree.scratch
    level = stack.counts[TOP]
    labels, models, own = stack.labels[level], stack.model[level], tableau_at(level, kind)
    minorant = models[MINORANT]
    source = models[kind] if models[kind] != NO_MODEL else minorant
    bounding = kind == UNION or not node.is_open  # a closed node's base is its union
    cutoff = node.cutoff - node.cheapest if kind == UNION else node.cutoff

    size = flag_columns(tree.space, labels, FREE + kind, scratch.wanted)
    free = tree.slots.size[FREE]
    # With one pick left, a few small fits settle what one fit of a very wide union might not.
    if kind == UNION and (
        size > tree.space.most_fitted or (node.picks < 2 and free > ALWAYS_FITTED)
    ):
        models[kind] = NO_MODEL
        return 0.0
    if source != NO_MODEL and not covers(
        tree.space, labels, tableaus, source, scratch.wanted, size, free
    ):
        source = NO_MODEL
    if source != NO_MODEL:
        follow(tableaus, source, DROP_TRIAL, scratch.wanted)
    flag_columns(tree.space, labels, FREE, scratch.kept)

    bound = 0.0
    if node.is_leaf or not _estimate_will_do(tableaus, source, minorant, cutoff, bounding):
        set_bounds(tree.space, labels, tree.slots, scratch.values)
        read_coefficients(tableaus, source != NO_MODEL, scratch.values[BETA])
        question = _question(node.is_leaf, source == NO_MODEL, cutoff, bounding)
        bound = _prove(tree, minorant, question, node.is_leaf)
        if node.is_leaf or (bounding and bound > cutoff):
            return bound
        if minorant == NO_MODEL:
            if models[UNION] == NO_MODEL and kind != UNION and free > ALWAYS_FITTED:
                shortlist(
                    tree.design, tree.work, tree.space, labels, tree.chooser.gain, scratch.kept
                )
            _rebuild(tree, own)
            source = own
    if tableaus.lines[DROP_TRIAL, TOTALS, SWEEPS] > 0:
        commit(tableaus, source, DROP_TRIAL, own, scratch.kept)
        models[kind] = own
    return bound if bounding else 0.0


@kernel
def _estimate_will_do(
    tableaus: Tableaus, source: int, minorant: int, cutoff: float, bounding: bool
) -> bool:
    if source == NO_MODEL:
        return False
    totals = tableaus.lines[DROP_TRIAL, TOTALS]
    drift = totals[DRIFT] if minorant == NO_MODEL else 0.0
    if bounding:
        return source != minorant and totals[LOSS] + BOUNDING_DOUBT * drift < cutoff - 1e-3
    return STEERING_DOUBT * drift <= abs(totals[LOSS] - cutoff)


@kernel
def _question(is_leaf: bool, is_first: bool, cutoff: float, bounding: bool) -> Question:
    if is_first and bounding and not is_leaf:
        return Question(FIRST_TOLERANCE, cutoff, 0.0, bounding)
    return Question(CONVERGED, cutoff, 0.0 if is_leaf else ROUGHNESS, bounding)


@flow_kernel
def _prove(tree: Tree, minorant: int, question: Question, is_leaf: bool) -> float:
    """Under a minorant, only a leaf that it cannot rule out is worth a pass over the rows."""
    design, work, scratch = tree.design, tree.work, tree.scratch
    if minorant != NO_MODEL:
        load_columns(design, work, scratch.wanted, scratch.values)
        bound = minorant_bound(design, work, tree.tableaus, minorant, scratch.position)
        if bound > question.cutoff or not is_leaf:
            return bound
    return minimise(design, work, scratch.wanted, scratch.values, question)[1]


@flow_kernel
def _rebuild(tree: Tree, number: int) -> None:
    """Start a tableau afresh at the fit just made, and leave it swept in the trial."""
    loss = place(tree.design, tree.work, tree.scratch.kept, tree.scratch.values)
    expand(tree.design, tree.work, 0.0, STIFFNESS)
    fill(tree.tableaus, number, tree.work, loss)
    follow(tree.tableaus, number, DROP_TRIAL, tree.scratch.wanted)
    tree.tableaus.lines[DROP_TRIAL, TOTALS, DRIFT] = 0.0
