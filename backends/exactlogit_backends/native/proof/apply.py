"""Applies the bounds that Python computes to the top node of a stack."""

import numpy as np

from exactlogit.numerics import Fitter, SubsetProblem
from exactlogit.numerics.kernels import BANNED, FREE
from exactlogit.plugin import Floats
from exactlogit_backends.native.proof.bounds.flips import AnchorRule, Flips, bound_flips
from exactlogit_backends.native.proof.bounds.last_picks import needed_variables
from exactlogit_backends.native.proof.bounds.minorant import Minorant, build_minorant
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.stack import TOP
from exactlogit_backends.native.proof.summary import CUTOFF

LARGEST_SLOT = 64  # a wider one would make every fit below it dear


def apply_perspective(prover: Prover, perspective: Perspective) -> float:
    """Raise the node's bound, and ban what cannot enter. Returns the share that cannot."""
    stack, level, cutoff = prover.stack, prover.stack.counts[TOP], prover.cutoffs[CUTOFF]
    labels = stack.labels[level]
    relaxed, allowed = perspective.relax(labels, cutoff), labels != BANNED
    stack.relaxed_bound[level] = max(stack.relaxed_bound[level], relaxed.bound)
    hopeless = allowed & (relaxed.with_variable > cutoff)
    if relaxed.bound <= cutoff:
        labels[hopeless] = BANNED
    return int(hopeless.sum()) / max(int(allowed.sum()), 1)


def apply_last_picks(prover: Prover, problem: SubsetProblem, fitter: Fitter, picks: int) -> bool:
    """With one pick left, ban what fails. With two, make a slot that every good pair meets.

    Returns whether the node has changed.
    """
    stack, level = prover.stack, prover.stack.counts[TOP]
    labels, cutoff = stack.labels[level], prover.cutoffs[CUTOFF] - stack.paid[level]
    beta = fitter.fit(problem.columns_of(labels > FREE)).beta
    needed = needed_variables(problem, labels, beta, picks, cutoff, prover.work.halt)
    if needed is None:
        return False
    if picks == 1 or not needed.any():
        hopeless = (labels == FREE) & ~needed
        labels[hopeless] = BANNED
        return bool(hopeless.any())
    is_narrow = np.count_nonzero(needed) <= LARGEST_SLOT
    labels[needed & is_narrow] = labels.max() + 1
    return bool(is_narrow)


def apply_flips(prover: Prover, flips: Flips, union_bound: float, rule: AnchorRule) -> float:
    """Raise the node's bound, and fix what cannot be flipped. Returns the share that cannot."""
    stack, level, cutoff = prover.stack, prover.stack.counts[TOP], prover.cutoffs[CUTOFF]
    labels, halt = stack.labels[level], prover.work.halt
    bound, flipped = bound_flips(prover.design, flips, union_bound, rule, cutoff, halt)
    stack.relaxed_bound[level] = max(stack.relaxed_bound[level], bound)
    if bound > cutoff:
        return 1.0
    fixed = (labels[flips.variables] == FREE) & (flipped > cutoff)
    forced = flips.variables[fixed & flips.on]
    labels[forced] = labels.max() + 1 + np.arange(len(forced))
    labels[flips.variables[fixed & ~flips.on]] = BANNED
    return float(fixed.mean())


def fit_minorant(
    prover: Prover, problem: SubsetProblem, fitter: Fitter, start: Floats
) -> tuple[bool, Minorant | None]:
    """Fit the node's union. Returns whether that prunes it, and if not, a minorant at the fit."""
    stack, level = prover.stack, prover.stack.counts[TOP]
    wanted = problem.columns_of(stack.labels[level] != BANNED)
    cutoff = prover.cutoffs[CUTOFF] - stack.paid[level]
    if np.count_nonzero(wanted) >= prover.problem.most_fitted or cutoff == np.inf:
        return False, None
    box = np.minimum(problem.lower, 0), np.maximum(problem.upper, 0)
    fit = fitter.fit(wanted, lower=box[0], upper=box[1], start=start, cutoff=cutoff, tolerance=1e-2)
    stack.loss_bound[level] = max(stack.loss_bound[level], fit.bound)
    if fit.bound > cutoff:
        return True, None
    cap = max(cutoff, fit.loss) + 1e-3
    return False, build_minorant(problem.design, wanted, fit, box, cap, prover.work.halt)


def apply_minorant(prover: Prover, minorant: Minorant) -> None:
    """It must have been built at this node, or at one above it in the tree."""
    level = prover.stack.counts[TOP]
    prover.minorants.store(level, minorant)
    prover.stack.minorant[level] = level
