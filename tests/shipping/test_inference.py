import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2
from sklearn.metrics import roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

from exactlogit import select
from exactlogit.analysis.inference import ChiSquare

FEATURES = ["age", "income", "region"]


def fit_all(frame, columns=FEATURES, **options):
    return select(frame, "y", columns=columns, include=columns, k=len(columns), **options)


def matrix(frame, columns=FEATURES):
    return sm.add_constant(pd.get_dummies(frame[columns], drop_first=True).to_numpy(float))


def glm(y, x, **roles):
    return sm.GLM(np.asarray(y), x, sm.families.Binomial(), **roles).fit(tol=1e-13)


def column(fit, name):
    return [getattr(entry, name) for entry in fit.coefficients.values()]


def close(expected):
    return pytest.approx(np.asarray(expected).tolist(), rel=1e-6, abs=0)


@pytest.mark.parametrize("weights", [None, "count"])
@pytest.mark.parametrize("offset", [None, "shift"])
def test_everything_matches_statsmodels(loans, weights, offset):
    result = fit_all(loans, weights=weights, offset=offset)
    rows = loans.loc[loans.index.repeat(loans[weights])] if weights else loans
    x, shift = matrix(rows), rows[offset].to_numpy() if offset else None
    expected, null = glm(rows.y, x, offset=shift), glm(rows.y, x[:, :1], offset=shift)
    found = result.inference
    assert column(found, "estimate") == close(expected.params)
    assert column(found, "std_error") == close(expected.bse)
    assert column(found, "p_value") == pytest.approx(expected.pvalues, rel=1e-5)
    assert np.ravel(column(found, "odds_ratio_interval")) == close(np.exp(expected.conf_int().flat))
    assert column(found, "vif")[1:3] == close([variance_inflation_factor(x, j) for j in (1, 2)])
    assert [found.aic, found.bic] == pytest.approx([expected.aic, expected.bic_llf], abs=1e-6)
    assert found.likelihood_ratio == close([2 * (expected.llf - null.llf), 4])
    joint = expected.wald_test(np.eye(5)[3:], scalar=True)
    assert found.wald_tests["region"] == close([joint.statistic, 2])
    assert found.metrics.auc == pytest.approx(roc_auc_score(rows.y, expected.fittedvalues))


@pytest.mark.parametrize("df", [1, 2, 3, 8, 51, 2000])
def test_chi_square_tails_match_scipy(df):
    points = df * np.array([0, 0.01, 0.9, 1.1, 1.5])
    assert [ChiSquare(x, df).p_value for x in points] == close(chi2.sf(points, df))


def test_heart_gives_the_variables_of_the_thesis(tables):
    heart = pd.read_csv(tables / "heart.csv")
    result = select(heart, "y", k=5)
    assert result.status == "optimal"
    assert result.selected == ["AgeAtStart", "Systolic", "Smoking", "CHD_ind", "Sex_bin"]
    expected = glm(heart.y, matrix(heart, result.selected))
    assert column(result.inference, "estimate") == close(expected.params)
    assert column(result.inference, "std_error") == close(expected.bse)


def test_dependent_columns_are_withheld_and_the_others_are_right(loans):
    loans = loans.assign(months=12 * loans.age, flat=0.0)
    found = fit_all(loans, ["age", "income", "months", "flat"]).inference
    expected = glm(loans.y, matrix(loans, ["age", "income"]))
    assert column(found, "withheld") == [None, "dependent", None, "dependent", "dependent"]
    assert column(found, "std_error")[:3:2] == close(expected.bse[::2])
    assert found.coefficients["age"].vif == np.inf
    assert found.likelihood_ratio.df == 2


def test_a_coefficient_on_a_bound_is_held_fixed(loans):
    result = fit_all(loans, ["age", "income"], bounds={"age": (0, 0.01)})
    expected = glm(loans.y, matrix(loans, ["income"]), offset=0.01 * loans.age.to_numpy())
    assert column(result.inference, "withheld") == [None, "at bound", None]
    assert column(result.inference, "std_error")[::2] == close(expected.bse)
    assert result.inference.likelihood_ratio is None


def test_a_ridge_withholds_every_standard_error(loans):
    result = fit_all(loans, ridge=2)
    assert column(result.inference, "std_error") == [None] * 5
    assert "the ridge biases" in result.summary()


@pytest.fixture
def separated(loans):
    return loans.assign(flag=(loans.y == 1) & (loans.index < 30))


