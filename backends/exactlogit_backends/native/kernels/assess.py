"""Brings the top node's union or base up to date, by the cheapest means that will do.

Sweeping the parent's tableau gives an estimate. Where that leaves a prune in reach, the minorant
or a real fit is asked for a proof. Skipping a proof costs time at worst, and never a subset.
"""

import math

import numpy as np

from exactlogit.numerics.kernels import (
    BETA,
    CONVERGED,
    FREE,
    Question,
    expand,
    flow_kernel,
    kernel,
    load_columns,
    minimise,
)
from exactlogit.plugin import Floats
from exactlogit_backends.native.kernels.node import ALWAYS_FITTED, Space, flag_columns, set_bounds
from exactlogit_backends.native.kernels.quadratic import expand_minorant, minorant_bound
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
    hidden_loss,
    loss_of,
    read_coefficients,
)

# An estimate is taken to be off by up to these shares of its drift.
BOUNDING_DOUBT = 0.35
STEERING_DOUBT = 0.1
HIDDEN_DOUBT = 10.0  # and by this multiple of the loss that ignoring the bounds hides
LONG_DRIFT = 0.016  # of the loss; over a shorter one, the loss is nearer to quadratic
ROUGHNESS = 0.22
STIFFNESS = 0.5
FIRST_TOLERANCE = 1e-3  # of the fit at the bottom of a stack, whose bound the user sees


@flow_kernel
def assess(tree: Tree, kind: int, node: Survey) -> float:
    """Update the tableau of this kind, and return a proven lower bound on the node's loss."""
    stack, tableaus, scratch = tree.stack, tree.tableaus, tree.scratch
    level = stack.counts[TOP]
    labels, models, own = stack.labels[level], stack.model[level], tableau_at(level, kind)
    minorant, free = models[MINORANT], tree.slots.size[FREE]
    bounding = kind == UNION or not node.is_open  # a closed node's base is its union
    cutoff = node.cutoff - node.cheapest if kind == UNION else node.cutoff

    size = flag_columns(tree.space, labels, FREE + kind, scratch.wanted)
    if kind == UNION and _is_too_wide(tree.space, node, size, free):
        models[kind] = NO_MODEL
        return 0.0
    source = models[kind] if models[kind] != NO_MODEL else minorant
    if source != NO_MODEL and covers(tree.space, labels, tableaus, source, scratch.wanted, free):
        follow(tableaus, source, DROP_TRIAL, scratch.wanted)
    else:
        source = NO_MODEL
    flag_columns(tree.space, labels, FREE, scratch.kept)
    set_bounds(tree.space, labels, tree.slots, scratch.values)

    bound, doubt = 0.0, _doubt(tableaus, source, minorant, bounding, scratch.values)
    if node.is_leaf or not _estimate_will_do(
        loss_of(tableaus, DROP_TRIAL), doubt, cutoff, bounding
    ):
        read_coefficients(tableaus, source != NO_MODEL, scratch.values[BETA])
        question = _question(node.is_leaf, source == NO_MODEL, cutoff, bounding)
        loss, bound = _prove(tree, minorant, question, node.is_leaf)
        if node.is_leaf or (bounding and bound > cutoff):
            return bound
        if minorant == models[UNION] == NO_MODEL and kind != UNION and free > ALWAYS_FITTED:
            shortlist(tree.design, tree.work, tree.space, labels, tree.chooser.gain, scratch.kept)
        if minorant == NO_MODEL or tree.space.bounded:
            _rebuild(tree, minorant, own, loss)
            source = own
    if tableaus.lines[DROP_TRIAL, TOTALS, SWEEPS] > 0:
        commit(tableaus, source, DROP_TRIAL, own, scratch.kept)
        models[kind] = own
    return bound if bounding else 0.0


@kernel
def _is_too_wide(space: Space, node: Survey, columns: int, free: int) -> bool:
    """With one pick left, a few small fits settle what one fit of a very wide union might not."""
    return columns > space.most_fitted or (node.picks + node.owed < 2 and free > ALWAYS_FITTED)


@kernel
def _doubt(tableaus: Tableaus, source: int, minorant: int, bounding: bool, values: Floats) -> float:
    """How far off the trial's loss may be. Sweeps of a minorant are exact, but for the bounds."""
    if source == NO_MODEL or (bounding and source == minorant):
        return np.inf
    if minorant != NO_MODEL:
        return HIDDEN_DOUBT * hidden_loss(tableaus, DROP_TRIAL, values)
    share = BOUNDING_DOUBT if bounding else STEERING_DOUBT
    totals = tableaus.lines[DROP_TRIAL, TOTALS]
    return (
        share
        * totals[DRIFT]
        * math.sqrt(min(totals[DRIFT] / (LONG_DRIFT * abs(totals[LOSS])), 1.0))
    )


@kernel
def _estimate_will_do(loss: float, doubt: float, cutoff: float, bounding: bool) -> bool:
    if bounding:
        return loss + doubt < cutoff - 1e-3
    return doubt < abs(loss - cutoff)


@kernel
def _question(is_leaf: bool, is_first: bool, cutoff: float, bounding: bool) -> Question:
    if is_first and bounding and not is_leaf:
        return Question(FIRST_TOLERANCE, cutoff, 0.0, bounding)
    return Question(CONVERGED, cutoff, 0.0 if is_leaf else ROUGHNESS, bounding)


@flow_kernel
def _prove(tree: Tree, minorant: int, question: Question, is_leaf: bool) -> tuple[float, float]:
    """Under a minorant, only a leaf that it cannot rule out is worth a pass over the rows."""
    design, work, scratch = tree.design, tree.work, tree.scratch
    if minorant != NO_MODEL:
        load_columns(design, work, scratch.wanted, scratch.values)
        bound = minorant_bound(
            design, work, tree.tableaus, minorant, scratch.position, scratch.values[BETA]
        )
        if bound > question.cutoff or not is_leaf:
            return bound, bound
    return minimise(design, work, scratch.wanted, scratch.values, question)


@flow_kernel
def _rebuild(tree: Tree, minorant: int, number: int, loss: float) -> None:
    """Start a tableau afresh at the fit just made, and leave it swept in the trial."""
    design, work, scratch = tree.design, tree.work, tree.scratch
    load_columns(design, work, scratch.kept, scratch.values)
    if minorant == NO_MODEL:
        expand(design, work, 0.0, STIFFNESS, len(design.sample.row) > 0)
    else:
        loss = expand_minorant(work, tree.tableaus, minorant, scratch.position)[0]
    fill(tree.tableaus, number, tree.work, loss)
    follow(tree.tableaus, number, DROP_TRIAL, tree.scratch.wanted)
    tree.tableaus.lines[DROP_TRIAL, TOTALS, DRIFT] = 0.0
