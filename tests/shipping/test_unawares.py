"""Models that must not ship unawares: separated ones, leaking ones, and those on few events."""

import json
import signal

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, minimize
from scipy.special import expit

from exactlogit import BestSubsetLogit, ModelWarning, load_model, path, select
from exactlogit.analysis import firth, fitted

QUIET = {"threads": 1, "progress": False}


@pytest.fixture
def separated(loans):
    return loans[["age", "noise", "y"]].assign(flag=1.0 * (loans.y == 1) * (loans.index < 30))


def corrected_firth(x, y, weights, offset, box):
    """Firth's slopes by a general optimiser, and the intercept that gives the observed risk."""
    x = np.column_stack([np.ones(len(y)), x])

    def loss(beta):
        odds = x @ beta + offset
        information = x.T * (weights * expit(odds) * expit(-odds)) @ x
        return weights @ np.logaddexp(0, (1 - 2 * y) * odds) - np.linalg.slogdet(information)[1] / 2

    start, box = np.zeros(x.shape[1]), [(None, None), *box]
    slopes = minimize(loss, start, bounds=box, jac="3-point", tol=1e-14).x[1:]
    odds = x[:, 1:] @ slopes + offset
    return [brentq(lambda a: weights @ (expit(a + odds) - y), -20, 20), *slopes]


@pytest.mark.parametrize("noise", [(None, None), (0.5, None), (None, -0.5)])
@pytest.mark.parametrize("flag", [(None, None), (-1000, 1000), (6, None)])
def test_a_separated_model_gets_firths_coefficients_within_its_bounds(
    loans, separated, noise, flag
):
    bounds = {name: ends for name, ends in [("noise", noise), ("flag", flag)] if any(ends)}
    rows = {"weights": loans["count"], "offset": loans["shift"]}
    options = {"k": 2, "include": "noise,flag", "bounds": bounds, **rows, **QUIET}
    result, plain = (
        select(separated, "y", **options),
        select(separated, "y", firth=False, **options),
    )
    arrays = [separated[["noise", "flag"]], separated.y, *rows.values()]
    expected = corrected_firth(*map(np.asarray, arrays), [noise, flag])
    assert [result.intercept, *result.coef.values()] == pytest.approx(expected, abs=1e-3)
    assert (result.estimated_by, plain.estimated_by) == ("firth", "likelihood")
    assert plain.coef["flag"] > 14
    for name in ("status", "objective", "bound", "loglik", "separating"):
        assert getattr(result, name) == getattr(plain, name)


def test_every_door_ships_the_same_finite_model(separated, command):
    X, y = separated.drop(columns="y"), separated.y
    result = select(X, y, k=2, **QUIET)
    risk = result.predict_proba(X)
    assert result.separating == ["flag"]
    assert risk.mean() == pytest.approx(y.mean(), abs=1e-10)
    assert risk.max() < 0.999
    assert result.inference.coefficients["flag"].estimate == result.coef["flag"]
    assert f"{result.coef['flag']:.6g}" in result.summary()
    assert path(X, y, k=3, **QUIET)[2].coef == pytest.approx(result.coef)
    assert BestSubsetLogit(2, **QUIET).fit(X, y).predict_proba(X)[:, 1] == pytest.approx(risk)
    assert BestSubsetLogit(2, firth=False, **QUIET).fit(X, y).coef_.max() > 14
    separated.to_csv("t.csv", index=False)
    fit = ("fit", "t.csv", "--target", "y", "-k", 2, "--json", "--save", "m.json")
    assert json.loads(command(*fit).stdout)["coef"] == pytest.approx(result.coef)
    assert load_model("m.json").predict_proba(X) == pytest.approx(risk)
    assert load_model("m.json").origin["coefficients"] == "firth"
    assert json.loads(command(*fit, "--no-firth").stdout)["coef"]["flag"] > 14


def test_an_unseparated_model_keeps_the_likelihoods_coefficients(loans):
    assert select(loans, "y", k=3, **QUIET).coef == select(loans, "y", k=3, firth=False).coef


