"""The query against `predict`, row by row, on the real databases."""

import itertools
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from exactlogit import InputError, select
from exactlogit.data.encoding.expressions import OPERATIONS, evaluate
from exactlogit.deploy.sql.arithmetic import TEMPLATES
from exactlogit.deploy.sql.syntax import INFINITY, identifier, is_blank
from exactlogit.runtime.outputs import printable

pytestmark = pytest.mark.filterwarnings("ignore:There are fewer than 10 events")

SERVER = "EXACTLOGIT_TEST_POSTGRES"
DOUBLE, TEXT = "DOUBLE PRECISION", "VARCHAR"
EXTREMES = [0, 1, -1, 0.5, 2, -3, 8, 1000, 710, -746, 1e-20, 1e200, -1e-200, 1.7e308, 5e-324]


class Database:
    def __init__(self, name, connection):
        self.name, self.connection = name, connection

    def load(self, columns, types, table="data"):
        """A table of these lists, with a column `n` that numbers its rows."""
        declared = ", ".join(f"{identifier(name)} {types[name]}" for name in columns)
        self.connection.execute(f"DROP TABLE IF EXISTS {identifier(table)}")
        self.connection.execute(f"CREATE TEMP TABLE {identifier(table)} (n INTEGER, {declared})")
        rows = [(n, *row) for n, row in enumerate(zip(*columns.values(), strict=True))]
        if self.name == "sqlite":
            rows = [[str(c) if isinstance(c, Decimal) else c for c in row] for row in rows]
        marks = ", ".join(["%s" if self.name == "postgres" else "?"] * len(rows[0]))
        values = ", ".join([f"({marks})"] * len(rows))
        insert = f"INSERT INTO {identifier(table)} VALUES {values}"
        self.connection.execute(insert, [cell for row in rows for cell in row])

    def last_column(self, query):
        rows = sorted(self.connection.execute(query).fetchall(), key=lambda row: row[0])
        assert all(row[-1] == row[-1] for row in rows), "NaN where NULL is due"
        return np.array([row[-1] for row in rows], float)

    def score(self, model, frame, table="data", **options):
        kinds = {"f": DOUBLE, "i": "BIGINT", "b": "BOOLEAN"}
        types = {name: kinds.get(frame[name].dtype.kind, TEXT) for name in frame}
        self.load(frame.astype(object).where(frame.notna(), None).to_dict("list"), types, table)
        return self.last_column(model.to_sql(table, **options))

    def check(self, model, kind, cells, name="x"):
        """Each cell must score as it does alone in `predict`. Returns the probabilities."""
        self.load({name: cells}, {name: kind})
        expected = [predicted(model, {name: [cell]}) for cell in cells]
        scored = self.last_column(model.to_sql())
        wrong = ~np.isclose(scored, expected, rtol=1e-11, atol=0, equal_nan=True)
        assert not [(cells[i], scored[i], expected[i]) for i in np.flatnonzero(wrong)]
        return scored


def predicted(model, row):
    try:
        return model.score(row).probability[0]
    except InputError:
        return np.nan


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif request.param == "duckdb":
        connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
    elif SERVER in os.environ:
        connection = pytest.importorskip("psycopg").connect(os.environ[SERVER], autocommit=True)
        connection.execute("SET jit = off")  # or each small query is compiled for a second
    else:
        pytest.skip(f"no PostgreSQL server: set {SERVER} to a connection string, as .ci/run does")
    with closing(connection):
        yield Database(request.param, connection)


def model_of(values, formula="y ~ x", **options):
    """A model of one column `x`, in which each value has its own share of events."""
    x = [value for value in values for _ in range(len(values) + 2)]
    y = [int(row <= place) for place in range(len(values)) for row in range(len(values) + 2)]
    return select({"x": x, "y": y}, formula=formula, k=1, min_size=1, **options).model


def test_any_name_and_label_stays_text(database, awkward):
    long = "é" * 40
    awkward[f"{awkward.columns[2]} (level)"] = awkward.index % 5
    awkward[long] = np.resize(["a\\", "b\\'", "%s"], len(awkward))
    awkward = awkward.assign(inf=awkward.index % 7, x1=awkward.index % 11)
    model = select(awkward, "y", k=8, min_size=8).model
    awkward = awkward[:30]
    expected = model.score(awkward).probability
    for table in ('my "table"', "cells"):
        assert_allclose(database.score(model, awkward, table), expected, rtol=1e-12)


def test_backslashes_are_safe_where_they_are_escapes(database):
    levels = ["a\\", "b\\'); --", "\\\\n"]
    if database.name == "postgres":
        database.connection.execute("SET standard_conforming_strings = off")
    try:
        assert len(set(database.check(model_of(levels), TEXT, levels))) == 3
    finally:
        if database.name == "postgres":
            database.connection.execute("RESET standard_conforming_strings")


