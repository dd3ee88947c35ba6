"""Numbers, dates and missing marks, however they are written."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

Y = [0, 1, 0, 1]
INCOMES = ["1.588", "950", "2.928", "100"]


@pytest.fixture
def saved(tmp_path):
    def save(separator=";", **columns):
        pd.DataFrame(columns).to_csv(path := tmp_path / "t.csv", sep=separator, index=False)
        return path

    return save


def prepared(table, **options):
    return prepare(table, Y, DataOptions.parse(options))


@pytest.mark.parametrize(("rate", "income"), [("0,5", 1588), ("0.5", 1.588)])
def test_only_a_column_of_numbers_in_use_settles_another(saved, rate, income):
    path = saved(income=INCOMES, rate=[rate, "2", "3", "4"])
    assert prepared(path).x[0].tolist() == [income, 0.5]
    for options in ({"drop": "rate"}, {"categorical": "rate"}, {"formula": "income + C(rate)"}):
        with pytest.raises(InputError, match=r"'1\.588' in row 2.*`decimal`"):
            prepared(path, **options)


@pytest.mark.parametrize("other", [["05.2023"] * 4, ["V57", "250.01", "E11", "E12"]])
def test_a_column_that_is_no_number_settles_nothing(saved, other):
    with pytest.raises(InputError, match=r"'1\.588' in row 2"):
        prepared(saved(income=INCOMES, other=other))


def test_a_columns_own_cells_come_first_wherever_they_are(saved):
    path = saved(a=["1.250"] * 299 + ["1.25"], b=["1,250"] * 299 + ["0,5"])
    assert prepare(path, Y * 75).x[0].tolist() == [1.25, 1.25]


def test_ambiguous_texts_in_frames_and_workbooks(tmp_path):
    frame = pd.DataFrame({"income": INCOMES})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for table in (frame, pl.from_pandas(frame), tmp_path / "t.xlsx"):
        with pytest.raises(InputError, match=r"'1\.588'.*`decimal`"):
            prepared(table)
        assert_array_equal(prepared(table, decimal=",").x.T, [[1588, 950, 2928, 100]])


def test_a_saved_encoder_remembers_a_stated_mark(saved):
    encoder = Encoder.from_dict(prepared(saved(a=INCOMES, b=Y), decimal=",").encoder.to_dict())
    for separator in ";,":
        assert encoder.transform(saved(separator, a=["1.588"], b=[0]))[0, 0] == 1588
    assert encoder.transform({"a": ["1.588", "0,5"]}, ["a"]).ravel().tolist() == [1588, 0.5]
    assert encoder.transform(saved(",", a=[1588.5], b=[0]))[0, 0] == 1588.5
    assert encoder.transform({"a": ["1.588"]}, ["a"], DataOptions(decimal="."))[0, 0] == 1.588
    with pytest.raises(InputError, match="could group thousands"):
        encoder.transform(saved(a=["1.588"], b=[0.5]))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$52,300", "$950", "-$1,200", "($7)"], [52300, 950, -1200, -7]),
        (["7.25%", "10 %", "-0.5%", "0%"], [7.25, 10, -0.5, 0]),
        (["1.234,50 €", "3,00\u00a0€", "-2 €", "1.000 €"], [1234.5, 3, -2, 1000]),
        (["CHF 1'200.50", "CHF 3", "CHF -4", "NA"], [1200.5, 3, -4, 3]),
    ],
)
def test_one_sign_throughout(saved, cells, numbers):
    assert_array_equal(prepared(saved(a=cells, b=Y), missing="impute").x[:, 0], numbers)


@pytest.mark.parametrize("odd", ["€5", "5", "5%"])
def test_mixed_signs_are_refused(odd):
    with pytest.raises(InputError, match=f"'{odd}' in row 2"):
        prepared({"a": ["$1", "$2", odd, "$4"]})


def test_new_rows_need_the_sign_of_the_training_rows_or_none():
    encoder = prepared({"a": ["1%", "2%", "3%", "4%"], "b": [0.01, 0.02, 0.04, 0.03]}).encoder
    assert_array_equal(encoder.transform({"a": ["5%"], "b": [1]}), [[5, 1]])
    assert_array_equal(encoder.transform({"a": [5], "b": [1]}), [[5, 1]])
    with pytest.raises(InputError, match="'b' holds numbers in %"):
        encoder.transform({"a": [5], "b": ["5%"]})


@pytest.mark.parametrize(
    ("cells", "marks"),
    [
        (["-999,00", "1,00", "0", "3,00"], "a=-999"),
        (["-999", "1,00", "0", "3,00"], "a=-999,00"),
        (["-9.999,0", "1,0", "0", "3,0"], "-9999"),
        (["-99,90", "1", "0", "3"], {"a": ["-99,9"]}),
        (["-9.99e2", "1", "0", "3"], "-999.0"),
        (["-999%", "1%", "0%", "3%"], "-999"),
        (["Refused", "1", "0", "3"], "refused"),
    ],
)
def test_marks_match_by_value_in_a_file(saved, cells, marks):
    data = prepared(saved(a=cells, b=[5, 7, 8, 6]), missing_marks=marks, missing="impute")
    assert_array_equal(data.x[:, 0], [1, 1, 0, 3])
    assert not any("matched no" in note for note in data.notes)


@pytest.mark.parametrize("mark", [-99.9, 99999999])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda a: a[:, None],
        lambda a: pd.DataFrame({"a": a}, dtype="Float32"),
        lambda a: pa.table({"a": a}),
    ],
)
def test_marks_match_in_single_precision(wrap, mark):
    data = prepared(wrap(np.float32([mark, 1, np.nan, 3])), missing_marks=mark, missing="impute")
    assert_array_equal(data.x[:, 0], [2, 1, 2, 3])


def test_a_mark_that_matched_nothing_is_mentioned(saved):
    path = saved(a=[-999, 1, 2, 4], b=[1, 2, 5, 3])
    data = prepared(path, missing_marks=["a=-999,-998", "unknwon,NA"], missing="impute")
    assert "These missing marks matched no value: 'a=-998', 'unknwon'." in data.notes


DATES = """Mar-2023|March 2023|Mar-23|MAR2023|2023 Mar|2023-03|03/2023|3/2023|03.2023|2023.03|03/23
2023M03|2023m3|Mär 2023|janv. 2023|marzo de 2023|2023Q1|2023-Q1|Q1 2023|Q1/23|1Q23|FY23 Q4
1st quarter 2023|2023-H1|2023-W05|5 March 2023|March 5th, 2023|05MAR2023|2023-03-05T10:00:00Z
5.3.2023|Sun, 5 Mar 2023|0:05:00"""


@pytest.mark.parametrize("date", DATES.replace("\n", "|").split("|"))
def test_dates_are_no_levels(saved, date):
    with pytest.raises(InputError, match="dates"):
        prepared(saved(",", a=[date] * 4, b=Y))


@pytest.mark.parametrize("level", ["Mar", "Q1", "10-14", "Decile 10", "Market 20", "A11", "T1"])
def test_levels_are_no_dates(level):
    assert prepared({"a": [level] * 3 + ["~"]}).column_names == ("a[~]",)
