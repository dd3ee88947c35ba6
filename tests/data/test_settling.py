"""A raw table's refusal says all that is to be settled, and its advice works as it stands."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from exactlogit import BestSubsetLogit, InputError, ModelWarning, select
from exactlogit.cli import app

QUIET = {"progress": False, "threads": 1}


@pytest.fixture
def raw():
    rng = np.random.default_rng(0)
    age = rng.integers(20, 80, 200)
    return pd.DataFrame(
        {
            "customer": [f"{n}-{chr(65 + n % 26)}{chr(65 + n % 7)}" for n in range(200)],
            "opened on": "2023-01-05",
            "age": age,
            "pay": np.where(age % 9, rng.normal(size=200), np.nan),
            "status": np.where(rng.random(200) < age / 150, "bad", "good"),
        }
    )


def run(words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_python_is_given_keywords_that_work(raw):
    with pytest.raises(InputError, match=r"(?s)as an ID.*dates.*missing.*'pay'") as refusal:
        select(raw, "status", k=1)
    assert str(refusal.value).endswith("drop=['customer', 'opened on'], missing='impute'")
    assert select(raw, "status", k=1, **refusal.value.remedy, **QUIET).selected == ["age"]


@pytest.mark.parametrize(
    ("command", "event"), [("fit", "good"), ("scorecard", "bad"), ("riskscore", "bad")]
)
def test_a_command_is_given_a_command_that_works(raw, tmp_path, command, event):
    raw.to_csv(file := tmp_path / "my loans.csv", index=False)
    with pytest.raises(InputError, match="several things") as refusal:
        run([command, str(file), "--target", "status", "-k", "1", "--json"])
    program, *words = shlex.split(str(refusal.value).splitlines()[-1])
    assert program == "exactlogit"
    assert json.loads(run(words))["event"] == event


def test_a_solver_option_is_not_repeated(raw, tmp_path):
    raw.to_csv(file := tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=r"add: --drop .* --missing impute$") as refusal:
        run(["fit", str(file), "--target", "status", "--solver-option", "key=hush"])
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        (["paid", "paid", "late", "lost"], "(how it went != 'paid')"),
        ([0, 1, 2, 0], "(how it went > 0)"),
    ],
)
def test_a_target_of_many_labels_is_given_a_formula_that_works(raw, labels, event):
    table = raw[["age", "pay"]].assign(**{"how it went": labels * 50})
    with pytest.raises(InputError, match=r"(?s)missing.*two labels") as refusal:
        select(table, "how it went")
    result = select(table, formula=str(refusal.value).split('"')[1], missing="impute", **QUIET)
    assert f"The event is {event} = 1 (50.0% of the rows)" in result.summary()


@pytest.mark.parametrize("option", [{"event_rate": 0.03}, {"binning": "woe", "trend": "age=up"}])
def test_the_alphabet_does_not_choose_an_event_that_an_option_speaks_of(raw, option):
    for fit in (lambda X, y: select(X, y, **option), BestSubsetLogit(**option).fit):
        with pytest.raises(InputError, match="Set the option `event` to 'bad' or 'good'"):
            fit(raw[["age"]], raw.status)


def test_a_code_that_hides_a_variable_is_a_warning(raw):
    table = raw[["age", "pay", "status"]].assign(age=np.where(raw.index % 20, raw.age, 99999999))
    options = {"k": 1, "missing": "impute", **QUIET}
    with pytest.warns(ModelWarning, match="codes for 'unknown'.*'age=99999999'"):
        assert select(table, "status", **options).summary().startswith("Warning")
    declared = select(table, "status", missing_marks="age=99999999", **options)
    assert (declared.selected, declared.warnings) == (["age"], [])
    assert not select(table, "status", exclude="age", **options).warnings


def test_repeated_rows_are_no_leak():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"size": rng.normal(size=30), "shop": [f"s{n}" for n in range(30)]})
    table = x.assign(y=np.arange(30) % 2).loc[np.arange(30).repeat(12)]
    assert not select(table, "y", k=0, **QUIET).warnings
    visits = table.drop(columns="shop").assign(dose=rng.normal(size=360))
    assert not select(visits, "y", k=0, **QUIET).warnings


def test_the_largest_numbers_are_fitted_or_refused_by_name(raw):
    table = raw[["age", "status"]].assign(huge=np.r_[1e308, 9e307, np.arange(198) % 7])
    with pytest.raises(InputError, match="'huge'"):
        select(table, "status", k=2, **QUIET)


def test_json_is_not_read_as_delimited_text(raw, tmp_path):
    raw.to_json(file := tmp_path / "loans.jsonl", orient="records", lines=True)
    with pytest.raises(InputError, match="is a JSON file"):
        select(file, "status")