def test_every_operation_gives_numpys_value_at_the_extremes(database):
    assert TEMPLATES.keys() == OPERATIONS.keys()
    values = [*map(float, EXTREMES), 2.0**29, np.inf, -np.inf, None]
    a, b = zip(*itertools.product(values, values), strict=True)
    database.load({"a": a, "b": b}, {"a": DOUBLE, "b": DOUBLE})
    given = {"a": np.array(a, float), "b": np.array(b, float)}
    for name, template in TEMPLATES.items():
        operands = [("column", "a"), ("column", "b")][: OPERATIONS[name].nin]
        expected = evaluate((name, *operands), lambda _, column: given[column])
        query = f"SELECT n, {template.format('a', 'b')} FROM data, (SELECT {INFINITY} AS inf) AS i"
        compared = (name != "**") | (given["a"] != -np.inf)  # only NumPy has roots of -infinity
        scored = database.last_column(query)
        assert_allclose(scored[compared], expected[compared], rtol=1e-14, err_msg=name)


def test_a_formula_of_every_operation(database, loans):
    terms = [
        "I(age / count)",
        "I((age > 40) / ((count <= 2) + (age >= 30) + (noise < 9)))",
        "I((count == 1) | ((count != 2) & (region == 'West')))",
        "I(log(age) - log1p(count) * log2(income) + log10(age) - -1)",
        "I(sqrt(abs(noise)) + exp(-noise) + sin(age) * cos(age) + 0 * age + age**0)",
        "I(floor(noise) * ceil(noise) + maximum(noise, 0) - minimum(count, 2))",
        "poly(scale(income), 2) + age:region + region:C(count) + offset(shift / 2)",
    ]
    model = select(loans, formula="y ~ " + " + ".join(terms), k=9, min_size=9).model
    loans = loans[:60]
    assert_allclose(database.score(model, loans), model.score(loans).probability, atol=1e-12)


@pytest.mark.parametrize(
    "term", ["x", "log(x)", "I(1 / x)", "minimum(3 / x, 2)", "poly(x, 2)", "floor(log10(x))"]
)
def test_no_float_fails_the_query(database, term):
    cells = [*map(float, EXTREMES), 1e5, -1e5, np.inf, -np.inf, np.nan, None]
    scored = database.check(model_of([1, 2, 5, 30], f"y ~ {term}"), DOUBLE, cells)
    assert np.isnan(scored[-4:]).all()
    assert np.isfinite(scored[1])


def test_a_float_is_read_to_its_last_digit(database):
    model = model_of([0.1, 0.5], "y ~ I(x > 0.3)")
    assert len(set(database.check(model, DOUBLE, [0.3, 0.1 + 0.2]))) == 2


def test_gaps_and_sentinels_are_filled_in_whatever_the_type(database):
    model = model_of([1, 2, 5, 30], missing="impute", missing_marks={"x": [-999, "none"]})
    for kind, cells in {
        "NUMERIC(12, 2)": [Decimal("-999.00"), None, Decimal("2.25")],
        "INTEGER": [-999, None, 2],
        DOUBLE: [-999.0, np.nan, 2.25, np.inf],
        TEXT: ["-999.00", " NONE", "2.25", "-9.99e2", "", "NaN", "NA"],
    }.items():
        first, second, third, *_ = database.check(model, kind, cells)
        assert first == second != third
    gaps = model_of([1, None], "y ~ missing(x)", missing="impute", missing_marks=["-999", "inf"])
    database.check(gaps, DOUBLE, [-999.0, np.nan, np.inf, -np.inf, 1.0, None])


@pytest.mark.parametrize("decimal", [None, ".", ","])
def test_numbers_stored_as_text(database, decimal):
    cells = (
        "12| 7.5\t|+3|-.5|5.|1e1|2.5E-1|\u22124|\u00a06|007|0.0|true|FALSE|1,5|1.588|1,588|0,588"
    )
    cells += "|1,234.5|1.234,5|1 234|1'234.5|1,234,567|12,34,567|1,234 567|01,234.5|1234,567.5"
    cells += "|old|-|.|e5|1e|1e+|1e5x|--1|1-|1.2.3|1..2|1 2|0x10|1_0|inf|-Infinity|1e999|1e-999|$5"
    cells = [*cells.split("|"), "9" * 400, "0." + "0" * 400 + "1", "0e999", "1e" + "9" * 400]
    model = model_of([1, 200, 500, 3000], decimal=decimal)
    if decimal is None:  # their neighbours settle these two
        cells = [cell for cell in cells if cell not in ("1.588", "1,588")]
    assert np.isfinite(database.check(model, TEXT, cells)[:13]).all()
    database.check(model, DOUBLE, [1.588, 1234.5])
    database.check(model, "NUMERIC(9, 3)", [Decimal("1.588")])


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1.588", "950"], [np.nan, 950]),
        (["1.588", "0.125"], [1.588, 0.125]),
        (["1,588", "2,000.50"], [1588, 2000.5]),
        (["1,588", "0.5"], [np.nan, 0.5]),
    ],
)
def test_a_doubtful_mark_is_settled_by_its_column_or_not_at_all(database, cells, meant):
    model, frame = model_of([1, 200, 500, 3000]), pd.DataFrame({"x": cells})
    assert np.isnan(predicted(model, frame)) == np.isnan(meant[0])
    assert_allclose(database.score(model, frame), [predicted(model, {"x": [x]}) for x in meant])


