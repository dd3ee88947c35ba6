"""Formulas, and the encoder that repeats them on new tables."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.linalg import matrix_rank
from numpy.testing import assert_allclose, assert_array_equal

from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "a": rng.normal(size=90),
        "net pay": rng.uniform(1, 9, 90),
        "g": rng.choice(list("uvw"), 90),
        "h": rng.integers(1, 4, 90),
        "y": rng.integers(0, 2, 90),
    }
)


def prepared(formula, table=TABLE, **options):
    return prepare(table, None, DataOptions(formula=formula, **options))


@pytest.mark.parametrize(
    "right",
    [
        "a * g",
        "a:g",
        "g * C(h)",
        "g:C(h)",
        "g / a",
        "(a + g + h)**2",
        "poly(a, 3) + log(`net pay`)",
    ],
)
def test_columns_span_what_formulaic_builds(right):
    ours = np.column_stack([np.ones(90), prepared(f"y ~ {right}").x])
    theirs = model_matrix(right, TABLE).to_numpy(float)
    assert ours.shape == theirs.shape
    assert matrix_rank(ours) == matrix_rank(np.hstack([ours, theirs])) == ours.shape[1]


def test_transformations_and_offset():
    data = prepared("I(h > 1) ~ scale(a) + I(-a**2 / 2) + I(g != 'v') + offset(np.log(`net pay`))")
    a = TABLE.a
    assert_allclose(data.x.T, [(a - a.mean()) / a.std(), -(a**2) / 2, TABLE.g != "v"])
    assert_allclose(data.offset, np.log(TABLE["net pay"]))
    assert_array_equal(data.y, TABLE.h > 1)


def test_hierarchy():
    data = prepared("y ~ . + a:g", drop="h")
    assert data.names == ("a", "net pay", "g", "a:g")
    assert data.variables[-1].requires == ("a", "g")
    assert prepared("y ~ a * g", hierarchy=False).variables[-1].requires == ()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a +", "Cannot read the formula"),
        ("y ~ aa", "Did you mean 'a'"),
        ("y ~ a - 1", "intercept"),
        ("y ~ log(a)", "undefined or infinite in the row with index"),
        ("y ~ log(g)", "'g' should hold numbers"),
        ("y ~ a + I(2 * y)", "cannot also be a feature"),
        ("y ~ print(a)", "cannot compute"),
        ("a + g", "one target"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(InputError, match=message):
        prepared(formula)


def test_a_saved_encoder_repeats_the_training_columns(tmp_path):
    table = TABLE.assign(a=TABLE.a.mask(TABLE.index < 3))
    data = prepared("y ~ scale(a) * g + C(h) + offset(`net pay`)", table, missing="impute")
    saved = Encoder.from_dict(json.loads(json.dumps(data.encoder.to_dict(), allow_nan=False)))
    assert saved == data.encoder == pickle.loads(pickle.dumps(data.encoder))
    table.iloc[:5, ::-1].astype({"h": float}).to_csv(path := tmp_path / "new.csv", index=False)
    assert_allclose(saved.transform(path), data.x[:5])
    assert_allclose(saved.offset(path), data.offset[:5])
    assert_array_equal(saved.target(path), data.y[:5])


def test_only_the_columns_asked_for_are_needed():
    encoder = prepared("y ~ .").encoder
    assert_array_equal(encoder.transform({"g": ["w", "u"]}, ["g"]), [[0, 1], [0, 0]])
    assert encoder.transform({"g": ["w", "u"]}, []).shape == (2, 0)
    with pytest.raises(InputError, match=r"lacks a column.*'a'"):
        encoder.transform({"g": ["w"]})
    with pytest.raises(InputError, match="'z' in row 1"):
        encoder.transform({"g": ["w", "z"]}, ["g"])
    with pytest.raises(InputError, match="'a' has no value in row 0"):
        encoder.transform({"a": [None]}, ["a"])


def test_an_array_is_matched_by_position():
    data = prepared("y ~ .")
    assert_array_equal(data.encoder.transform(TABLE.to_numpy()[:, :-1]), data.x)
    with pytest.raises(InputError, match="2 columns without names"):
        data.encoder.transform(np.ones((3, 2)))


@pytest.mark.parametrize("tree", [["eval", 1], ["column", "b"], ["is", "g", "z"], ["log"], "a"])
def test_a_damaged_encoding_is_refused(tree):
    saved = prepared("y ~ a + g").encoder.to_dict()
    saved["recipes"][0]["expressions"] = [tree]
    with pytest.raises(InputError, match="saved encoding"):
        Encoder.from_dict(saved)


def test_names_with_dots():
    data = prepared("y ~ log(net.pay)", TABLE.rename(columns={"net pay": "net.pay"}))
    assert_allclose(data.x[:, 0], np.log(TABLE["net pay"]))
