"""On a small table, backward elimination waits until the tree has had its head start."""

import numpy as np
import pytest

from exactlogit import select
from exactlogit.numerics import LocalSearch
from exactlogit_backends.native.parallel import shaker
from oracle import enumerate_subsets


@pytest.mark.parametrize(
    ("head_start", "limits", "passes"), [(2000, {}, 0), (3, {}, 1), (2000, {"node_limit": 500}, 1)]
)
def test_only_a_quick_proof_goes_without_it(monkeypatch, head_start, limits, passes):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((100, 7))
    y = x @ np.full(7, 0.3) + rng.logistic(size=100) > 0
    made, backward = [], LocalSearch.backward
    monkeypatch.setattr(LocalSearch, "backward", lambda self: made.append(self) or backward(self))
    monkeypatch.setattr(shaker, "HEAD_START", head_start)
    result = select(x, y, k=3, threads=1, **limits)
    assert result.objective == pytest.approx(enumerate_subsets(x, y, k=3)[0][0], abs=1e-6)
    assert (result.status, len(made)) == ("optimal", passes)