def test_currency_and_percent_signs(database):
    dollars = model_of(["$1", "$200", "$52,300", "$70,000"], missing="impute", missing_marks="-999")
    cells = ["$52,300", "-$5", "$-5", "($5)", "5 $", "$ 7.25", "12", "-$999.00", "-999,00"]
    others = ["\u20ac5", "1$2", "$", "(5)", "$5$", "5%"]
    assert np.isfinite(database.check(dollars, TEXT, [*cells, *others])[: len(cells)]).all()
    percent = model_of(["1%", "7.25%", "20%"])
    assert np.isfinite(database.check(percent, TEXT, ["7.25%", "3 %", "-1%", "$3"])[:3]).all()
    database.check(percent, DOUBLE, [7.25])


def test_booleans_as_numbers_and_as_levels(database):
    for model in (model_of([False, True]), model_of([False, True], categorical="x")):
        for kind, cells in [("BOOLEAN", [True, False]), ("INTEGER", [1, 0]), (TEXT, ["TRUE", "0"])]:
            assert_allclose(database.check(model, kind, [*cells, None]), [0.5, 0.25, np.nan], 1e-6)


def test_levels_match_as_they_do_in_python(database):
    levels = ["New York", "Île", "Straße", "ЖИЛИЩЕ", "Aa", "AA", "3", "1.10", "1.1"]
    model = model_of(levels, categorical="x", missing="impute")
    others = " new york\r\n|NEW\u00a0 YORK|New\u200b York|NewYork|îLE|I\u0302le|Ile|STRASSE|жилище"
    others += "|aa|3.00|03|1.100|NA|n/a||Mars|nan"
    assert np.isfinite(database.check(model, TEXT, [*levels, *others.split("|"), None])[:10]).all()
    codes = model_of([1, 2, 3], categorical="x")
    database.check(codes, "NUMERIC(5, 2)", [Decimal("2.00"), Decimal("2.50")])
    database.check(codes, DOUBLE, [3.0, np.nan, np.inf])


def test_an_unseen_level_can_be_left_blank_or_scored_as_the_reference(database, loans):
    model = select(loans, formula="y ~ age * region", k=3, min_size=3).model
    new = loans.assign(region=loans.region.mask(loans.index < 5, "South"))
    as_east = model.score(new.replace({"South": "East"})).probability
    for unseen, expected in [("reference", as_east), ("blank", [np.nan] * 5 + [*as_east[5:]])]:
        assert_allclose(model.predict_proba(new, unseen=unseen), expected, rtol=1e-14)
        assert_allclose(database.score(model, new, unseen=unseen), expected, rtol=1e-13)


def test_a_table_with_an_emptied_column_is_not_scored(database):
    model = model_of([1, 2, 5], missing="impute", missing_marks=["-999"])
    for cells, refused in [([None, -999.0], True), ([None, 2.0], False), ([None], False)]:
        frame = pd.DataFrame({"x": cells}, dtype=float)
        assert np.isnan(predicted(model, frame)) == refused
        assert np.isnan(database.score(model, frame)).tolist() == [refused] * len(cells)


def test_the_intercept_alone_scores_every_row(database, loans):
    model = select(loans, "y", k=0).model
    assert_allclose(database.score(model, loans[:3]), [loans.y.mean()] * 3)
    assert database.score(replace(model, intercept=800.0), loans[:1]) == [1]


def test_the_query_can_be_copied_from_a_terminal(database):
    model = model_of([1, 10, 200], categorical="x")
    shown = "".join(c if is_blank(c) else printable(c) for c in model.to_sql()).expandtabs()
    database.load({"x": ["1", "10", "200"]}, {"x": TEXT})
    assert_allclose(database.last_column(shown), [0.2, 0.4, 0.6], rtol=1e-6)


def test_a_missing_column_is_an_error(database, loans):
    with pytest.raises(Exception, match="income"):
        database.score(select(loans, "y", k=3).model, loans[:3].drop(columns="income"))
