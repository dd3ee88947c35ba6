import numpy as np
import pytest

from exactlogit.data.loans import simulate_loans


@pytest.fixture
def loans():
    """With gaps and a code that both raise the risk, and a category that has a few gaps."""
    table, random = simulate_loans(1500, seed=3), np.random.default_rng(3)
    table = table[["age", "income", "debt", "bureau_score", "housing", "region", "default"]].copy()
    odd = random.random((2, len(table))) < 0.05 + 0.15 * table.default.to_numpy()
    table["income"] = table.income.mask(odd[0])
    table["bureau_score"] = table.bureau_score.mask(odd[1], -1)
    table["housing"] = table.housing.mask(table.index < 4)
    return table
