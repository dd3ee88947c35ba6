"""Rules across coefficients, against enumeration with SciPy's constrained fit."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit

from exactlogit import select

NAMES = list("abcde")
UNITS = np.array([1, 2, 0.5, 1, 3])
QUIET = {"threads": 1, "progress": False}

# Each as texts, and as rows and limits with rows @ coefficients <= limits.
ORDER = ["beta[b] >= beta[a]"], [[1, -1, 0, 0, 0]], [0]
SUM = ["2*beta[a] + beta[b] <= 1", "c >= d"], [[2, 1, 0, 0, 0], [0, 0, -1, 1, 0]], [1, 0]
EQUAL = ["beta[a] + beta[c] = 0.5"], [[1, 0, 1, 0, 0], [-1, 0, -1, 0, 0]], [0.5, -0.5]
CHAIN = ["0.1 <= beta[d] <= beta[e]"], [[0, 0, 0, -1, 0], [0, 0, 0, 1, -1]], [-0.1, 0]


def table(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 5)) + 0.5 * rng.standard_normal((rows, 1))
    y = x @ [1.5, 0.5, -1, 0.6, 0] + rng.logistic(size=rows) > 0
    return pd.DataFrame(x * UNITS + 1, columns=NAMES), y.astype(int)


def least(objective, rows, limits, box):
    """SLSQP's minimum and its place, from a feasible start. The intercept comes first."""
    rows, box = np.c_[np.zeros(len(rows)), rows], [(None, None), *box]
    start = linprog(np.zeros(len(box)), rows, limits, bounds=box)
    if not start.success:
        return np.inf, None
    rule = {"type": "ineq", "fun": lambda beta: limits - rows @ beta, "jac": lambda beta: -rows}
    options = {"ftol": 1e-12, "maxiter": 500}
    found = minimize(
        objective, start.x, method="SLSQP", bounds=box, constraints=rule, options=options
    )
    return found.fun, found.x


def enumerated(x, y, rule, k=5, weights=1.0, aic=False, ridge=0.0, bounds=None):
    """Every subset's objective, names and coefficients, the best first."""
    found = []
    for names in (list(s) for size in range(k + 1) for s in combinations(x.columns, size)):
        design, spread = np.c_[np.ones(len(y)), x[names]], x[names].to_numpy().std(axis=0)

        def loss(beta, design=design, spread=spread):
            losses = weights * np.logaddexp(0, (1 - 2 * y) * (design @ beta))
            return losses.sum() + ridge * np.square(beta[1:] * spread).sum()

        box = [(bounds or {}).get(name, (None, None)) for name in names]
        value, beta = least(loss, np.array(rule[1])[:, x.columns.isin(names)], rule[2], box)
        found.append((2 * (value + 1 + len(names)) if aic else value, names, beta))
    return sorted((each for each in found if each[0] < np.inf), key=lambda each: each[0])


def assert_meets(coef, rule, names=NAMES):
    values = [coef.get(name, 0.0) for name in names]
    assert (np.array(rule[1]) @ values <= np.array(rule[2]) + 1e-12).all()


def assert_best(result, best, rule):
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best[0], abs=1e-5)
    assert result.bound <= best[0] + 1e-7
    assert_meets(result.coef, rule)
