"""Brings the tableau of the top node's union or base up to date, by the cheapest means that do.

Sweeping the parent's tableau gives an estimate. Where that leaves a prune in reach, a proof is
asked for. Skipping one costs time at worst.
"""

import math

import numpy as np

from exactlogit.numerics.kernels import (
    BETA,
    CONVERGED,
    FREE,
    StopRule,
    expand,
    kernel,
    load_columns,
)
from exactlogit_backends.native.proof.bounds.minorant import expand_minorant
from exactlogit_backends.native.proof.fit import fit_top
from exactlogit_backends.native.proof.problem import ALWAYS_FITTED, flag_columns, set_bounds
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import NO_MINORANT, TOP
from exactlogit_backends.native.proof.summary import NodeSummary
from exactlogit_backends.native.steering.shortlist import covers, keep_shortlist
from exactlogit_backends.native.steering.state import Steering, tableau_at
from exactlogit_backends.native.steering.tableau import (
    AGE,
    BASE,
    DRIFT,
    DROP_TRIAL,
    LOSS,
    MINORANT,
    NO_MODEL,
    SWEEPS,
    TOTALS,
    UNION,
    Tableaus,
    commit,
    fill,
    follow,
    hidden_loss,
    loss_of,
    read_coefficients,
    recentre,
)

# An estimate is taken to be off by up to these shares of its drift.
BOUNDING_DOUBT = 0.35
STEERING_DOUBT = 0.06
HIDDEN_DOUBT = 10.0  # and by this multiple of the loss that ignoring the bounds hides
LONG_DRIFT = 0.016  # of the loss; over a shorter one, the loss is nearer to quadratic
OLDEST_HESSIAN = 0.07  # the AGE, as a share of the loss, at which a fit brings a new one
ROUGHNESS = 0.22
STIFFNESS = 0.5
FIRST_TOLERANCE = 1e-3  # of the fit at the bottom of a stack, whose bound the user sees


@kernel
def update_model(
    prover: Prover, steering: Steering, kind: int, node: NodeSummary, width: int
) -> int:
    """Returns 0, or the number of columns that it needs, if the arrays' `width` is too small."""
    problem, tableaus, level = prover.problem, steering.tableaus, prover.stack.counts[TOP]
    labels, models, own = prover.stack.labels[level], steering.model[level], tableau_at(level, kind)
    minorant, free = models[MINORANT], prover.slots.size[FREE]
    bounding = kind == UNION or not node.is_open  # a closed node's base is its union
    cutoff = node.cutoff - node.cheapest if kind == UNION else node.cutoff

    size = flag_columns(problem, labels, FREE + kind, steering.wanted)
    if kind == UNION and (size > problem.most_fitted or _is_last_of_many(node, free)):
        models[kind] = NO_MODEL
        return 0
    if size > width:
        return size
    source = models[kind] if models[kind] != NO_MODEL else minorant
    if source != NO_MODEL and covers(problem, labels, tableaus, source, steering.wanted, free):
        follow(tableaus, source, DROP_TRIAL, steering.wanted)
    else:
        source = NO_MODEL
    size = flag_columns(problem, labels, FREE, steering.kept)

    doubt = _doubt(prover, tableaus, source, minorant, bounding)
    if node.is_leaf or not _estimate_will_do(tableaus, doubt, cutoff, bounding):
        read_coefficients(tableaus, source != NO_MODEL, prover.values[BETA])
        stop = _stop_rule(node.is_leaf, source == NO_MODEL, cutoff, bounding)
        loss, bound = fit_top(prover, node, kind == BASE, stop)
        if node.is_leaf or (bounding and bound > cutoff):
            return 0
        is_plain = bounding and minorant == NO_MODEL and not problem.bounded
        if is_plain and _has_young_hessian(tableaus, source, loss):
            commit(tableaus, source, DROP_TRIAL, own, steering.kept)
            recentre(tableaus, own, prover.work, loss)
            models[kind] = own
            return 0
        if minorant == models[UNION] == NO_MODEL and kind == BASE and free > ALWAYS_FITTED:
            size = keep_shortlist(
                prover.design, prover.work, problem, labels, steering.shortlist, steering.kept
            )
        if size > width:
            return size
        if minorant == NO_MODEL or problem.bounded:
            _rebuild(prover, steering, own, loss)
            source = own
    if tableaus.lines[DROP_TRIAL, TOTALS, SWEEPS] > 0:
        commit(tableaus, source, DROP_TRIAL, own, steering.kept)
        models[kind] = own
    return 0


@kernel
def _is_last_of_many(node: NodeSummary, free: int) -> bool:
    """With one pick left, a few small fits settle what one fit of a very wide union might not."""
    return node.picks + node.owed < 2 and free > ALWAYS_FITTED


@kernel
def _doubt(prover: Prover, tableaus: Tableaus, source: int, minorant: int, bounding: bool) -> float:
    """How far off the trial's loss may be. Sweeps of a minorant are exact, but for the bounds."""
    if source == NO_MODEL or (bounding and source == minorant):
        return np.inf
    if minorant == NO_MODEL:
        totals = tableaus.lines[DROP_TRIAL, TOTALS]
        length = math.sqrt(min(totals[DRIFT] / (LONG_DRIFT * abs(totals[LOSS])), 1.0))
        return (BOUNDING_DOUBT if bounding else STEERING_DOUBT) * totals[DRIFT] * length
    labels = prover.stack.labels[prover.stack.counts[TOP]]
    set_bounds(prover.problem, labels, prover.slots, prover.values)
    return HIDDEN_DOUBT * hidden_loss(tableaus, DROP_TRIAL, prover.values)


@kernel
def _estimate_will_do(tableaus: Tableaus, doubt: float, cutoff: float, bounding: bool) -> bool:
    loss = loss_of(tableaus, DROP_TRIAL)
    return loss + doubt < cutoff - 1e-3 if bounding else doubt < abs(loss - cutoff)


@kernel
def _has_young_hessian(tableaus: Tableaus, source: int, loss: float) -> bool:
    return source != NO_MODEL and tableaus.lines[DROP_TRIAL, TOTALS, AGE] < OLDEST_HESSIAN * loss


@kernel
def _stop_rule(is_leaf: bool, is_first: bool, cutoff: float, bounding: bool) -> StopRule:
    if is_first and bounding and not is_leaf:
        return StopRule(FIRST_TOLERANCE, cutoff, 0.0, bounding)
    return StopRule(CONVERGED, cutoff, 0.0 if is_leaf else ROUGHNESS, bounding)


@kernel
def _rebuild(prover: Prover, steering: Steering, number: int, loss: float) -> None:
    """Start a tableau afresh at the fit just made, and leave it swept in the trial."""
    design, work, tableaus = prover.design, prover.work, steering.tableaus
    minorant = prover.stack.minorant[prover.stack.counts[TOP]]
    load_columns(design, work, steering.kept, prover.values)
    if minorant == NO_MINORANT:
        expand(design, work, 0.0, STIFFNESS, len(design.sample.row) > 0)
    else:
        loss = expand_minorant(work, prover.minorants, minorant)[0]
    fill(tableaus, number, work, loss)
    follow(tableaus, number, DROP_TRIAL, steering.wanted)
    tableaus.lines[DROP_TRIAL, TOTALS, DRIFT] = tableaus.lines[DROP_TRIAL, TOTALS, AGE] = 0.0
