"""Random rules, signs, bounds, weights, offsets and categories, against brute force."""

import numpy as np
import pytest

from rules.cases import check_against_enumeration, random_table


@pytest.mark.parametrize("seed", range(60))
def test_native_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    check_against_enumeration(rng, random_table(rng))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("backend", ["highs", "pulp", "pyomo", "mip"])
def test_milp_back_ends_match_enumeration(backend, seed):
    pytest.importorskip("highspy" if backend == "highs" else backend)
    rng = np.random.default_rng([seed, *backend.encode()])
    table = random_table(rng, n=60, p=5)
    # Presolve can settle a small problem alone, and then the solver would see no rule.
    options = {"formulation": "exact", "backend": backend, "presolve": seed == 0}
    check_against_enumeration(rng, table, **options)
