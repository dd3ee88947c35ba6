"""Splines, indicators of gaps, sampling weights, a known event rate, and far-off values."""

import sqlite3

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from exactlogit import BestSubsetLogit, BestSubsetLogitCV, InputError, load_model, select, stability
from exactlogit.data.held_out import held_out
from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare

QUIET = {"threads": 1, "progress": False}


def prepared(frame, **options):
    return prepare(frame, "y", DataOptions(**options))


def logit_fit(y, x, weights=None, **more):
    family = sm.families.Binomial()
    return sm.GLM(np.asarray(y, float), sm.add_constant(x), family, var_weights=weights).fit(**more)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    age, pay, noise = random.uniform(20, 80, 600), random.gamma(4, 5, 600), random.normal(size=600)
    frame = pd.DataFrame({"age": age, "pay": pay, "noise": noise})
    frame["home"] = random.choice(["own", "rent"], 600)
    frame["y"] = random.random(600) < expit(((age - 50) / 15) ** 2 - pay / 15)
    return frame


@pytest.fixture(scope="module")
def gappy(table):
    lost = np.random.default_rng(1).random((2, 600)) < np.where(table.y, 0.35, 0.05)
    return table.assign(pay=table.pay.mask(lost[0]), home=table.home.mask(lost[1]))


@pytest.mark.parametrize(
    "shares", [(0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), (0.05, 0.275, 0.5, 0.725, 0.95)]
)
def test_a_spline_is_patsys_natural_spline_on_harrells_knots(table, shares):
    name = f"spline(age, {len(shares) - 1})"
    result = select(table, formula=f"y ~ {name} + noise", k=1, **QUIET)
    low, *inner, high = np.quantile(table.age, shares, method="averaged_inverted_cdf").tolist()
    basis = patsy.dmatrix(
        f"cr(age, knots={inner}, lower_bound={low}, upper_bound={high}) - 1", table
    )
    expected = sm.Logit(table.y, np.asarray(basis)).fit(disp=0)
    assert result.selected == [name]
    assert len(result.coef) == len(shares) - 1
    assert_allclose(result.predict_proba(table), expected.predict(), atol=1e-6)
    assert any(f"knots at {low:g}, " in note for note in result.notes)


def test_knots_count_weights_as_rows_and_ignore_filled_values(gappy):
    counts = np.random.default_rng(2).integers(0, 4, len(gappy))
    options = {"formula": "y ~ spline(pay, df=3)", "missing": "impute"}
    weighted = prepared(gappy, weights=counts, **options)
    repeated = prepared(gappy.loc[gappy.index.repeat(counts)].dropna(subset="pay"), **options)
    assert weighted.encoder.recipes == repeated.encoder.recipes
    assert weighted.encoder.recipes != prepared(gappy, **options).encoder.recipes


@pytest.mark.parametrize(
    ("values", "width"), [([0] * 40 + [*range(9)], 4), ([1, 2, 3], 2), ([0, 1], 1)]
)
def test_ties_leave_a_spline_no_dependent_columns(values, width):
    x = np.tile(values, 4)
    data = prepared({"x": x, "y": np.arange(len(x)) % 2}, formula="y ~ spline(x, 4)")
    assert data.x.shape[1] == width == np.linalg.matrix_rank(data.x - data.x.mean(axis=0))


@pytest.mark.parametrize("term", ["spline(age)", "spline(age, 1)", "spline(age, 2.5)"])
def test_a_spline_needs_its_degrees_of_freedom(table, term):
    with pytest.raises(InputError, match="df from 2 to 10"):
        prepared(table, formula=f"y ~ {term}")


