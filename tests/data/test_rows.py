"""Which rows and columns are used, and what is recorded about them."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from exactlogit import Include, Options
from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

rng = np.random.default_rng(0)
ROWS = np.arange(60)
A, B = rng.normal(size=(2, 60))
Y = ROWS < 25
SCATTERED = rng.choice(10**6, 60, replace=False)


def prepared(table, y=Y, **options):
    return prepare(table, y, Options.parse(options))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", ROWS + 1),
        ("n", 1000.0 - ROWS),
        ("n", ROWS + ROWS // 10),
        ("n", [str(row) for row in ROWS]),
        ("application_id", SCATTERED),
        ("CustomerID", SCATTERED),
        ("patientid", [None, *SCATTERED[1:]]),
        ("Account No.", SCATTERED),
        ("Unnamed: 0", rng.permutation(60)),
    ],
)
def test_a_column_that_numbers_the_rows_is_left_out(name, values):
    data = prepared({name: values, "a": A})
    assert data.names == ("a",)
    assert repr(name) in data.notes[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(SCATTERED)),
        ("paid", SCATTERED),
        ("platelet number", SCATTERED),
        ("rank", rng.permutation(60)),
        ("branch_id", ROWS % 30),
        ("id", B),
    ],
)
def test_other_columns_stay(name, values):
    assert prepared({name: values, "a": A}).names == (name, "a")


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "ID,a"},
        {"formula": ". + id"},
        {"categorical": "id"},
        {"include": "id"},
        {"exclude": "id"},
        {"sign": "id:+"},
        {"linear": "id + a <= 1"},
        {"rules": Include("id")},
    ],
)
def test_an_id_stays_if_it_is_named(options):
    assert prepared({"id": ROWS, "a": A}, **options).names == ("id", "a")


def test_an_id_is_left_out_of_interactions_and_of_resamples():
    assert prepared({"id": ROWS, "a": A, "b": B}, formula=".**2").names == ("a", "a:b", "b")
    assert prepared({"n": ROWS, "a": A}, weights=ROWS % 2).names == ("a",)
    assert prepared(np.column_stack([ROWS, A]), bounds=(0, 1), include=1).names == ("x1",)


def test_dropping_refuses_to_lose_more_than_half():
    assert len(prepared({"a": A, "b": np.where(ROWS % 2, B, np.nan)}, missing="drop").y) == 30
    table = {"a": np.where(ROWS == 1, np.nan, A), "b": np.where(ROWS % 2, B, np.nan)}
    with pytest.raises(InputError, match=r"31 of 60 rows.*'b' \(30\), 'a' \(1\)"):
        prepared(table, missing="drop")


def test_a_fold_may_lose_more_than_half_by_chance():
    table = {"a": np.where(ROWS < 20, np.nan, A)}
    assert len(prepared(table, missing="drop", weights=1 * (ROWS < 30)).y) == 10


@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_every_row_is_used_or_accounted_for(missing):
    a, y, w = (np.where(rng.random(60) < 0.1, np.nan, v) for v in (A, Y, ROWS % 5))
    data = prepared({"a": a, "y": y, "w": w}, "y", weights="w", missing=missing)
    left_out = re.findall(r"(?:Left out|Dropped) (\d+)", " ".join(data.notes))
    assert len(data.y) + sum(map(int, left_out)) == 60


@pytest.mark.parametrize("name", ["<target>", "<weights>", "<offset>", "target", "weights", "1"])
def test_no_name_is_reserved(name):
    table = {name: A, "b": B}
    data = prepared(table, weights=ROWS + 1, offset=-B)
    assert_array_equal([*data.x.T, data.y, data.weights, data.offset], [A, B, Y, ROWS + 1, -B])
    saved = Encoder.from_dict(prepared(table, offset=name).encoder.to_dict())
    assert_array_equal(saved.offset(table), A)


def test_an_encoding_of_version_1_keeps_its_arrays():
    text = """{
        "version": 1, "event": 1, "non_event": 0, "inputs": ["a"], "categories": [],
        "recipes": [{"name": "a", "columns": ["a"], "expressions": [["column", "a"]]}],
        "numbers": [{"name": "<offset>", "fill": null}, {"name": "a", "fill": 2.5}],
        "target_expression": ["column", "<target>"], "offset_expression": ["column", "<offset>"]
    }"""
    encoder, table = Encoder.from_dict(json.loads(text)), {"a": [None, 7]}
    assert_array_equal(encoder.transform(table), [[2.5], [7]])
    assert_array_equal(encoder.offset(table, [3, 4]), [3, 4])
    for method in (encoder.offset, encoder.target):
        with pytest.raises(InputError, match="given as an array"):
            method(table)


def test_gaps_and_ranges_are_recorded():
    table = {"a": [None, *A[1:]], "b": B, "g": ["u", "v"] * 30}
    data = prepared(table, formula="I(a / b) + g", missing="impute")
    assert [variable.sources for variable in data.variables] == [("a", "b"), ("g",)]
    assert_array_equal(list(data.gaps.values()), [ROWS == 0])
    encoder = Encoder.from_dict(data.encoder.to_dict())
    batch = {"a": [None, 99, 0], "b": [1, 1, 0], "g": [None] * 3}
    reader = encoder.reader(batch, encoder.sources(), None)
    assert reader.emptied() == ["g"]
    ratio, _ = (reader.values(recipe.expressions[0]) for recipe in encoder.recipes)
    assert_array_equal(ratio, [np.median(A[1:]), 99, np.nan])
    assert (reader.filled(), reader.outside()) == ({"a": 1, "g": 3}, {"a": 1})


@pytest.mark.parametrize(
    ("values", "expected"),
    [([21345.67, 98761.23], (21340, 98770)), ([0.1, 0.3], (0.1, 0.3)), ([-7, -7], (-7, -7))],
)
def test_a_recorded_range_is_rounded_outwards(values, expected):
    assert prepared({"a": values}, [0, 1]).encoder.numbers[0].range == expected
