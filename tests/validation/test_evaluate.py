"""The measures on new rows, against scikit-learn, statsmodels, SciPy and their definitions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from exactlogit import InputError, ModelWarning, evaluate, load_model, select

pytestmark = pytest.mark.filterwarnings("ignore::exactlogit.ScoringWarning")
FIT = {"k": 4, "missing": "impute", "threads": 1}


@pytest.fixture
def fitted(credit):
    return select(credit[:500], "default", **FIT), credit[500:]


def glm(y, x, offset=None, weights=None, **fit):
    family = sm.families.Binomial()
    return sm.GLM(y, x, family, offset=offset, var_weights=weights).fit(tol=1e-12, **fit)


def delong(y, risk):
    wins = (np.sign(risk[y == 1, None] - risk[y == 0]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    auc = wins.mean()
    return expit(logit(auc) + stats.norm.interval(0.95, 0, variance**0.5 / (auc * (1 - auc))))


def test_each_measure_agrees_with_another_library(fitted):
    result, test = fitted
    found, y, risk = evaluate(result, test), test.default.to_numpy(), result.predict_proba(test)
    assert (found.rows, found.events) == (400, y.sum())
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, risk))
    assert found.auc_interval == pytest.approx(delong(y, risk))
    assert found.gini_interval == pytest.approx(2 * delong(y, risk) - 1)
    assert found.ks == pytest.approx(stats.ks_2samp(risk[y == 1], risk[y == 0]).statistic)
    assert found.log_loss == pytest.approx(metrics.log_loss(y, risk))
    assert found.brier == pytest.approx(metrics.brier_score_loss(y, risk))
    line, level = glm(y, sm.add_constant(logit(risk))), glm(y, np.ones(400), logit(risk))
    assert found.calibration_slope == pytest.approx(line.params[1])
    assert found.calibration_slope_interval == pytest.approx(line.conf_int()[1])
    assert found.calibration_intercept == pytest.approx(level.params[0])
    assert found.calibration_intercept_interval == pytest.approx(level.conf_int()[0])
    for decile, rows in zip(found.deciles, np.split(np.argsort(risk), 10), strict=True):
        assert (decile.rows, decile.events) == (40, y[rows].sum())
        assert decile.predicted == pytest.approx(risk[rows].mean())
        wilson = proportion_confint(y[rows].sum(), 40, method="wilson")
        assert decile.interval == pytest.approx(wilson, abs=1e-12)
    for threshold, by_model, on_everyone in found.decision_curve:
        gain = np.where(y, 1, -threshold / (1 - threshold))
        expected = (gain * (risk >= threshold)).mean(), gain.mean()
        assert (by_model, on_everyone) == pytest.approx(expected)


def test_the_psi_is_that_of_the_training_deciles_with_a_bin_for_gaps_and_new_levels():
    rng = np.random.default_rng(0)
    train, test = (
        pd.DataFrame({"x": rng.normal(mean, 1, 1000), "c": rng.choice(list(levels), 1000)})
        for mean, levels in ((0, "pq"), (0.8, "pqq"))
    )
    train["y"], test["y"] = (train.x + rng.logistic(size=1000) > 0), np.arange(1000) % 2 == 0
    result = select(train, "y", k=2, missing="impute", threads=1)

    def psi(before, now):
        return (now - before) @ np.log(now / before)

    def by_decile(before, now):
        cuts = np.quantile(before, np.arange(1, 10) / 10, method="averaged_inverted_cdf")
        return psi(np.full(10, 0.1), np.bincount(np.searchsorted(cuts, now)) / 1000)

    with pytest.warns(ModelWarning, match="PSI is above 0.25 for the score and for 'x'"):
        found = evaluate(result, test).psi
    assert found.score == pytest.approx(by_decile(*map(result.model.log_odds, (train, test))))
    assert found.variables["x"] == pytest.approx(by_decile(train.x, test.x))
    levels = (each.c.value_counts(normalize=True).sort_index() for each in (train, test))
    assert found.variables["c"] == pytest.approx(psi(*levels))
    hidden = train.assign(x=train.x.mask(train.x.abs() < 0.2), c=train.c.replace("p", "new"))
    with pytest.warns(ModelWarning, match="for 'x', 'c'|for 'x' and 'c'"):
        evaluate(result, hidden)
    with pytest.warns(ModelWarning, match="trained on"):
        assert evaluate(result, train).psi.score == 0


def test_a_weight_is_a_repeated_row(fitted):
    result, test = fitted
    counts = np.random.default_rng(1).integers(0, 4, 400)
    weighted = evaluate(result, test, weights=counts).to_dict()
    repeated = evaluate(result, test.loc[test.index.repeat(counts)]).to_dict()
    for name in ("auc_interval", "calibration_slope_interval", "log_loss", "ks"):
        assert weighted[name] == pytest.approx(repeated[name])
    assert weighted["psi"]["variables"] == pytest.approx(repeated["psi"]["variables"])


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_groups_and_sampling_weights_get_robust_intervals(fitted):
    result, test = fitted
    y, x = test.default.to_numpy(), sm.add_constant(result.model.log_odds(test))
    groups, weights = np.arange(400) % 25, np.where(y, 1.0, 4.0)
    error = glm(y, x, cov_type="cluster", cov_kwds={"groups": groups}).bse[1] * (398 / 399) ** 0.5
    low, high = evaluate(result, test, group=groups).calibration_slope_interval
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 24) * error)
    sampled = evaluate(result, test, sampling_weights=weights)
    expected = glm(y, x, weights=weights, cov_type="HC0").conf_int()[1]
    assert sampled.calibration_slope_interval == pytest.approx(expected)
    by_rate = evaluate(result, test, event_rate=np.average(y, weights=weights))
    assert (by_rate.brier, *by_rate.auc_interval) == pytest.approx(
        (sampled.brier, *sampled.auc_interval)
    )


def test_what_the_rows_do_not_determine_is_none(credit):
    empty = evaluate(select(credit[:500], "default", k=0, missing="impute"), credit[500:])
    assert (empty.auc, empty.calibration_slope, len(empty.deciles)) == (0.5, None, 1)
    result = select(credit[["age", "default"]], "default", k=1)
    parted = evaluate(result, {"age": [20, 30, 60, 70], "default": [1, 1, 0, 0]})
    assert (parted.auc, parted.auc_interval, parted.calibration_slope) == (1, None, None)
    for found in (empty, parted):
        assert "no calibration slope" in str(found)
        json.dumps(found.to_dict(), allow_nan=False)
    with pytest.raises(InputError, match="one class"):
        evaluate(result, credit[credit.default == 1])
    with pytest.raises(InputError, match="default"):
        evaluate(result, credit[["age"]])


def test_the_command_takes_any_saved_model(fitted, command):
    result, test = fitted
    test.assign(default=test.default.mask(test.index < 510)).to_csv("test.csv", index=False)
    result.save("model.json")
    printed = json.loads(command("evaluate model.json test.csv --json"))
    expected = evaluate(result, test[10:])
    assert printed["rows"] == 390
    assert "Dropped 10 of 400 rows" in printed["notes"][0]
    for name in ("auc", "brier", "calibration_slope"):
        assert printed[name] == pytest.approx(getattr(expected, name))
    assert printed["psi"]["variables"] == pytest.approx(expected.psi.variables)
    replace(load_model("model.json"), origin={}).save("old.json")
    text = command("evaluate old.json test.csv")
    assert f"{expected.auc:.4f}" in text
    assert "There is no PSI" in text
    replace(result.model, origin={"baseline": {"rows": 1}}).save("bad.json")
    with pytest.raises(InputError, match="damaged"):
        command("evaluate bad.json test.csv")
    with pytest.raises(InputError, match="uses that file"):
        command("evaluate model.json test.csv --report model.json")


def test_a_baseline_table_stands_in_for_the_training_rows(fitted, credit):
    result, test = fitted
    found = evaluate(replace(result.model, origin={}), test, baseline=credit[:500])
    assert found.psi == evaluate(result, test).psi
    with pytest.raises(InputError, match="different indexes"):
        evaluate(result, test, test.default.reset_index(drop=True))
