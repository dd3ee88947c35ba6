"""Profile intervals, robust standard errors, the generalised VIF and the test of a spline."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

from exactlogit import select

pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ModelWarning")


def fit_all(frame, size, **options):
    result = select(frame, "default", k=size, min_size=size, threads=1, **options)
    return result, sm.add_constant(result.model.encoder.transform(frame))


def test_firths_profile_intervals_are_where_the_penalised_likelihood_has_fallen():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": rng.normal(3, 2, 40), "flag": np.arange(40) < 6})
    frame["default"] = frame.flag | (rng.random(40) < expit(frame.a - 3))
    result, x = fit_all(frame, 2)

    def penalised(beta):
        risk = expit(x @ beta)
        information = x.T * (risk * (1 - risk)) @ x
        return (
            stats.bernoulli.logpmf(frame.default, risk).sum()
            + np.linalg.slogdet(information)[1] / 2
        )

    peak = np.array([result.firth.intercept, *result.firth.coef.values()])

    def statistic(j, value):
        lowest = minimize(lambda rest: -penalised(np.insert(rest, j, value)), np.delete(peak, j))
        return 2 * (penalised(peak) + lowest.fun)

    for j, entry in enumerate(list(result.firth.coefficients.values())[1:], 1):
        assert [statistic(j, end) for end in entry.interval] == pytest.approx(
            [3.8415] * 2, abs=1e-3
        )
        assert entry.p_value == pytest.approx(stats.chi2.sf(statistic(j, 0), 1), rel=1e-3)
    assert entry.interval[1] - entry.estimate > 1.5 * (entry.estimate - entry.interval[0])
    bounded, _ = fit_all(frame, 2, bounds={"flag": (-1, entry.estimate + 1)})
    assert bounded.firth.coefficients["flag"].interval[1] == pytest.approx(entry.estimate + 1)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_standard_errors_allow_for_sampling_weights_and_for_groups(credit):
    frame, family = credit.drop(columns="income"), sm.families.Binomial()
    weights, groups = np.where(frame.default, 1.0, 5.0), np.arange(900) // 10
    sampled, x = fit_all(frame, 4, sampling_weights=weights)
    expected = sm.GLM(frame.default, x, family, var_weights=weights).fit(cov_type="HC0").bse
    errors = [entry.std_error for entry in sampled.inference.coefficients.values()]
    assert errors == pytest.approx(expected.tolist(), rel=1e-4)
    assert sampled.inference.bic - sampled.inference.aic == pytest.approx(6 * (np.log(900) - 2))
    assert sampled.inference.likelihood_ratio is None
    grouped, _ = fit_all(frame, 4, group=groups)
    expected = sm.GLM(frame.default, x, family).fit(cov_type="cluster", cov_kwds={"groups": groups})
    errors = [entry.std_error for entry in grouped.inference.coefficients.values()]
    assert errors == pytest.approx(expected.bse.to_numpy() * (894 / 899) ** 0.5, rel=1e-4)
    assert "they allow for the groups" in grouped.summary()


def test_a_categorys_vif_is_the_generalised_one_whatever_its_reference(credit):
    frame = credit.drop(columns="income").assign(age=credit.age + 15 * (credit.housing == "own"))
    frame.loc[:7, "housing"] = "boat"
    for reference in ("boat", "own"):
        result, x = fit_all(frame, 4, reference={"housing": reference})
        correlation, det = np.corrcoef(x[:, 1:].T), np.linalg.det
        gvif = det(correlation[:3, :3]) * det(correlation[3:, 3:]) / det(correlation)
        assert result.inference.coefficients["housing[rent]"].vif == pytest.approx(gvif ** (1 / 3))
        assert 1.05 < gvif < 2


def test_a_spline_has_one_joint_test(credit):
    result, x = fit_all(credit, 2, formula="default ~ spline(age, 3) + term")
    expected = sm.Logit(credit.default, x).fit(disp=0).wald_test(np.eye(5)[1:4], scalar=True)
    [test] = result.inference.wald_tests.values()
    assert (*test, test.p_value) == pytest.approx(
        (expected.statistic, 3, expected.pvalue), rel=1e-4
    )
