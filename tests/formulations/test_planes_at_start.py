"""A cone's planes at a warm start leave a solver nothing to find, if that start is the best."""

import numpy as np
import pytest

from awkward import plain
from exactlogit import select
from oracle import enumerate_subsets


def test_one_round_proves_the_best_start():
    x, y = plain(np.random.default_rng(3))
    result = select(x, y, k=2, formulation="conic", backend="highs", progress=False)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(min(enumerate_subsets(x, y, k=2))[0], abs=1e-4)
    assert result.run.nodes <= 1