@pytest.mark.parametrize("rule", [{}, {"include": "age"}])
def test_an_effect_is_the_change_in_log_odds_and_stays_linear_far_out(table, rule):
    result = select(table, formula="y ~ . + spline(age, 3)", **rule, **QUIET)
    assert not any("Duplicate" in note for note in result.notes)
    model = result.model
    effect = model.effect("age", [25, 50, 75])
    rows = table.iloc[[0] * 3].assign(age=[25, 50, 75])
    assert len(effect.columns) == 3
    assert_allclose(np.diff(effect.log_odds), np.diff(model.log_odds(rows)))
    far = model.effect("age", [90, 91, 1e9])
    assert_allclose(*np.diff(far.log_odds) / np.diff(far.values))
    assert_allclose(model.effect("age").values[[0, -1]], [20, 80], atol=0.2)
    with pytest.raises(InputError, match="numeric column 'home'"):
        model.effect("home")


def test_a_gap_is_a_level_or_an_indicator_that_enters_with_its_column(gappy):
    result = select(gappy, "y", k=2, missing="indicator", **QUIET)
    by_hand = [gappy.pay.fillna(gappy.pay.median()), gappy.pay.isna()]
    by_hand += [gappy.home == "rent", gappy.home.isna()]
    assert result.selected == ["pay", "home"]
    assert list(result.coef) == ["pay", "pay[missing]", "home[rent]", "home[(missing)]"]
    expected = logit_fit(gappy.y, np.array(by_hand, float).T).params
    assert_allclose([result.intercept, *result.coef.values()], expected, atol=1e-5)


def test_rules_on_a_column_keep_their_meaning_beside_its_indicator(gappy):
    options = {"missing": "indicator", "k": 3, **QUIET}
    assert select(gappy, "y", sign={"pay": "-"}, **options).coef["pay[missing]"] > 1
    named = select(gappy, "y", sign={"pay[missing]": "-"}, include="pay", **options)
    assert named.coef["pay[missing]"] == 0
    twins = gappy.assign(twin=gappy.pay.fillna(gappy.pay.median()) + gappy.y)
    chosen = select(
        twins, "y", max_correlation=0.8, include="pay", min_size=4, **options | {"k": 4}
    )
    assert "twin" not in chosen.selected


@pytest.mark.filterwarnings("ignore::exactlogit.ScoringWarning")
def test_splines_indicators_and_the_event_rate_reach_the_file_and_the_query(gappy, tmp_path):
    formula = "y ~ spline(age, 4) + spline(pay, 2) + home + I(pay / age):home"
    options = {"missing": "indicator", "min_size": 4, "event_rate": 0.1}
    result = select(gappy, formula=formula, **options, **QUIET)
    result.save(tmp_path / "model.json")
    model, rows = load_model(tmp_path / "model.json"), gappy.assign(age=gappy.age.shift() * 1.3)
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("data", database)
        scored = pd.read_sql(model.to_sql(), database).probability
    database.close()
    assert_array_equal(model.predict_proba(rows), result.predict_proba(rows))
    assert_allclose(scored, result.predict_proba(rows), atol=1e-10)


def test_sampling_weights_give_the_weighted_fit_whatever_their_scale(table):
    weights = np.where(table.y, 1.0, 8.0)
    small, large = (
        select(table.assign(w=weights * scale), "y", sampling_weights="w", k=2, **QUIET)
        for scale in (1e-6, 1e6)
    )
    data = small.problem.dataset
    x = data.x[:, small.flags]
    assert_allclose(
        [small.intercept, *small.coef.values()], logit_fit(table.y, x, weights).params, 1e-4
    )
    assert large.objective == pytest.approx(small.objective)
    assert data.observations == pytest.approx(600)
    assert "w" not in data.names
    estimator = BestSubsetLogit(2, sampling_weights=weights, **QUIET)
    estimator.fit(table.drop(columns="y"), table.y)
    assert estimator.result_.objective == pytest.approx(small.objective)
    assert_array_equal(prepared(table, sampling_weights=np.full(600, 7)).weights, 1)


