"""One table gives one result in every container and file, and none of its rows is lost."""

import gzip
import io
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, TooLarge

FRAME = pd.DataFrame({"a": [2.5, -1, 0.25, 7], "b": [3.0, 1, 4, 1], "y": [0.0, 1, 1, 0]})


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def prepared(table, y="y", **options):
    return prepare(table, y, DataOptions.parse(options))


def written(content, name="t.txt"):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


def assert_is_the_frame(data):
    assert data.names == ("a", "b")
    assert_array_equal(np.column_stack([data.x, data.y]), FRAME)


@pytest.mark.parametrize("closing", ['a 27" TV', '27"', '"quoted"', "never closed"])
@pytest.mark.parametrize("layout", ["{}\t1\t0\n", "1\t{}\t0\n", "1\t0\t{}\n"])
def test_a_stray_quote_swallows_no_rows(layout, closing):
    cells = ["ok", '"Late', "ok", "ok", closing, "ok"]
    with pytest.raises(InputError, match="Row 3 opens a quote"):
        prepared(written("a\tb\ty\n" + "".join(map(layout.format, cells))))


def test_a_cell_may_hold_several_lines():
    FRAME.assign(note=["one,\ntwo", 'a 27" TV', "x", "end\n"]).to_csv("t.csv", index=False)
    assert_is_the_frame(prepared("t.csv", drop="note"))


def test_empty_rows_are_counted_and_in_one_column_are_gaps():
    data = prepared(written("a,y\n1,0\n\n,\n \n3,1\n"), missing="impute")
    assert "Skipped 3 empty rows." in data.notes
    x = data.encoder.transform(written('a\n\n5\n \n7\n""\n\n'))
    assert_array_equal(x.T, [[2, 5, 2, 7, 2, 2]])


def test_error_cells_are_missing_values():
    path = workbook(["a", "y"], [1, 0], ["#REF!", "#REF!"], [2, 1], ["#DIV/0!", "#N/A"])
    with pytest.raises(InputError, match=r"'a' \(2\).*row 3"):
        prepared(path)
    assert "Dropped 2 of 4 rows" in prepared(path, missing="drop").notes[0]


def test_formulas_without_values_are_refused_where_they_are_used():
    with pytest.raises(InputError, match="'a' has a formula in row 4"):
        prepared(workbook(["a", "y"], [1, 0], [2, 1], ["=A2", "=B2"]), missing="drop")
    path = workbook(["a", "b", "y", "c"], *([*row, "=A2"] for row in FRAME.to_numpy().tolist()))
    assert_is_the_frame(prepared(path, drop="c"))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([9, 3, 9, 1]),
        pd.Index([9, 3, 5, 1], name="source"),
        pd.MultiIndex.from_arrays([list("uuvv"), [1, 2, 1, 2]]),
    ],
)
def test_an_index_is_no_feature(index):
    frame = FRAME.set_axis(index)
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")
    tables = [frame, pa.table(frame), pl.from_pandas(frame).lazy(), "t.parquet"]
    if index.name is None:  # elsewhere a named index is a column like any other
        tables += ["t.csv", pl.read_parquet("t.parquet")]
    for table in tables:
        assert_is_the_frame(data := prepared(table))
        assert_array_equal(data.encoder.transform(table), data.x)


def test_an_index_can_be_asked_for():
    FRAME.set_index("a").to_parquet("t.parquet")
    assert_is_the_frame(prepared("t.parquet", columns="a,b"))


@pytest.mark.parametrize("levels", [[1, 2, 10], ["low", "mid", "high"]])
def test_a_categorical_stays_one(levels):
    frame = FRAME.assign(b=pd.Categorical.from_codes([2, 0, 1, 0], levels))
    frame.to_parquet("t.parquet")
    for table in (frame, pa.table(frame), "t.parquet"):
        data = prepared(table)
        assert data.column_names == ("a", f"b[{levels[1]}]", f"b[{levels[2]}]")
        assert_array_equal(data.x.T[1:], [[0, 0, 1, 0], [1, 0, 0, 0]])
    backed = pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)
    assert len(prepared(backed).column_names) == 3


def test_periods_are_dates_in_parquet_too():
    frame = FRAME.assign(b=pd.period_range("2023-01", periods=4, freq="Q"))
    frame.to_parquet("t.parquet")
    for table in (frame, "t.parquet"):
        with pytest.raises(InputError, match=r"dates.*'2023Q1'"):
            prepared(table)


def test_integer_names_are_names():
    frame = pd.DataFrame(FRAME.to_numpy())
    frame.to_csv("t.csv", index=False)
    for table in (frame, frame[[1, 0, 2]], pa.table(frame), "t.csv"):
        data = prepared(table, 2)
        assert sorted(data.names) == ["0", "1"]
        assert_array_equal(data.encoder.transform(frame[[0, 1]], ["0", "1"]), FRAME[["a", "b"]])
        assert_array_equal(data.encoder.transform(frame[[1, 0]], ["0", "1"]), FRAME[["a", "b"]])
    assert prepared(frame, 2, drop=0, reference={1: 4}).column_names == ("1[1]", "1[3]")
    assert_array_equal(prepared(FRAME).encoder.transform(frame[[0, 1]]), FRAME[["a", "b"]])


