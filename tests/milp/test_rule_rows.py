"""Rules hold to their own tolerance on a MILP back end, whatever the solver's is."""

import numpy as np
import pytest

from exactlogit import Linear, select
from milp_cases import BACKENDS, require
from oracle import enumerate_subsets

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 6))
Y = RANDOM.logistic(size=40) < 2 * X[:, :3].sum(axis=1)
RANKED = enumerate_subsets(X, Y, 3)
THIRDS = np.array([0.33333334] * 3 + [0] * 3)
ROWS = {
    "thirds": (THIRDS, None, 1),
    "tiny": (1e-10 * np.array([2, 2, 2, 1, 1, 1]), None, 5e-10),
    "huge": (1e16 * THIRDS, None, 1e16),
    "from below": (-THIRDS, -1, None),
    "whole values": (np.array([1, 1, 1, 0, 0, 0]), None, 2.99999998),
    "just within": (np.array([0.1, 0.2, 0.3, 1, 1, 1]), None, 0.6 - 1e-10),
    "equation": (np.array([0.3, 0.3, 0.40000005, 0.4, -0.2, 0]), 1, 1),
    "mixed sizes": (np.array([1, 1, 1, 1e8, 1e8, -1e8]), None, 2.5),
}


def best(values, lower, upper):
    slack = 1e-9 * abs(values).max()
    low, high = -np.inf if lower is None else lower, np.inf if upper is None else upper
    return next(v for v, s in RANKED if low - slack <= values[list(s)].sum() <= high + slack)


def solved(values, lower, upper, **options):
    rule = Linear({f"x{j}": float(value) for j, value in enumerate(values)}, lower, upper)
    return select(X, Y, k=3, rules=[rule], presolve=False, threads=1, progress=False, **options)


@pytest.mark.parametrize(
    ("row", "backend"),
    [*((row, "highs") for row in ROWS), *(("huge", backend) for backend in BACKENDS[1:])],
)
def test_the_optimum_meets_the_rule(row, backend):
    require(backend)
    result = solved(*ROWS[row], backend=backend)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best(*ROWS[row]), abs=1e-4)


def test_a_surrogate_meets_it_too():
    result = solved(*ROWS["thirds"], formulation="sato")
    assert result.surrogate.selected != ["x0", "x1", "x2"]
    assert result.objective == pytest.approx(best(*ROWS["thirds"]), abs=1e-4)