@pytest.mark.parametrize("bounds", [{}, {"flag": (-1000, 1000)}])
def test_partial_separation_leaves_what_the_other_rows_determine(separated, bounds):
    result = fit_all(separated, ["age", "flag"], bounds=bounds, firth=False)
    rest = separated[~separated.flag]
    flag = result.inference.coefficients["flag"]
    assert (flag.std_error, flag.p_value, flag.odds_ratio) == (None, None, None)
    expected = glm(rest.y, matrix(rest, ["age"]))
    assert column(result.inference, "std_error")[:2] == close(expected.bse)
    assert "--firth" in result.summary()


def test_a_reference_level_with_one_outcome_is_pointed_out(loans):
    loans.loc[loans.index[loans.y == 0][:3], "region"] = "Alps"
    assert "If region[Alps] is a rare level" in fit_all(loans).summary()
    found = fit_all(loans, reference={"region": "East"}, firth=False).inference
    assert column(found, "withheld") == [None, None, None, "separated", None, None]


@pytest.mark.parametrize("closeness", [1e-3, 1e-6])
def test_standard_errors_keep_their_digits_on_near_twins(loans, closeness):
    twins = loans.assign(twin=loans.age + 20 * closeness * loans.noise)
    expected = glm(loans.y, matrix(loans, ["age", "noise"])).bse[2] / (20 * closeness)
    assert fit_all(twins, ["age", "twin"]).inference.coefficients["twin"].std_error == close(
        expected
    )


def test_complete_separation_has_no_standard_errors():
    result = select(np.arange(10.0)[:, None], np.arange(10) > 4, k=1, firth=False)
    assert column(result.inference, "withheld") == ["separated"] * 2


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    frame = pd.DataFrame({"x": [0, 0, 1], "y": [0, 1, 1], "n": [7, 3, 5]})
    refit = fit_all(frame, ["x"], weights="n").firth
    assert refit.intercept == close(np.log(3.5 / 7.5))
    assert refit.coef["x"] == close(np.log(5.5 / 0.5 / (3.5 / 7.5)))


@pytest.mark.parametrize("highest", [None, 2.0])
def test_firth_maximises_the_penalised_likelihood(separated, highest):
    names = ["noise", "flag"]
    bounds = {"flag": (None, highest)} if highest else {}
    refit = fit_all(separated, names, weights="count", offset="shift", bounds=bounds).firth
    rows = separated.loc[separated.index.repeat(separated["count"])]
    x, y, shift = matrix(rows, names), rows.y.to_numpy(), rows["shift"].to_numpy()

    def information(beta):
        p = expit(x @ beta + shift)
        return x.T * (p * (1 - p)) @ x

    def loss(beta):
        margins = (2 * y - 1) * (x @ beta + shift)
        return np.logaddexp(0, -margins).sum() - np.linalg.slogdet(information(beta))[1] / 2

    box = [(None, None), (None, None), (None, highest)]
    best = minimize(loss, np.zeros(3), bounds=box, jac="3-point", tol=1e-14).x
    assert column(refit, "estimate") == pytest.approx(best, abs=1e-4)
    free = 2 if highest else 3
    errors = np.sqrt(np.linalg.inv(information(best)[:free, :free]).diagonal())
    assert column(refit, "std_error")[:free] == pytest.approx(errors, rel=1e-4)
    assert refit.model.predict_proba(rows) == pytest.approx(expit(x @ best + shift), abs=1e-5)


def test_firth_copes_with_columns_that_are_dependent_up_to_rounding(tables):
    table = pd.read_csv(tables / "segmentation.csv")
    refit = select(table, "y", k=19, min_size=19).firth
    margins = (2 * table.y - 1) * (
        refit.intercept + table[list(refit.coef)] @ pd.Series(refit.coef)
    )
    assert refit.loglik == pytest.approx(-np.logaddexp(0, -margins).sum(), abs=1e-3)
    assert refit.loglik < -1  # the classes are completely separated, so the plain fit reaches 0


def test_the_summary_names_the_event_and_lists_the_runners_up(loans):
    result = select(loans.assign(y=loans.y.map({0: "good", 1: "bad"})), "y", event="bad", top=3)
    text = result.summary()
    assert f"The event is y = 'bad' ({loans.y.mean():.1%} of the rows)" in text.splitlines()[1]
    assert "optimistic" in text
    assert all(f"{model.objective:.4f}" in text for model in result.top)