R_TABLE = '"a" "b" "y"\n"1" 2.5 3 0\n"2" -1 1 1\n"3" 0.25 4 1\n"4" 7 1 0\n'


@pytest.mark.parametrize(
    "text",
    [
        R_TABLE,
        R_TABLE.replace('"', ""),
        R_TABLE.replace(".", ","),
        R_TABLE.replace(" ", "\t"),
        R_TABLE.replace(" ", ","),
        R_TABLE.replace('"1"', '"Mazda RX4, red"'),
        FRAME.to_string(),
        FRAME.to_string(index=False),
        "Loans\n\n" + FRAME.to_string(index=False).replace("\n", "  \n"),
        "a,b,y\n2.5,3,0,\n-1,1,1,\n0.25,4,1,\n7,1,0,\n",
    ],
)
def test_tables_of_r_and_aligned_text(text):
    assert_is_the_frame(prepared(written(text)))


def test_spaces_and_commas_that_separate_nothing():
    y = [0, 1]
    assert prepared(written("home town\nNew York\nSan Diego\n"), y).names == ("home town",)
    gap = prepared(written("a b c\n1  2\n3 4 5\n"), y, separator="space", missing="impute")
    assert_array_equal(gap.x, [[1, 4, 2], [3, 4, 5]])
    with pytest.raises(InputError):
        prepared(written("a,b\n1,5,3\n2,5,4\n"), y)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.dta", pyreadstat.write_dta),
        ("t.sav", pyreadstat.write_sav),
        ("t.xpt", pyreadstat.write_xport),
    ],
)
def test_stata_spss_and_sas(name, write):
    write(FRAME, name)
    assert_is_the_frame(prepared(name))
    with pytest.raises(InputError, match="Cannot read"):
        prepared(written("a,y\n1,0\n", name))


def test_value_labels_and_missing_codes():
    frame = pd.DataFrame({"g": [2, 1, 3, 9], "age": [30, 99, 40, -1], "y": [0, 1, 1, 0]})
    labels = {
        "g": {1: "low", 2: "mid", 3: "high", 9: "refused"},
        "age": {99: "99 or more"},
        "y": {0: "good", 1: "bad"},
    }
    missing = {"g": [9], "age": [{"lo": -9, "hi": -1}]}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges=missing)
    data = prepared("t.sav", missing="drop")
    assert data.column_names == ("g[mid]", "g[high]", "age")
    assert_array_equal(data.x, [[1, 0, 30], [0, 0, 99], [0, 1, 40]])
    assert (data.event, data.event_is_a_guess) == ("bad", False)
    by_codes = prepared("t.sav", missing="drop", event=0, reference={"g": 3})
    assert (by_codes.event, by_codes.variables[0].reference) == ("good", "high")
    assert_array_equal(prepared("t.sav", formula="I(g > 1)", missing="drop").x.T, [[1, 0, 1]])

    pyreadstat.write_dta(frame[1:2], "t.dta", variable_value_labels=labels)
    assert_array_equal(data.encoder.transform("t.dta"), [[0, 0, 99]])
    assert_array_equal(prepared(frame, categorical="g").encoder.transform("t.dta"), [[0, 0, 0, 99]])


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", FRAME.to_csv())
    return content.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "latin1"])
@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("t.csv", zipped(), "ZIP"),
        ("t.pdf", b"%PDF-1.7\n1 0 obj\n", "PDF"),
        ("t.rds", gzip.compress(b"X\n\0\0\0\3", mtime=0), "R data"),
        ("t.pkl", pickle.dumps([1.5, 2.5]), "pickle"),
        ("t.bin", np.random.default_rng(0).bytes(999), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_binary_files_are_named(name, content, kind, encoding):
    with pytest.raises(InputError, match=f"{name} is .*{kind}"):
        prepared(written(content, name), encoding=encoding)


def test_a_file_that_cannot_fit_in_memory(monkeypatch):
    FRAME.to_csv("t.csv")
    FRAME.to_parquet("t.parquet")
    FRAME.to_excel("t.xlsx")
    FRAME.to_stata("t.dta")
    monkeypatch.setattr("exactlogit.runtime.memory.ALWAYS_FITS", 0)
    monkeypatch.setattr("exactlogit.runtime.memory.free_memory", lambda: 100)
    for name in ("t.csv", "t.parquet", "t.xlsx", "t.dta"):
        with pytest.raises(TooLarge, match=f"Reading {name}"):
            prepared(name)
