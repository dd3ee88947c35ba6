"""Tables in memory: containers, labels, weights, missing values, categories and notes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer

from exactlogit.data.examples import load_example
from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

X = np.random.default_rng(0).normal(size=(40, 3))
Y = np.arange(40) % 3 == 0
GROUPS = np.array(["b", "a", "c", "a"] * 10)


def prepared(table, y=Y, **options):
    return prepare(table, y, DataOptions.parse(options))


@pytest.mark.parametrize(
    "wrap", [np.asarray, np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix]
)
def test_unnamed_containers(wrap):
    data = prepared(wrap(X))
    assert_array_equal(data.x, X)
    assert data.x.flags.f_contiguous
    assert data.names == ("x0", "x1", "x2")


@pytest.mark.parametrize(
    "wrap",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes().astype({"g": "category"}),
        lambda columns: pl.DataFrame(columns).cast({"g": pl.Categorical}),
    ],
)
def test_named_containers(wrap):
    data = prepared(wrap({"a": X[:, 0], "g": GROUPS, "flag": X[:, 1] > 0, "y": Y}), "y")
    assert_array_equal(data.x.T, [X[:, 0], GROUPS == "b", GROUPS == "c", X[:, 1] > 0])
    assert_array_equal(data.y, Y)
    assert data.column_names == ("a", "g[b]", "g[c]", "flag")
    assert [(v.numeric, v.reference) for v in data.variables][:2] == [(True, None), (False, "a")]


def test_pandas_columns_of_objects():
    cells = {"a": [1.5, None, 2, 4.5], "b": [True, pd.NA, False, True], "c": [[1], [2], [1], None]}
    data = prepared(pd.DataFrame(cells, dtype=object), [0, 1, 0, 1], missing="impute")
    assert_array_equal(data.x.T, [[1.5, 2, 2, 4.5], [1, 1, 0, 1], [0, 1, 0, 0]])


def test_a_column_major_array_is_not_copied():
    given = np.asfortranarray(X)
    assert np.shares_memory(prepared(given).x, given)


def test_arrays_and_plain_files_need_no_pandas(tmp_path):
    (tmp_path / "t.csv").write_text("a,g,y\n1,u,0\n2,v,1\n")
    script = (
        "import sys; from exactlogit.data.prepare import prepare;"
        "prepare([[1], [2]], [0, 1]); assert 'pyarrow' not in sys.modules;"
        "prepare('t.csv', 'y'); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("event", "other"),
    [(1, 0), (2, 1), (1, -1), (True, False), ("yes", "no"), ("ja", "nein"), ("bad", "not bad")],
)
def test_any_two_labels(event, other):
    labels = [event if flag else other for flag in Y]
    data = prepared(X, labels)
    assert_array_equal(data.y, Y)
    assert (data.event, data.non_event) == (event, other)
    assert_array_equal(prepared(X, labels, event=str(other).upper()).y, ~Y)


def test_labels_in_mixed_case():
    labels = np.where(Y, ["Yes", "YES"] * 20, ["no ", "No"] * 20)
    assert_array_equal(prepared(X, labels).y, Y)


def test_nothing_is_learned_from_rows_of_weight_zero():
    clean = pd.DataFrame({"a": [np.nan, *X[1:, 0]], "g": GROUPS, "y": Y.astype(int), "w": 1})
    junk = pd.DataFrame({"a": ["oops", 1e9], "g": ["0", None], "y": [7, None], "w": 0})
    options = {"weights": "w", "missing": "impute"}
    with_junk = prepared(pd.concat([junk, clean]), "y", **options)
    assert with_junk.encoder == prepared(clean, "y", **options).encoder
    assert_array_equal(with_junk.x[1:, 0], X[1:, 0])


@pytest.mark.parametrize("seed", range(4))
def test_imputation_counts_weights_as_repeats(seed):
    weights = np.random.default_rng(seed).integers(1, 4, 40)
    table = {"a": [None, *X[1:, 0]], "g": ["?", *GROUPS[1:]]}
    data = prepared(table, weights=weights, missing="impute")
    assert list(data.x[0]) == [np.median(np.repeat(X[1:, 0], weights[1:])), 0, 0]


def test_dropping_rows_keeps_weights_and_offset_in_step():
    table = X.copy()
    table[[3, 7], [0, 2]] = np.nan
    data = prepared(table, missing="drop", weights=np.arange(1, 41), offset=X[:, 1])
    kept = np.delete(np.arange(40), [3, 7])
    assert_array_equal(data.x, X[kept])
    assert_array_equal([data.y, data.weights, data.offset], [Y[kept], kept + 1, X[kept, 1]])
    assert "Dropped 2 of 40 rows" in data.notes[0]


def test_picking_dropping_and_declaring_columns():
    table = {"a,b": X[:, 0], "a": X[:, 1], "c": X[:, 2], "code": [10, 2] * 20}
    assert prepared(table, drop=["a,b,c"]).names == ("a", "code")
    assert prepared(table, columns="code, a", categorical="code").column_names == ("code[10]", "a")
    assert prepared(table, columns="code", reference={"code": "10"}).column_names == ("code[2]",)


def test_words_in_mixed_case_are_one_level():
    data = prepared({"sex": ["Male", "female", "MALE", "Female"] * 10})
    assert_array_equal(data.x[:, 0], [1, 0] * 20)


@pytest.mark.parametrize(
    ("table", "y", "options", "message"),
    [
        (X, Y[1:], {}, "39 values, but the table has 40 rows"),
        (X, np.ones(40), {}, "only one class"),
        (X, [*Y[:-1].astype(int), 7], {}, "is 7, in row 39"),
        (X, Y, {"event": "maybe"}, "not one of the labels"),
        (X, None, {}, "no target"),
        (X[:, 0], Y, {}, "reshape"),
        (X, Y, {"weights": -np.ones(40)}, "negative weight in row 0"),
        (X, Y, {"weights": np.zeros(40)}, "Every weight is 0"),
        (X, Y, {"drop": "x11"}, "Did you mean 'x1'"),
        ({"a": [*X[:38, 0], None, np.nan]}, Y, {}, r"'a' \(2\).*row 38"),
        ({"a": [*X[:39, 0], np.inf]}, Y, {}, "'a' holds infinity in row 39"),
        ({"a": [*X[:39, 0], "1.O"]}, Y, {}, "'a' should hold numbers.*'1.O' in row 39"),
        ({"a": [*X[:39, 0], "1,5"]}, Y, {}, "'1,5' in row 39.*decimal"),
        ({"a": [f"P{n}" for n in range(40)]}, Y, {}, "40 different texts"),
        ({"a": ["(5)", "7-"] * 20}, Y, {}, "units or symbols"),
        ({"a": pd.to_datetime(["2020-01-01", "2021-01-01"] * 20)}, Y, {}, "dates"),
        ({"a": ["(5)"] * 40, "b": Y, "c": ["1/2/2020"] * 40}, Y, {}, "'a' holds.*\n.*'c' holds"),
        ({"a": ["AA", "Aa"] * 20}, Y, {}, "'Aa' in row 1"),
        (pd.DataFrame(X, columns=list("aab")), Y, {}, "More than one column is named 'a'"),
        (pd.DataFrame(X), pd.Series(Y)[::-1], {}, "different indexes"),
        (sparse.csr_array((10**6, 10**4)), Y, {}, "limit"),
    ],
)
def test_bad_input(table, y, options, message):
    with pytest.raises(InputError, match=message):
        prepared(table, y, **options)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_notes_name_redundant_columns(scale):
    a, b, c = X.T
    table = {"a": a * scale, "b": b / scale, "k": 0 * a + 3, "twin": a * scale, "sum": a + b + 5}
    notes = prepared(table | {"near": a + 1e-7 * c}).notes
    assert [note.split(": ")[1] for note in notes] == ["'k'.", "'twin' equals 'a'.", "'sum'."]


def test_more_columns_than_rows():
    [note] = prepared(np.random.default_rng(1).normal(size=(40, 90))).notes
    assert "90 varying columns and 40 rows" in note


def test_the_example():
    data = prepared(load_example("breast-cancer"), "y")
    assert_array_equal(data.x, load_breast_cancer().data)
    assert data.y.sum() == 212
