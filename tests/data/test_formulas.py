"""Names, operators and sizes in formulas."""

import numpy as np
import pandas as pd
import pytest
from formulaic.parser import DefaultFormulaParser
from numpy.testing import assert_allclose, assert_array_equal

from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, TooLarge

rng = np.random.default_rng(0)
A, B, C, D = rng.uniform(1, 9, (4, 60))
Y = rng.integers(0, 2, 60)
TABLE = {"a": A, "b": B, "c": C, "Leak": D, "y": Y}


def prepared(formula, table=TABLE, **options):
    return prepare(table, None, DataOptions(formula=formula, **options))


@pytest.mark.parametrize(
    "right",
    [
        ".**3 - a:b",
        "(c + a + b)^5",
        "a * b * c - b",
        "(a + b) / (c + Leak)",
        "a %in% b",
        "b:a + a:b + a:a",
        "-a + . - (b + c) + c",
        "0 + a + 1",
        "log( a ):(b + I(c*2.5e-1)) + {a+b}",
    ],
)
def test_terms_are_formulaic_s_in_its_order(right):
    context = {"__formulaic_variables_available__": list(TABLE)}
    terms = DefaultFormulaParser().get_terms(f"y ~ {right}", context=context).rhs
    expected = [":".join(factor.expr for factor in term.factors) for term in terms if term != "1"]
    assert list(prepared(f"y ~ {right}").names) == expected


@pytest.mark.parametrize(
    "right", [". - leak", ". - `LEAK`", ". + log(Leak) - log(leak) - Leak", "A + a + b + c - leak"]
)
def test_a_name_in_another_case_is_the_same_column(right):
    assert prepared(f"Y ~ {right}").names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("right", "message"),
    [
        (". - Laek", "Did you mean 'Leak'"),
        (". - a:Laek", "Did you mean 'Leak'"),
        (". - log(Laek)", "Did you mean 'Leak'"),
        (". - C(Leak)", "none of its terms"),
        ("a + 2", "backticks"),
        ("a ** b", "whole number"),
        ("a | b", "Cannot read"),
        ("log(`a)", "Cannot read"),
        ("poly(a, degree=2)", "cannot compute"),
    ],
)
def test_what_cannot_be_meant_is_refused(right, message):
    with pytest.raises(InputError, match=message):
        prepared(f"y ~ {right}")


@pytest.mark.parametrize(
    "name", ["lambda", "1", "0", ".", "_0", "a:b", "it's (a)", "a\\b", "x & y", "C(x)", "log", "in"]
)
def test_backticks_protect_any_name(name):
    table = {name: A, "b": B, "y": Y}
    data = prepared(f"y ~ . + log(`{name}`) + `{name}`:b", table)
    assert data.names == (name, "b", f"log({name})", f"{name}:b")
    assert_allclose(data.x.T, [A, B, np.log(A), A * B])
    assert prepared(f"y ~ . - `{name}`", table).names == ("b",)


def test_names_that_begin_alike():
    data = prepared("y ~ I(`inc 10` / `inc 1`)", {"inc 1": A, "inc 10": B, "y": Y})
    assert_allclose(data.x[:, 0], B / A)


def test_a_level_may_hold_anything():
    bands = np.where(A > 5, "(5, 9] & `up`", "low")
    data = prepared("y ~ I('(5, 9] & `up`' == band)", {"band": bands, "y": Y})
    assert_array_equal(data.x[:, 0], A > 5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 5 & flag", (A > 5) & (D > 4)),
        ("flag & a > 5", (A > 5) & (D > 4)),
        ("a > 5 | b < 3 & c >= 2", (A > 5) | ((B < 3) & (C >= 2))),
        ("(a > 5 | b < 3) & c >= 2", ((A > 5) | (B < 3)) & (C >= 2)),
        ("flag == (a > 5 & b < 3)", (D > 4) == ((A > 5) & (B < 3))),
    ],
)
def test_comparisons_come_before_and_and_or(text, expected):
    assert_array_equal(prepared(f"y ~ I({text})", TABLE | {"flag": D > 4}).x[:, 0], expected)


def wide(columns):
    return pd.DataFrame(rng.normal(size=(60, columns))).add_prefix("v").assign(y=Y)


@pytest.mark.parametrize("right", [".**4", ".**99999999", ".*.*.*.", "(.**2):(.**2)"])
def test_an_explosion_of_terms_is_refused(right):
    with pytest.raises(InputError, match="too many terms"):
        prepared(f"y ~ {right}", wide(100))


def test_a_high_power_of_few_columns_and_a_long_sum():
    assert len(prepared("y ~ .**20", wide(8)).names) == 2**8 - 1
    table = wide(1500)
    assert len(prepared("y ~ " + " + ".join(table.columns[:-1]), table).names) == 1500


def test_an_encoding_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("exactlogit.runtime.memory.free_memory", lambda: 2**26)
    rows = np.arange(20_000)
    with pytest.raises(TooLarge, match="20,000 rows as 999 columns"):
        prepared("y ~ C(g)", {"g": rows % 1000, "y": rows % 2})
