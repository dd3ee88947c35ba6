"""A path's standard errors allow for groups of rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from exactlogit import path


def test_standard_errors_are_clustered():
    random = np.random.default_rng(0)
    x = random.normal(size=80)
    once = pd.DataFrame({"x": x, "y": 1 * (x + random.logistic(size=80) > 0), "site": range(80)})
    table = pd.concat([once] * 4, ignore_index=True)
    fit = sm.Logit(table.y, sm.add_constant(table.x)).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": table.site}
    )
    found = path(table, "y", k=1, group="site", progress=False)
    assert found[1].inference.coefficients["x"].std_error == pytest.approx(fit.bse["x"], rel=0.02)
