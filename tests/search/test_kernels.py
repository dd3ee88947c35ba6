"""The smallest searches that reach the kernels which the other tests marked `kernels` do not."""

import numpy as np
import pytest

from exactlogit import select
from oracle import enumerate_subsets

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize(
    ("shape", "k", "box", "strategy"),
    [
        pytest.param((40, 5), 2, (-9, 9), {"selector": "fractional"}, id="fractionality"),
        pytest.param((20, 130), 1, (-np.inf, np.inf), {"heuristic": False}, id="shortlist"),
        pytest.param((8100, 5), 2, (0, np.inf), {}, id="minorant"),
    ],
)
def test_a_small_search_matches_enumeration(shape, k, box, strategy):
    rng, (n, p) = np.random.default_rng(3), shape
    x = rng.standard_normal(shape) + 0.5 * rng.standard_normal((n, 1))
    y = x @ rng.normal(0, 4 / np.sqrt(n), p) + rng.logistic(size=n) > 0
    optimum = enumerate_subsets(x, y, k, bounds=[box] * p)[0][0]
    result = select(x, y, k=k, bounds=box, threads=1, firth=False, backend_options=strategy)
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, abs=1e-5))
