"""Reasoning on rows must keep every subset that meets them, and charge none too much."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from exactlogit import select
from exactlogit.arrays import SparseRows
from exactlogit.numerics.kernels import BANNED, Slots
from exactlogit.numerics.kernels.propagation import is_feasible_once_propagated
from oracle import enumerate_subsets

P = 8
SUBSETS = np.array(list(product([False, True], repeat=P)))


def members(labels):
    inside = ~SUBSETS[:, labels == BANNED].any(axis=1)
    for slot in range(1, labels.max() + 1):
        inside &= SUBSETS[:, labels == slot].any(axis=1)
    return inside


def random_rows(rng):
    """A size limit or a budget, and rows that ask for several of a few variables."""
    matrix, limit = [rng.integers(1, rng.choice([2, 4]), P)], [rng.integers(3, 9)]
    for _ in range(rng.integers(1, 4)):
        matrix.append(rng.choice([-2, -1, -1, -1, -1, 1], P) * (rng.random(P) < 0.45))
        limit.append(rng.integers(-3, 1))
    return np.array(matrix, float), np.array(limit) + 1e-9


@pytest.mark.kernels
def test_propagation_loses_no_subset():
    rng, narrowed = np.random.default_rng(0), 0
    for _ in range(2000):
        matrix, limit = random_rows(rng)
        labels = rng.choice([-1, 0, 0, 0, 0, 1, 2], P).astype(np.int32)
        labels[rng.permutation(P)[:2]] = 1, 2
        before = members(labels)
        wanted = before & (limit >= SUBSETS @ matrix.T).all(axis=1)
        rows = SparseRows.from_scipy(csr_array(matrix))
        feasible = is_feasible_once_propagated(rows, limit, labels, Slots.with_room_for(P))
        after = members(labels) & feasible
        assert not (wanted & ~after).any()
        assert not (after & ~before).any()
        narrowed += feasible and (after != before).any()
    assert narrowed > 300


@pytest.mark.parametrize("seed", range(12))
def test_owed_picks_are_charged_no_more_than_they_cost(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((120, P))
    y = x[:, :3] @ rng.normal(size=3) + rng.logistic(size=120) > 0
    k, criterion, fewest = [(5, None, 0), (None, "bic", 0), (6, "aic", 5)][seed % 3]
    sets = [rng.permutation(P)[:3].tolist() for _ in range(2)]

    def allowed(subset):
        return len(subset) >= fewest and all(len(subset & set(each)) >= 2 for each in sets)

    rules = {"at_least": [(2, [f"x{j}" for j in each]) for each in sets], "min_size": fewest}
    options = {"backend_options": {"heuristic": False}, "top": 5}
    result = select(x, y, k=k, criterion=criterion, **rules, **options)
    expected = enumerate_subsets(x, y, k, criterion, allowed=allowed)[:5]
    assert [m.objective for m in result.top] == pytest.approx([e[0] for e in expected], abs=1e-6)


def test_a_minimum_size_is_paid_for_at_the_root():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 20))
    result = select(x, x[:, 0] + rng.logistic(size=300) > 0, min_size=14, threads=1)
    assert (result.status, len(result.selected)) == ("optimal", 14)
    assert result.run.nodes < 2000
