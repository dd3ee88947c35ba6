"""Files as people save them give the clean file's result, or a message with the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

CLEAN = "age,income,région,y\n30,1200.5,Süd,no\n41,-0.25,Nord,yes\n52,980,Süd,yes\n63,7,Nord,no\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(
    {
        "age": [30.0, 41, 52, 63],
        "income": [1200.5, -0.25, 980, 7],
        "région": ["Süd", "Nord"] * 2,
        "y": ["no", "yes", "yes", "no"],
    }
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return prepare(tmp_path / name, "y", DataOptions.parse(options))

    return write_and_read


def assert_clean(data):
    assert data.column_names == ("age", "income", "région[Süd]")
    assert_array_equal(data.x.T, [FRAME.age, FRAME.income, [1, 0, 1, 0]])
    assert_array_equal(data.y, [False, True, True, False])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("yes\n", "yes\n\n  \n,,,\n"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-", "\u2212"),
        "Loans,,,\n,,,\n" + CLEAN,
        "# Exported: today\n# Source: a, b\n" + CLEAN,
        EUROPEAN,
        "Loans, first quarter\n\n" + EUROPEAN.replace("1200", "1.200"),
        FRAME.to_csv(),
        '"Loans of\nthe year",,,\n' + CLEAN,
    ],
)
def test_text_layouts(read, text):
    assert_clean(read(text))


def test_other_formats(read, tmp_path):
    assert_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read(FRAME.set_axis([9, 3, 5, 1]).to_parquet(), "table.parquet"))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME.to_excel(book, sheet_name="new", startrow=2, startcol=1, index=False)
        FRAME[:2].to_excel(book, sheet_name="old")
    assert_clean(prepare(tmp_path / "book.xlsx", "y", DataOptions(sheet="new")))
    with pytest.raises(InputError, match="several sheets: 'new', 'old'"):
        prepare(tmp_path / "book.xlsx", "y")


def test_options_settle_what_is_in_doubt(read):
    assert_array_equal(read("a;y\n1.250;0\n2.500;1\n", decimal=",").x.T, [[1250, 2500]])
    assert_array_equal(read("a;y\n1.250;0\n2.500;1\n", decimal=".").x.T, [[1.25, 2.5]])
    assert read("a,y\n1.1,0\n1.10,1\n", categorical="a").column_names == ("a[1.10]",)
    marked = read("a,y\n-999,0\n1,1\n3,0\n", missing_marks="-999", missing="impute")
    assert_array_equal(marked.x.T, [[2, 1, 3]])


@pytest.mark.parametrize(
    "marks", [{"score": [-999, 9999], "Area": []}, ["score=-999,9999", "area=", "n/a"]]
)
def test_a_column_can_have_its_own_missing_marks(read, marks):
    text = "score,limit,area,y\n-999,9999,NA,0\n1, N/A ,EU,1\n3,1,EU,0\n9999,3,,1\n"
    data = read(text, missing_marks=marks, missing="impute")
    assert_array_equal(data.x.T, [[2, 1, 3, 2], [9999, 3, 1, 3], [1, 0, 0, 0]])
    with pytest.raises(InputError, match="Did you mean 'score'"):
        read(text, missing_marks="scor=-999")


def test_a_file_of_many_blocks_keeps_its_values_and_row_numbers(read, monkeypatch):
    for module in ("text", "delimited"):
        monkeypatch.setattr(f"exactlogit.data.reading.{module}.BLOCK_BYTES", 256)
    text = "Title\n\na,y\n" + "".join(f"{n / 4},{n % 2}\n" for n in range(201))
    data = read(text + " \nNA,1\n", missing="impute")
    assert_array_equal(data.x[:, 0], [*np.arange(201) / 4, 25])
    for ending, message in [(" \nabc,1", "'abc' in row 206"), ("1,2,3", "Row 205 ")]:
        with pytest.raises(InputError, match=message):
            read(text + ending)
    with pytest.raises(InputError, match="option `encoding`"):
        read((text + "0,1\n" * 5000 + "é,1\n").encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("a,y", "no rows"),
        ("a,y\n\n,\n", "no rows"),
        ("a,y\n1,0\nNA,NA\n2,1\n", "missing .* in row 3"),
        ("1.5,0\n2.5,1\n", "no column names"),
        (CLEAN.encode("cp1252"), "option `encoding`"),
        (CLEAN.replace("980", "?"), "'income', in row 4"),
        ("Title\n\n" + CLEAN.replace("\n52,980", "\n \n52,98O"), "'98O' in row 7"),
        (CLEAN.replace("980", "9,80"), "Row 4 .* has 5 fields"),
        (CLEAN.replace("980", '"9,80"'), "'9,80' in row 4"),
        (CLEAN.replace("980", '"9,800"'), "'9,800' in row 4"),
        ("a;y\n1.250;0\n2.500;1\n", "'1.250' in row 2.*`decimal`"),
        ('y,a\n0,u\n1,"v\n0,u\n', "Row 3 opens a quote"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.csv.gz"])
def test_damaged_files(read, name):
    with pytest.raises(InputError, match="Cannot read"):
        read(CLEAN, name)


def test_raw_tables_match_their_prepared_twins(tables):
    german = prepare(tables / "german_raw.csv", "y")
    dummies = pd.read_csv(tables / "german.csv")
    names = [name.replace("[", "_").rstrip("]") for name in german.column_names]
    assert_array_equal(german.x, dummies[names])

    twin = pd.read_csv(tables / "myocardial.csv")
    options = DataOptions(formula="I(LET_IS > 0) ~ .", columns=twin.columns[:-1], missing="impute")
    myocardial = prepare(tables / "myocardial_raw.csv", None, options)
    np.testing.assert_allclose(np.column_stack([myocardial.x, myocardial.y]), twin)