def test_sampling_weights_and_frequencies_multiply(table):
    frame = table.assign(w=1 + table.pay, n=np.arange(600) % 3)
    counted = prepared(frame, weights="n", sampling_weights="w")
    repeated = prepared(frame.loc[frame.index.repeat(frame.n)], sampling_weights="w")
    assert_allclose(np.repeat(counted.sampling, frame.n[frame.n > 0]), repeated.weights)
    others = held_out(counted, frame[:30], None, DataOptions(sampling_weights="w"))
    assert_allclose(others.weights, frame.w[:30] / frame.w[:30].mean())


@pytest.mark.parametrize("by_outcome", [True, False])
def test_noise_gains_as_much_likelihood_with_sampling_weights_as_without(by_outcome):
    random = np.random.default_rng(3)
    x, y = random.normal(size=(1000, 150)), random.random(1000) < 0.4
    weights = np.where(y, 1.0, 10.0) if by_outcome else random.gamma(1, size=1000)
    scaled = prepare(x, y, DataOptions(sampling_weights=weights)).weights
    null = logit_fit(y, np.ones(1000), scaled).deviance
    gains = [null - logit_fit(y, column, scaled).deviance for column in x.T]
    assert np.mean(gains) == pytest.approx(1, abs=0.25)  # the mean of chi-square on 1 df


def test_a_known_event_rate_moves_only_the_intercept(table):
    plain, corrected = (select(table, "y", event_rate=rate, **QUIET) for rate in (None, 0.02))
    assert corrected.intercept == pytest.approx(
        plain.intercept + logit(0.02) - logit(table.y.mean())
    )
    assert corrected.coef == pytest.approx(plain.coef)
    assert corrected.objective == pytest.approx(plain.objective)
    assert corrected.inference.metrics.brier == pytest.approx(plain.inference.metrics.brier)
    assert corrected.predict_proba(table).mean() < 0.03


@pytest.mark.parametrize(
    ("usual", "far"),
    [
        (np.arange(18, 90), [99999999]),
        (np.arange(18, 90), [-999] * 30),
        (np.arange(18, 90), [-9999, 9998, 9999]),
        (np.arange(3000) % 2, [99]),
        (np.linspace(0, 1, 5000), [1e6]),
    ],
)
def test_a_value_far_outside_its_column_is_pointed_out(usual, far):
    def notes(x, **options):
        found = prepared({"x": x, "y": np.arange(len(x)) % 2}, **options).notes
        return [note for note in found if "far outside" in note]

    x = np.insert(usual, 1, far)
    [note] = notes(x)
    assert f"{far[-1]:.0f} in {len(far)} row" in note
    assert f"to {usual.max():g}" in note
    assert not notes(usual)
    assert not notes(x, missing="impute", missing_marks={"x": [int(value) for value in far]})


def test_long_tails_and_sparse_columns_are_not_pointed_out():
    random = np.random.default_rng(4)
    x = np.column_stack([random.lognormal(size=(500, 20)), np.pad([0.01, 0.7], (0, 498))])
    assert not prepare(x, np.arange(500) % 2).notes


def test_resamples_and_folds_take_every_option(gappy):
    frame = gappy.assign(w=np.where(gappy.y, 1.0, 3.0))
    options = {"missing": "indicator", "sampling_weights": "w", "event_rate": 0.1, "max_p": 0.01}
    options |= {"formula": "~ . + spline(age, 2)", "max_vif": 5, **QUIET}
    signal = {"spline(age, 2)", "pay", "home"}
    votes = stability(frame, "y", criterion="ebic", resamples=3, **options)
    assert [set(choice.selected) for choice in votes.choices] == [signal] * 3
    chosen = BestSubsetLogitCV(4, cv=3, **options).fit(frame.drop(columns="y"), frame.y)
    assert set(chosen.selected_) == signal


def test_the_largest_numbers_get_their_notes_too():
    x = np.random.default_rng(5).normal(size=(22, 3))
    x[:2, 1] = 1e308, 1e308
    x[:, 2] = 2 * x[:, 0]
    far, dependent = prepare(x, np.arange(22) % 2).notes
    assert "1e+308 in 2 rows of 'x1'" in far
    assert dependent.endswith("'x2'.")
