"""Brute force with a fit that shares nothing with the package's: the tests' source of truth."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def least_loss(x, y, weights=None, offset=None, bounds=None, ridge=0.0):
    """The infimum of -logL (plus the ridge) over an intercept and the columns of x.

    `bounds` holds a (lower, upper) pair for each column, in x's units.
    """
    n = len(y)
    weights = np.ones(n) if weights is None else np.asarray(weights, float)
    sign = np.where(y, 1.0, -1.0)
    offset = sign * (0.0 if offset is None else offset)
    centred = np.where(np.ptp(x, axis=0) > 0, x - np.average(x, axis=0, weights=weights), 0.0)
    scale = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    scale[scale == 0] = 1.0
    rows = np.column_stack([np.ones(n), centred / scale]) * sign[:, None]
    if bounds is None and not ridge:
        return _newton_on_a_basis(rows, weights, offset)
    box = np.reshape([(-np.inf, np.inf)] * len(scale) if bounds is None else bounds, (-1, 2))
    return _bounded(rows, weights, offset, [(None, None), *(box * scale[:, None])], ridge)


def _newton_on_a_basis(rows, weights, offset):
    left, sizes, _ = np.linalg.svd(rows, full_matrices=False)
    basis = left[:, sizes > 1e-9 * sizes[0]]
    margin = offset
    loss = weights @ np.logaddexp(0, -margin)
    for _ in range(300):
        miss = expit(-margin)
        root = np.sqrt(weights * np.maximum(miss * expit(margin), 1e-10 * miss) + 1e-300)
        step = np.linalg.lstsq(basis * root[:, None], weights * miss / root, rcond=1e-12)[0]
        lower, moved = _least_along(margin, basis @ step, weights)
        if lower > loss - 1e-11:
            break
        loss, margin = lower, moved
    return float(loss)


def _least_along(margin, direction, weights):
    """The best of the steps 8, 4, 2, ... The loss is convex, so its first rise ends the search."""
    best = np.inf, margin
    for power in range(3, -40, -1):
        trial = margin + 2.0**power * direction
        if (loss := np.logaddexp(0, -trial) @ weights) > best[0]:
            break
        best = loss, trial
    return best


def _bounded(rows, weights, offset, box, ridge):
    def loss_and_gradient(beta):
        margin, shrunk = offset + rows @ beta, np.append(0, beta[1:])
        loss = weights @ np.logaddexp(0, -margin) + ridge * shrunk @ shrunk
        return loss, 2 * ridge * shrunk - (weights * expit(-margin)) @ rows

    options = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 5000, "maxcor": 30}
    start = np.zeros(rows.shape[1])
    return float(minimize(loss_and_gradient, start, jac=True, bounds=box, options=options).fun)


def enumerate_subsets(
    x, y, k=None, criterion=None, *, groups=None, allowed=None, bounds=None, **fit
):
    """Every allowed subset of at most k variables as (objective, subset), best first.

    `groups` lists each variable's columns, and `allowed` judges a set of variable positions.
    Other keywords go to `least_loss`.
    """
    groups = groups or [[j] for j in range(x.shape[1])]
    total = len(y) if fit.get("weights") is None else np.sum(fit["weights"])
    multiplier, penalty = {None: (1, 0), "aic": (2, 2), "bic": (2, np.log(total))}[criterion]
    scored = []
    for size in range(1 + (len(groups) if k is None else min(k, len(groups)))):
        for subset in combinations(range(len(groups)), size):
            if allowed is None or allowed(set(subset)):
                columns = [j for variable in subset for j in groups[variable]]
                box = None if bounds is None else [bounds[j] for j in columns]
                loss = least_loss(x[:, columns], y, bounds=box, **fit)
                scored.append((multiplier * loss + penalty * (1 + len(columns)), subset))
    return sorted(scored)