def test_ctrl_c_in_the_refit_keeps_the_model_and_says_so(separated, monkeypatch):
    step = firth._step
    monkeypatch.setattr(firth, "_step", lambda *a: signal.raise_signal(signal.SIGINT) or step(*a))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.warns(ModelWarning, match="stopped before it converged"):
            result = select(separated, "y", k=2, **QUIET)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (result.status, result.selected) == ("optimal", ["age", "flag"])


def test_statistics_that_would_overrun_the_time_limit_are_left_out(separated, monkeypatch):
    monkeypatch.setattr("exactlogit.analysis.deadline.FLOPS", 1.0)
    with pytest.warns(ModelWarning, match="practically 0 or 1"):
        result = select(separated, "y", k=2, time_limit=30, **QUIET)
    assert fitted.NOT_REFITTED in result.warnings
    assert "the run was stopped before them" in result.summary()
    assert result.inference.coefficients["age"].std_error > 0


def leaks(y):
    rng = np.random.default_rng(0)
    noise, almost = rng.normal(size=len(y)), y ^ (np.arange(len(y)) % 50 == 0)
    return {
        "threshold": 6 * y + noise,
        "almost": almost,
        "gaps": np.where(almost, noise, np.nan),
        "filled": np.where(y, noise, 0.0),
        "codes": rng.integers(0, 4, len(y)) * 2 + y,
        "levels": [f"stage {2 * rng.integers(8) + event}" for event in almost],
    }


@pytest.mark.parametrize("kind", leaks(np.arange(9) < 4))
def test_a_leak_is_named_unless_it_is_kept_out(loans, kind):
    table = loans.assign(later=leaks(loans.y.to_numpy() == 1)[kind])
    with pytest.warns(ModelWarning, match="Probable leak.*'later'"):
        result = select(table, "y", k=2, missing="impute", **QUIET)
    assert result.summary().startswith("Warning: Probable leak")
    assert not select(table, "y", k=2, missing="impute", exclude="later", **QUIET).warnings


def test_a_strong_predictor_and_a_fine_category_are_no_leaks(loans):
    rng = np.random.default_rng(1)
    table = loans.assign(score=2.5 * loans.y + loans.noise, shop=rng.integers(0, 350, 400))
    for weights in (None, 900 * loans["count"]):
        assert not select(table, "y", k=0, categorical="shop", weights=weights, **QUIET).warnings


def test_a_table_of_counts_can_leak():
    table = pd.DataFrame({"ward": list("aabbcc"), "y": [0, 1] * 3, "n": [500, 2, 3, 400, 90, 1]})
    assert "'ward'" in select(table, "y", weights="n", **QUIET).warnings[0]


@pytest.mark.parametrize(("events", "warned"), [(29, True), (30, False), (371, True)])
def test_few_events_are_counted_in_the_rarer_class(loans, events, warned):
    table = loans.assign(y=np.random.default_rng(0).permutation(400) < events)
    result = select(table, "y", k=3, include="age,income,noise", **QUIET)
    assert ["(29 for 3)" in text for text in result.warnings] == [True] * warned


def test_a_warning_reaches_every_door_and_the_banner(loans, command, tmp_path):
    table = loans.assign(later=loans.y + loans.noise / 10)
    with pytest.warns(ModelWarning, match="'later'"):
        BestSubsetLogit(1, **QUIET).fit(table.drop(columns="y"), table.y)
    with pytest.warns(ModelWarning, match="'later'"):
        assert str(path(table, "y", k=1, **QUIET)).startswith("Warning: Probable leak")
    table.to_csv("t.csv", index=False)
    run = command("fit", "t.csv", "--target", "y", "-k", 1, "--json", "--report", "r.html")
    assert "Probable leak" in json.loads(run.stdout)["warnings"][0]
    assert "Probable leak" in run.stderr
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '</h1>\n<p class="verdict"><strong>Warning:</strong> Probable leak' in page
    assert 'class="verdict proven"' not in page


def test_a_column_may_have_the_intercepts_name(loans):
    result = select(loans.rename(columns={"age": "(intercept)"}), "y", k=2, include="(intercept)")
    estimates = [entry.estimate for entry in result.inference.coefficients.values()]
    assert estimates == [result.intercept, *result.coef.values()]
