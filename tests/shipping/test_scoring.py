import csv
import io
import json
import warnings
from pathlib import Path

import numpy as np
import pytest

from exactlogit import InputError, ScoringWarning, load_model, select


@pytest.fixture
def model(loans, command):
    """Saved as m.json. Only `income` had gaps in training."""
    loans.loc[:4, "income"] = np.nan
    formula = "y ~ age + region + I(income / count)"
    select(loans, formula=formula, k=3, min_size=3, missing="impute").save("m.json")
    return load_model("m.json")


def lines_of(run):
    return list(csv.reader(io.StringIO(run.stdout)))[1:]


def test_filled_and_outlying_values_are_counted_by_column(model, loans, command):
    new = loans[10:20].assign(
        age=[None, None, 17, 200, 300, *range(30, 35)], region=[None, *["West"] * 9], noise=99
    )
    filled = "Missing values filled in: 2 in 'age', 1 in 'region'."
    outside = "Values outside the training range: 3 in 'age'."
    with pytest.warns(ScoringWarning) as caught:
        model.predict_proba(new)
    assert [str(warning.message) for warning in caught] == [f"{filled} {outside}"]
    new.to_csv("new.csv", index=False)
    run = command("predict", "m.json", "new.csv", "--json")
    assert run.stderr.splitlines()[1:] == [filled, outside]
    printed = json.loads(run.stdout)
    assert (printed["filled"], printed["outside"]) == ({"age": 2, "region": 1}, {"age": 3})


def test_ordinary_rows_are_scored_in_silence(model, loans):
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(model.predict_proba(loans[5:])).all()


@pytest.mark.parametrize("column", ["age", "region"])
def test_a_batch_with_an_emptied_column_is_refused(model, loans, column):
    with pytest.raises(InputError, match=f"'{column}' has no value in any row"):
        model.predict_proba(loans.assign(**{column: "NA"}), unseen="blank")
    assert model.score(loans[9:10].assign(**{column: None})).filled == {column: 1}
    assert model.score(loans.assign(income=None)).filled == {"income": len(loans)}


@pytest.mark.parametrize("flags", [["--undefined", "blank"], ["--unseen", "blank"]])
def test_a_row_that_cannot_be_computed_can_be_left_blank(model, loans, command, flags):
    loans[10:13].assign(count=[1, 0, 2]).to_csv("new.csv", index=False)
    with pytest.raises(InputError, match=r"undefined or infinite in row 3.*`undefined`"):
        command("predict", "m.json", "new.csv")
    run = command("predict", "m.json", "new.csv", *flags)
    assert [bool(cell) for [cell] in lines_of(run)] == [True, False, True]
    assert "2 of 3" in run.stderr
    assert "cannot be computed: 1 in 'I(income / count)'" in run.stderr


def test_ids_come_back_in_a_form_that_joins(model, loans, command):
    ids = ["-Xy9", "--a_b-", "+44 20 7946", "@bob", "+aB/9x+Qe==", "NA", "007"]
    formulas = ["=A1", "-2+3", "+cmd|' /C calc'!A0", "@SUM(A1)"]
    loans[10:21].assign(id=[*ids, *formulas]).to_csv("new.csv", index=False)
    run = command("predict", "m.json", "new.csv", "--keep", "id")
    assert [line[0] for line in lines_of(run)] == [*ids, *(f"'{text}" for text in formulas)]
    assert "4 texts in 'id' got a leading apostrophe" in run.stderr


def test_a_saved_model_remembers_a_stated_notation(loans, command):
    result = select(loans[["income", "y"]], "y", k=1, decimal=",")
    result.save("m.json")
    Path("new.csv").write_text("id;income\na;45.000\nb;52.500\n")
    expected = result.predict_proba({"income": [45_000, 52_500]}).tolist()
    assert [float(cell) for [cell] in lines_of(command("predict", "m.json", "new.csv"))] == expected


def test_no_row_vanishes(loans, command):
    select(loans[["age", "y"]], "y", k=1, missing="impute").save("m.json")
    Path("one.csv").write_text("age\n30\n\n40\n\n")
    run = command("predict", "m.json", "one.csv")
    assert [bool(cell) for [cell] in lines_of(run)] == [True] * 4
    assert "2 in 'age'" in run.stderr
    Path("two.csv").write_text("id,age\na,30\n,\nb,40\n")
    run = command("predict", "m.json", "two.csv", "--keep", "id")
    assert [line[0] for line in lines_of(run)] == ["a", "b"]
    assert "1 empty row" in run.stderr
