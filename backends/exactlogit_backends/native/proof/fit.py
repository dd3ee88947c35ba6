"""The union bound: no subset of a node has a lower loss than the fit on all that it allows."""

import numpy as np

from exactlogit.numerics.kernels import BETA, FREE, StopRule, kernel, load_columns, minimise
from exactlogit_backends.native.proof.bounds.minorant import minorant_bound
from exactlogit_backends.native.proof.bounds.unions import recall, remember
from exactlogit_backends.native.proof.problem import flag_columns, set_bounds
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import NO_MINORANT, TOP
from exactlogit_backends.native.proof.summary import NodeSummary


@kernel
def fit_top(prover: Prover, node: NodeSummary, base: bool, stop: StopRule) -> tuple[float, float]:
    """Fit the top node's union, or else its base. Returns the loss, and a bound on the least.

    `prover.values[BETA]` holds any start, and receives the coefficients. The node takes the bound
    if it is the union's. Under a minorant, only a leaf that survives it is fitted on the rows.
    """
    design, work, stack, values = prover.design, prover.work, prover.stack, prover.values
    level = stack.counts[TOP]
    minorant = stack.minorant[level]
    flag_columns(prover.problem, stack.labels[level], FREE + base, prover.wanted)
    set_bounds(prover.problem, stack.labels[level], prover.slots, values)
    loss = bound = 0.0
    if minorant != NO_MINORANT:
        load_columns(design, work, prover.wanted, values)
        loss = bound = minorant_bound(design, work, prover.minorants, minorant, values[BETA])
    if minorant == NO_MINORANT or (node.is_leaf and not bound > stop.cutoff):
        loss, bound = _fit_unless_known(prover, stop)
    if not (base and node.is_open) and bound > stack.loss_bound[level]:
        stack.loss_bound[level] = bound
    return loss, bound


@kernel
def _fit_unless_known(prover: Prover, stop: StopRule) -> tuple[float, float]:
    """A pruned union around the wanted columns may settle them, and its bound is then the loss."""
    known = recall(prover.pruned, prover.wanted) if stop.wanted else -np.inf
    if known > stop.cutoff:
        return known, known
    loss, bound = minimise(prover.design, prover.work, prover.wanted, prover.values, stop)
    if bound > stop.cutoff:
        remember(prover.pruned, prover.wanted, bound)
    return loss, bound
