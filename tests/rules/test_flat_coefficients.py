"""A coefficient that the loss does not feel must not loosen the bound under rules across them."""

import numpy as np
import pandas as pd
import pytest

from exactlogit import select


@pytest.mark.parametrize("seed", range(6))
def test_a_rule_that_a_constant_column_meets_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.standard_normal((40, 3)), columns=list("abc")).assign(flat=2.0)
    y = table["a"] - table["b"] + rng.logistic(size=40) > 0
    options = {"include": "a,b,c,flat", "event": True, "threads": 1, "progress": False}
    binding = "beta[a] + 3*beta[b] = 2"
    alone = select(table, y, coef_rule=binding, **options)
    both = select(table, y, coef_rule=[binding, "beta[flat] + beta[b] + beta[c] = 1"], **options)
    assert (both.status, both.objective) == ("optimal", pytest.approx(alone.objective))
