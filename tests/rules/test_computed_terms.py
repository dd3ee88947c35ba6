"""Rules on columns that a formula computes other terms from."""

import numpy as np
import pytest
import statsmodels.api as sm

from exactlogit import RuleConflict, select

rng = np.random.default_rng(0)
AGE, DEBT = rng.uniform(1, 5, (2, 200))
SEX = rng.integers(0, 2, 200)
Y = rng.logistic(size=200) < (AGE - 2.5) ** 2 - 1 + 0.3 * DEBT
TABLE = {"Age": AGE, "debt": DEBT, "sex": SEX, "y": Y}


def aic(*columns):
    return sm.Logit(Y, sm.add_constant(np.column_stack(columns))).fit(disp=0).aic


@pytest.mark.parametrize("name", ["Age", "age"])
@pytest.mark.parametrize("right", [". + log(Age)", "debt + I(debt / Age) + poly(Age, 2) + Age:sex"])
def test_excluding_a_column_excludes_what_is_computed_from_it(right, name):
    result = select(TABLE, formula=f"y ~ {right}", k=3, exclude=name)
    assert "debt" in result.selected
    assert set(result.selected) <= {"debt", "sex"}


def test_excluding_a_term_spares_its_column():
    result = select(TABLE, formula="y ~ Age + exp(Age)", k=1, exclude="exp(Age)")
    assert result.selected == ["Age"]


def test_an_excluded_column_cannot_be_forced_in_through_a_term():
    with pytest.raises(RuleConflict, match="'Age' is excluded"):
        select(TABLE, formula="y ~ . + log(Age)", exclude="Age", include="log(Age)")


@pytest.mark.parametrize(
    ("right", "include", "columns"),
    [
        ("Age + poly(Age, 2)", (), [AGE, AGE**2]),
        ("Age + poly(Age, 2)", "Age", [AGE, AGE**2]),
        ("poly(Age, 2) + Age", ["Age", "poly(Age, 2)"], [AGE, AGE**2]),
        ("Age * sex + poly(Age, 2)", "Age:sex", [AGE, AGE**2, SEX, AGE * SEX]),
        ("poly(Age, 2) + poly(Age, 3)", ["poly(Age, 2)", "poly(Age, 3)"], [AGE, AGE**2, AGE**3]),
    ],
)
def test_a_power_is_charged_once(right, include, columns):
    result = select(TABLE, formula=f"y ~ {right}", criterion="aic", include=include)
    assert len(result.coef) == len(columns)
    assert result.objective == pytest.approx(aic(*columns))


def test_a_polynomial_is_one_variable_and_never_enters_beside_its_column():
    result = select(TABLE, formula="y ~ . + poly(Age, 2)", k=4)
    assert result.selected == ["debt", "sex", "poly(Age, 2)"]
