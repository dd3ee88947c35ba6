import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from exactlogit import InputError, load_model, select

pytestmark = pytest.mark.filterwarnings("ignore:Missing values filled in")

VERSION_1 = Path(__file__).with_name("model-v1.json")
NEW_ROWS = pd.DataFrame(
    {"region": ["West", None, "east"], "age": [30, 50, None], "income": [4e4, 5e4, 6e4]}
)


def in_sqlite(model, frame, table="data", **options):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(table, database, index=False)
        rows = database.execute(model.to_sql(table, **options))
        return np.array([row[-1] for row in rows], float)


def test_a_reloaded_model_and_its_sql_give_the_fitted_probabilities(awkward, tmp_path):
    result = select(awkward, "y", k=4)
    x = sm.add_constant(pd.get_dummies(awkward.drop(columns="y"), drop_first=True).to_numpy(float))
    fitted = sm.Logit((awkward.y != "no").to_numpy(), x).fit(disp=0).predict()
    result.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    probability = model.predict_proba(awkward.iloc[:, ::-1])
    assert probability == pytest.approx(fitted, abs=1e-7)
    assert probability.tolist() == result.predict_proba(awkward).tolist()
    assert in_sqlite(model, awkward, 'my "table"') == pytest.approx(probability, abs=1e-14)


@pytest.mark.parametrize("as_text", [False, True])
def test_sql_fills_in_and_matches_levels_as_python_does(loans, as_text):
    loans.loc[:9, ["region", "count"]] = None
    loans.loc[10:19, "age"] = -999
    loans.loc[20:29, "region"] = " NORTH "
    loans["owner"] = loans.noise > 0
    loans["gene"] = np.resize(["Aa", "AA", "aa"], len(loans))
    options = {"missing": "impute", "missing_marks": ["NA", "-999"], "categorical": "count,gene"}
    result = select(loans, "y", k=8, min_size=8, **options)
    stored = loans.astype(str).fillna("NA").replace({"nan": "NA", "None": "NA"})
    scored = in_sqlite(result.model, stored if as_text else loans)
    assert scored == pytest.approx(result.predict_proba(loans), abs=1e-12)


