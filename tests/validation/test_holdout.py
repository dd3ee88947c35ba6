"""Held-out rows: which they are, that nothing is learned from them, and what they tell."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from exactlogit import InputError, evaluate, select
from exactlogit.api.options import SelectOptions
from exactlogit.api.splits import split_table

FIT = {"k": 3, "missing": "impute", "threads": 1}


def held(frame, **given):
    options = SelectOptions.parse(given)
    return split_table(frame, "default", options, options).test.options.weights


@pytest.fixture
def dated(credit):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(900) * 7 % 300, "D")
    return credit.assign(day=days, client=np.arange(900) // 3)


def test_a_random_share_keeps_the_classes_in_proportion_and_the_groups_whole(dated):
    rows = held(dated, holdout=0.3)
    assert rows.sum() == 270
    assert abs(rows @ dated.default - 0.3 * dated.default.sum()) <= 1
    assert (rows == held(dated, holdout=0.3)).all()
    assert (rows != held(dated, holdout=0.3, seed=1)).any()
    by_client = held(dated, holdout=0.3, group="client").reshape(-1, 3)
    assert by_client.sum() == 270
    assert not np.ptp(by_client, axis=1).any()


def test_a_row_of_counts_is_divided():
    cells = pd.DataFrame({"x": [0, 0, 1, 1], "default": [0, 1, 0, 1], "n": [400, 100, 200, 300]})
    rows = held(cells, holdout=0.5, weights="n")
    assert rows.sum() == 500
    assert rows == pytest.approx(cells.n / 2, rel=0.3)


@pytest.mark.parametrize("kind", ["date", "text", "number"])
def test_a_split_by_time(dated, kind):
    late = dated.day >= "2023-08-29"
    form = {"date": dated.day, "text": dated.day.astype(str), "number": dated.day.dt.day_of_year}
    frame, start = dated.assign(day=form[kind]), 241 if kind == "number" else "2023-08-29"
    assert (held(frame, split=f"day>={start}") == late).all()
    assert (held(frame, split="day", holdout=0.2) == late).all()
    together = late.groupby(dated.client).transform("any")
    assert (held(frame, split=f"day >= {start}", group="client") == together).all()


def test_a_split_by_level(credit):
    assert (held(credit, split="housing=rent,Family") == (credit.housing != "own")).all()


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"split": "day"}, "a condition"),
        ({"split": "day>=2031-01-01"}, "no row"),
        ({"split": "day>=7"}, "holds dates"),
        ({"split": "written", "holdout": 0.2}, "2024-01-31"),
        ({"split": "income>5"}, "has no value"),
        ({"split": "housing=boat"}, "boat"),
        ({"split": "default=1"}, "one class"),
        ({"holdout": 0.2, "group": "income"}, "has no group"),
        ({"holdout": 0.2, "test": "other.csv"}, "not both"),
        ({"holdout": 20}, "less than 1"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(dated, given, reason):
    frame = dated.assign(written=dated.day.dt.strftime("%d/%m/%y"))
    with pytest.raises(InputError, match=reason):
        select(frame, "default", columns="age", **given)


def test_a_test_table_may_not_share_a_group(dated):
    with pytest.raises(InputError, match="shares 1 group"):
        select(dated[:500], "default", columns="age", test=dated[500:], group="client")


def test_the_model_is_that_of_the_training_rows_alone(credit):
    rows = held(credit, holdout=0.4) > 0
    options = FIT | {"formula": "default ~ spline(age, 3) + income + housing"}
    result = select(credit, holdout=0.4, **options)
    alone = select(credit[~rows], test=credit[rows], **options)
    assert result.coef == pytest.approx(alone.coef)
    assert result.model.encoder.numbers == alone.model.encoder.numbers
    expected = evaluate(alone, credit[rows]).auc_interval
    assert result.held_out.auc_interval == pytest.approx(expected)
    assert alone.held_out.auc_interval == pytest.approx(expected)
    assert not any("weight 0" in note for note in [*result.notes, *result.held_out.notes])


def test_arrays_are_split_with_their_rows():
    rng = np.random.default_rng(0)
    x, offset, y = rng.normal(size=(200, 3)), rng.normal(size=200), rng.random(200) < 0.5
    x[:, 2], x[::9, 1] = np.arange(200), np.nan
    groups = np.arange(200) // 2
    result = select(x, y, k=1, offset=offset, split="x2>=120", group=groups, missing="drop")
    rows = (x[:, 2] >= 120) & ~np.isnan(x[:, 1])
    risk = result.model.score(x[rows], offset=offset[rows]).probability
    assert result.held_out.auc == pytest.approx(roc_auc_score(y[rows], risk))


def test_the_refit_on_held_out_rows_is_statsmodels(credit, command):
    credit[:500].to_csv("train.csv", index=False)
    credit[500:].to_csv("test.csv", index=False)
    words = "fit train.csv --target default -k 2 --drop income,housing --test test.csv"
    printed, test = json.loads(command(f"{words} --json")), credit[500:]
    expected = sm.Logit(test.default, sm.add_constant(test[printed["selected"]])).fit(disp=0)
    intervals = list(printed["held_out_refit"]["interval"].values())
    assert np.array(intervals) == pytest.approx(expected.conf_int().to_numpy(), rel=1e-5)
    assert f"{printed['held_out']['auc']:.4f}" in command(words)
    with pytest.raises(InputError, match="uses that file"):
        command(f"{words} --save test.csv")


def test_held_out_intervals_cover_where_those_of_training_do_not():
    """The best of six useless columns joins a useful one. bench/ has a larger simulation."""
    rng, covered = np.random.default_rng(0), []
    fresh = rng.normal(size=(20_000, 7))
    labels = rng.random(20_000) < expit(fresh[:, 0])
    for _ in range(60):
        x = rng.normal(size=(400, 7))
        y = rng.random(400) < expit(x[:, 0])
        result = select(x, y, k=2, include="x0", holdout=0.5, threads=1)
        noise, auc = result.selected[1], roc_auc_score(labels, result.model.score(fresh).log_odds)
        low, high = result.held_out.auc_interval
        tests = (fit.inference.coefficients[noise] for fit in (result, result.held_out_refit))
        covered.append([*(test.p_value > 0.05 for test in tests), low < auc < high])
    on_training, *honest = np.mean(covered, axis=0)
    assert on_training < 0.85
    assert min(honest) >= 0.88
