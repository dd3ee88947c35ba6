"""Rules that name a column which has been cut into yes/no variables."""

import numpy as np
import pandas as pd
import pytest

from exactlogit import InputError, riskscore, select

CUT = {"binning": "thresholds", "cuts": {"age": [40, 60], "dose": [0]}, "progress": False}
AGES = ["age >= 40", "age >= 60"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    age, dose = rng.integers(20, 80, 600), rng.normal(size=600)
    log_odds = 2 * (dose >= 0) + 1.0 * (age >= 40) - 1.2 * (age >= 60) - 1
    return pd.DataFrame({"age": age, "dose": dose, "y": rng.logistic(size=600) < log_odds})


@pytest.mark.parametrize("search", [select, riskscore])
def test_including_a_column_takes_the_best_of_its_thresholds(table, search):
    assert search(table, "y", k=1, **CUT).selected == ["dose >= 0"]
    best = min(search(table, "y", k=1, include=name, **CUT).objective for name in AGES)
    assert search(table, "y", k=1, include="Age", **CUT).objective == pytest.approx(best)


@pytest.mark.parametrize("sign", [{"age": "+"}, "age=+"])
def test_a_sign_holds_for_every_threshold(table, sign):
    assert select(table, "y", k=3, **CUT).coef["age >= 60"] < 0
    each = select(table, "y", k=3, sign=dict.fromkeys(AGES, "+"), **CUT)
    assert select(table, "y", k=3, sign=sign, **CUT).coef == pytest.approx(each.coef)


def test_another_rule_is_told_the_thresholds(table):
    with pytest.raises(InputError, match="name one of them: 'age >= 40', 'age >= 60'"):
        select(table, "y", together="age,dose >= 0", **CUT)