def test_what_python_refuses_is_null_or_an_error_in_sql(loans):
    model = select(loans, "y", k=3).model
    for change, message in [
        ({"region": "South"}, "'region' holds 'South'"),
        ({"age": np.nan}, "'age' has no value"),
        ({"age": "old"}, "'age' should hold numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            model.predict_proba(loans.assign(**change))
        assert np.isnan(in_sqlite(model, loans.assign(**change))).all()
    with pytest.raises(InputError, match=r"lacks a column.*'income'"):
        model.predict_proba(loans.drop(columns="income"))
    with pytest.raises(sqlite3.OperationalError, match="income"):
        in_sqlite(model, loans.drop(columns="income"))


def test_a_sentinel_can_have_its_own_coefficient(loans, tmp_path):
    thin = loans.index % 7 == 0
    loans = loans.assign(age=loans.age.mask(thin, 3))  # also a value of `count`
    options = {"missing": "impute", "missing_marks": {"age": 3}, "k": 3, "min_size": 3}
    select(loans, formula="y ~ age + missing(age) + count", **options).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    x = sm.add_constant(np.column_stack([loans.age, thin, loans["count"]]))
    fitted = sm.Logit(loans.y, x).fit(disp=0).predict()
    assert model.predict_proba(loans) == pytest.approx(fitted, abs=1e-7)
    assert in_sqlite(model, loans) == pytest.approx(fitted, abs=1e-7)


def test_an_offset_array_must_be_given_again(loans, tmp_path):
    x, offset = loans[["age", "income"]].to_numpy(), loans["shift"].to_numpy()
    select(x, loans.y.to_numpy(), k=2, offset=offset).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    fitted = sm.GLM(loans.y, sm.add_constant(x), sm.families.Binomial(), offset=offset).fit()
    assert model.predict_proba(x, offset=offset) == pytest.approx(fitted.mu, abs=1e-7)
    for use in (lambda: model.predict_proba(x), model.to_sql):
        with pytest.raises(InputError, match="offset was given as an array"):
            use()


def test_the_file_holds_nothing_of_the_columns_left_out(loans, tmp_path):
    loans["agent"] = np.resize(["agent-17", "agent-23"], len(loans))
    select(loans, "y", k=3, exclude="agent").save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "agent-17" not in text
    assert not any(str(income) in text for income in loans.income)


def test_a_version_1_file_keeps_loading():
    model = load_model(VERSION_1)
    log_odds = -2 + 0.04 * np.array([30, 50, 45]) - 0.1 * np.log([4e4, 5e4, 6e4]) + [1.25, -0.5, 0]
    assert model.event == "bad"
    assert model.predict_proba(NEW_ROWS) == pytest.approx(expit(log_odds), abs=1e-15)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version 2"),
        ('"exactlogit model"', '"other"', "not a file that"),
        ('"intercept": -2.0', '"intercept": NaN', "'intercept' is damaged"),
        ('"age": 0.04,', "", "coefficients are not those"),
        ('"log",', '"eval",', "not an expression"),
        ("{", "", "not valid JSON"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(VERSION_1.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    resource = pytest.importorskip("resource")
    model, path = load_model(VERSION_1), tmp_path / "model.json"
    path.write_text("old")
    path.chmod(0o600)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    model.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_predict_copies_ids_as_text_that_no_spreadsheet_runs(command):
    rows = NEW_ROWS.assign(id=["007", "1.10", "-3"], name=["=1+1", "@SUM(1)", "Zoë"])
    rows.to_csv("new.csv", index=False, encoding="cp1252")
    run = command("predict", VERSION_1, "new.csv", "--keep", "id,name", "--encoding", "cp1252")
    header, *lines = csv.reader(io.StringIO(run.stdout))
    assert header == ["id", "name", "probability"]
    assert [line[:2] for line in lines] == [["007", "'=1+1"], ["1.10", "'@SUM(1)"], ["-3", "Zoë"]]
    expected = load_model(VERSION_1).predict_proba(NEW_ROWS)
    assert [float(line[2]) for line in lines] == expected.tolist()
    assert "'bad'" in run.stderr


def test_predict_copies_long_ids_from_parquet_exactly(command):
    ids = [Decimal(10**18 + 1), Decimal(10**18 + 2), Decimal(3)]
    NEW_ROWS.assign(id=ids).to_parquet("new.parquet")
    run = command("predict", VERSION_1, "new.parquet", "--keep", "id", "--json")
    assert json.loads(run.stdout)["kept"]["id"] == list(map(str, ids))


def test_predict_keeps_its_output_in_step_with_the_file(command):
    Path("new.csv").write_text("age,income,region\n,,\n30,4e4,West\n\n30,4e4,Mars\n50,5e4,\n\n")
    run = command("predict", VERSION_1, "new.csv", "--unseen", "blank")
    first, second, _ = map(repr, load_model(VERSION_1).predict_proba(NEW_ROWS).tolist())
    _, *lines = csv.reader(io.StringIO(run.stdout))
    assert lines == [[""], [first], [""], [""], [second]]
    assert "2 of 3" in run.stderr


def test_a_flag_adds_to_the_rules_of_a_policy_file(command, loans):
    loans.to_csv("loans.csv", index=False)
    Path("policy.toml").write_text('exclude = "age"\ndrop = ["count"]\nsign = { income = "+" }')
    flags = ["--exclude", "noise", "--drop", "shift", "--sign", "region:+", "-k", 6]
    run = command("fit", "loans.csv", "--target", "y", "--config", "policy.toml", "--json", *flags)
    assert json.loads(run.stdout)["selected"] == ["region"]


def test_firth_is_what_gets_saved_when_it_is_asked_for(command, loans):
    loans.to_csv("loans.csv", index=False)
    run = command("fit", "loans.csv", "--target", "y", "--json", "--firth", "--save", "m.json")
    printed = json.loads(run.stdout)
    assert load_model("m.json").coef == printed["firth"]["coef"] != printed["coef"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--save", "nowhere/m.json"], "there is no folder"),
        (["--report", "."], "it is a folder"),
        (["--save", "./loans.csv"], "uses that file"),
        (["--save", "out", "--report", "out"], "uses that file"),
    ],
)
def test_a_bad_output_is_refused_before_the_search(command, loans, flags, message):
    loans.to_csv("loans.csv", index=False)
    conflict = ["--include", "age", "--exclude", "age"]  # what the search would stop at
    with pytest.raises(InputError, match=message):
        command("fit", "loans.csv", "--target", "y", *conflict, *flags)
    assert os.listdir() == ["loans.csv"]


def test_the_command_prints_any_name_under_an_ascii_locale(awkward, tmp_path):
    awkward.to_csv(tmp_path / "loans.csv", index=False)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["fit", "loans.csv", "--target", "y", "-k", "4", "--save", "m.json"]
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "exactlogit", *words],
        cwd=tmp_path,
        env=os.environ | ascii_only,
        capture_output=True,
        check=True,
    )
    assert rb"[red]r\xe9gion" in run.stdout
    assert b"\x1b" not in run.stdout
    assert load_model(tmp_path / "m.json").selected == list(awkward.columns[:4])
    imported = {line.split("|")[-1].strip() for line in run.stderr.decode().splitlines()}
    assert not imported & {"sklearn", "matplotlib", "jinja2", "pandas", "scipy.stats"}
