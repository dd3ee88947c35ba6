"""A risk score as users meet it: the command, the card, the saved file and the query."""

import json
import os
import re
import signal
import sqlite3
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from typer.testing import CliRunner

from exactlogit import InputError, load_model, riskscore, validate
from exactlogit.cli import app
from exactlogit.data.loans import simulate_loans
from exactlogit.integer_scores import best


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    x = random.random((3000, 4)) < 0.4
    y = 0.7 * (x @ [3, -2, 1, 0]) - 1 + random.logistic(size=3000) > 0
    return pd.DataFrame(x * 1, columns=["fever", "<b>young", "cough", "tall"]).assign(y=y * 1)


@pytest.fixture(scope="module")
def many_levels():
    """Three variables with 45 columns, whose points take long to settle."""
    random = np.random.default_rng(1)
    codes = random.integers(0, 16, (1500, 3))
    y = random.normal(0, 0.7, (16, 3))[codes, range(3)].sum(axis=1) + random.logistic(size=1500)
    return pd.DataFrame(np.char.add("L", codes.astype(str)), columns=list("abc")).assign(y=y > 0)


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_it_finds_the_points_that_made_the_table(patients):
    result = riskscore(patients, "y", k=3, max_points=3)
    assert result.points == {"fever": 3, "<b>young": -2, "cough": 1}
    assert (result.intercept, result.scale) == pytest.approx((-1, 0.7), abs=0.15)
    totals = patients[list(result.points)] @ list(result.points.values())
    observed = patients.groupby(totals)["y"].agg(["size", "mean"])
    assert [line.total for line in result.risks] == list(range(-2, 5))
    assert_allclose([(line.rows, line.observed) for line in result.risks], observed)
    risks = expit(result.intercept + result.scale * observed.index)
    assert_allclose([line.risk for line in result.risks], risks)


def test_the_command_prints_saves_and_reports(patients, tmp_path):
    table, saved, page = (tmp_path / name for name in ("t.csv", "score.json", "score.html"))
    patients.to_csv(table, index=False)
    words = "riskscore", table, "--target", "y", "-k", 3, "--max-points", 3
    text = command(*words, "--report", page)
    assert re.search(r"fever +\+3 +if so", text)
    assert "Risk by total" in text
    assert "&lt;b&gt;young" in page.read_text("utf-8")
    assert "<b>young" not in page.read_text("utf-8")
    answer = json.loads(command(*words, "--scale", 1, "--json", "--save", saved))
    assert (answer["status"], answer["scale"], answer["intercept"] % 1) == ("optimal", 1, 0)
    assert {type(points) for points in answer["points"].values()} == {int}
    command("predict", saved, table, "--output", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    totals = patients[list(answer["points"])] @ list(answer["points"].values())
    assert_array_equal(scored["points"], totals)
    assert_allclose(scored["probability"], expit(answer["intercept"] + totals), rtol=1e-5)


def test_thresholds_are_saved_and_sql_gives_the_same_points(tmp_path):
    loans = simulate_loans(1500, 0)
    columns = ["age", "income"]
    result = riskscore(loans, "default", k=3, columns=columns, binning="thresholds", max_bins=4)
    assert any(">=" in name for name in result.points)
    result.save(tmp_path / "score.json")
    model, database = load_model(tmp_path / "score.json"), sqlite3.connect(":memory:")
    loans[columns].to_sql("data", database, index=False)
    queried, scores = pd.read_sql(model.to_sql(), database), result.score(loans)
    assert_array_equal(queried["points"], scores.points)
    assert_allclose(queried["probability"], expit(result.intercept + result.scale * scores.points))
    assert result.lists_every_total


def test_validation_repeats_the_choice_and_shrinks_only_the_scale(patients):
    found = validate(patients, "y", method="riskscore", k=3, max_points=3, resamples=3, threads=1)
    model = found.shrunk().model
    assert model.points.per_column == {"fever": 3, "<b>young": -2, "cough": 1}
    assert model.coef["fever"] == pytest.approx(3 * found.shrinkage * found.result.scale)


def test_totals_that_separate_the_classes_get_a_finite_scale():
    x = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], 10, axis=0)
    result = riskscore(x, x.sum(axis=1) == 2, k=2)
    assert (result.status, result.estimated_by) == ("optimal", "firth")
    assert result.objective < 1e-4
    assert 0.01 < 1 - result.predict_proba(x).max() < 0.2


def test_a_score_of_no_variables_is_the_event_rate(patients):
    result = riskscore(patients, "y", k=0)
    assert result.points == {}
    assert [line.risk for line in result.risks] == pytest.approx([patients["y"].mean()])
    assert "0 of 4" in str(result)


def test_limits_reach_into_one_subsets_points(many_levels, monkeypatch):
    assert riskscore(many_levels, "y", include="a,b,c", node_limit=50).status == "node_limit"
    monkeypatch.setattr(best, "MOST_FITS", 0)
    result = riskscore(many_levels, "y", include="a,b,c")
    assert (result.status, result.notes[-1]) == ("approximate", best.GAVE_UP)
    assert result.bound < result.objective - 0.01


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_within_one_subsets_points_keeps_the_best_score(many_levels, monkeypatch):
    search = best.Scorer._search

    def interrupted(self, columns, known, cutoff, halt):
        if halt is not None:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return search(self, columns, known, cutoff, halt)

    monkeypatch.setattr(best.Scorer, "_search", interrupted)
    result = riskscore(many_levels, "y", include="a,b,c", time_limit=60)
    assert (result.status, result.selected) == ("interrupted", ["a", "b", "c"])
    assert result.bound < result.objective - 0.01


@pytest.mark.parametrize(
    "option",
    [{"max_points": 0}, {"max_points": 2.5}, {"scale": 0}, {"criterion": "bic"}, {"top": 3}],
)
def test_an_option_that_cannot_apply_is_named(patients, option):
    with pytest.raises(InputError, match=next(iter(option))):
        riskscore(patients, "y", **option)
