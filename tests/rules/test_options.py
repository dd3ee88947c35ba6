"""Each rule as an object, a keyword, a flag and a TOML key."""

import pickle
import shlex

import numpy as np
import pandas as pd
import pytest

import exactlogit as el
from exactlogit.data.prepare import prepare
from rules.cases import QUIET

WAYS = [
    (el.Include("noise1"), {"include": "noise1"}, "--include noise1", 'include = "noise1"'),
    (
        el.Include("MDVP:RAP", "height, cm"),
        {"include": ["MDVP:RAP", "height, cm"]},
        "--include MDVP:RAP --include 'height, cm'",
        'include = ["MDVP:RAP", "height, cm"]',
    ),
    (el.Exclude("debt"), {"exclude": {"debt"}}, "--exclude debt", 'exclude = ["debt"]'),
    (
        el.Together("debt", "height, cm"),
        {"together": ["debt", "height, cm"]},
        "--together 'height, cm,debt'",
        'together = [["debt", "height, cm"]]',
    ),
    (
        el.AtMostOne("debt", "age"),
        {"at_most_one": [("debt", "age")]},
        "--at-most-one debt,age",
        'at-most-one = ["debt", "age"]',
    ),
    (
        el.AtMost(2, "debt", "age", "region"),
        {"at_most": (2, ["debt", "age", "region"])},
        "--at-most 2:debt,age,region",
        'at_most = [{count = 2, of = ["debt", "age", "region"]}]',
    ),
    (
        el.AtLeast(1, "noise1", "MDVP:RAP"),
        {"at_least": {1: ["noise1", "MDVP:RAP"]}},
        "--at-least 1:MDVP:RAP,noise1",
        'at_least = [[1, ["noise1", "MDVP:RAP"]]]',
    ),
    (
        el.Requires("debt", "MDVP:RAP"),
        {"requires": {"debt": "MDVP:RAP"}},
        "--requires debt:MDVP:RAP",
        'requires = {debt = ["MDVP:RAP"]}',
    ),
    (el.MinSize(6), {"min_size": 6}, "--min-size 6", "min_size = 6"),
    (
        el.MaxCorrelation(0.001),
        {"max_correlation": 0.001},
        "--max-correlation 0.001",
        "max_correlation = 0.001",
    ),
    (
        el.Budget({"income": 5, "*": 1}, 4),
        {"cost": pd.Series({"income": 5, "*": 1}), "budget": 4},
        "--cost income=5 --cost '*=1' --budget 4",
        'budget = 4\n[cost]\nincome = 5\n"*" = 1',
    ),
    (
        el.Linear({"debt": 2, "height, cm": -1}, upper=1),
        {"linear": "2*debt <= height, cm + 1"},
        "--linear '2 debt - height, cm <= 1'",
        '[[linear]]\nterms = {debt = 2, "height, cm" = -1}\nupper = 1',
    ),
    (el.Sign("debt", "-"), {"sign": {"debt": -1}}, "--sign debt:-", 'sign.debt = "negative"'),
    (el.Sign("*", "-"), {"sign": "-"}, "--sign -", 'sign = "-"'),
    (
        el.Sign("*", "+", but="income"),
        {"sign": {"*": "+", "income": "-"}},
        "--sign + --sign income:-",
        'sign = ["income:-", "*:+"]',
    ),
    (
        el.Bounds("region[west]", -0.5),
        {"bounds": {"region[west]": (-0.5, None)}},
        "--bounds region[west]:-0.5:",
        'bounds = {"region[west]" = {lower = -0.5}}',
    ),
    (el.Bounds("*", -1, 1), {"bounds": (-1, 1)}, "--bounds -1:1", "bounds = [-1, 1]"),
]


@pytest.mark.parametrize(("rule", "keywords", "flags", "toml"), WAYS, ids=[way[2] for way in WAYS])
def test_every_way_to_state_a_rule_agrees(loans, fit, tmp_path, rule, keywords, flags, toml):
    file, config = tmp_path / "loans.csv", tmp_path / "run.toml"
    loans.to_csv(file, index=False)
    config.write_text(toml)
    expected = el.select(loans, "y", rules=rule, **QUIET)
    assert expected.objective > el.select(loans, "y", **QUIET).objective + 0.1
    for found in (
        el.select(loans, "y", **keywords, **QUIET).to_dict(),
        fit(file, "--target", "y", *shlex.split(flags)),
        fit(file, "--target", "y", "--config", config),
    ):
        assert found["coef"] == pytest.approx(expected.coef, abs=1e-6)
    assert {pickle.loads(pickle.dumps(rule))} == {rule}


def stated(columns, **keywords):
    frame = pd.DataFrame(np.random.default_rng(0).random((20, len(columns))), columns=columns)
    options = el.Options.parse(keywords)
    assert el.Options.parse(dict(options)) == options
    return list(options.rules_for(prepare(frame, np.arange(20) % 2, options)))


NAMES = ["a", "b", "c", "a:b", "b:c", "a-b", "x,y", "2020", "2020 sales"]


@pytest.mark.parametrize(
    ("keywords", "rules"),
    [
        ({"include": None, "together": [], "sign": None, "cost": None}, []),
        ({"include": "a, x,y"}, [el.Include("a"), el.Include("x,y")]),
        ({"include": pd.Index(["a"])}, [el.Include("a")]),
        ({"exclude": (name for name in "ab")}, [el.Exclude("a"), el.Exclude("b")]),
        ({"together": ["a,b", "c,x,y"]}, [el.Together("a", "b"), el.Together("c", "x,y")]),
        ({"together": {"first": ["a", "b"]}}, [el.Together("a", "b")]),
        ({"at_most_one": np.array([["a", "b"]])}, [el.AtMostOne("a", "b")]),
        ({"at_least": ["2:a,a,a:b"]}, [el.AtLeast(2, "a", "a:b")]),
        ({"at_most": {"count": 1, "of": "a,b"}}, [el.AtMost(1, "a", "b")]),
        ({"requires": ("a:b", "a")}, [el.Requires("a:b", "a")]),
        ({"requires": ("a:b", "b:c")}, [el.Requires("a", "b"), el.Requires("b", "c")]),
        ({"requires": [("a", ["b", "c"])]}, [el.Requires("a", "b", "c")]),
        ({"requires": "a:b:a,b"}, [el.Requires("a:b", "a", "b")]),
        ({"requires": "a -> b:c"}, [el.Requires("a", "b:c")]),
        ({"sign": "a:b,c:+"}, [el.Sign("a:b", "+"), el.Sign("c", "+")]),
        ({"sign": -1}, [el.Sign("*", "-")]),
        ({"sign": ["same", "a:-"]}, [el.SameSign(but="a"), el.Sign("a", "-")]),
        ({"bounds": "a:b::2"}, [el.Bounds("a:b", upper=2)]),
        ({"bounds": {"a": [-np.inf, 2]}}, [el.Bounds("a", upper=2)]),
        ({"linear": "a-b + a - b=1"}, [el.Linear({"a-b": 1, "a": 1, "b": -1}, 1, 1)]),
        ({"linear": "-1.5e1*a+2c+a>=-1e1"}, [el.Linear({"a": -14, "c": 2}, lower=-10)]),
        (
            {"linear": "2020 sales + `2020` <= 2020"},
            [el.Linear({"2020 sales": 1, "2020": 1}, upper=2020)],
        ),
        (
            {"linear": "1 <= a + b <= 2"},
            [el.Linear({"a": 1, "b": 1}, lower=1), el.Linear({"a": 1, "b": 1}, upper=2)],
        ),
    ],
)
def test_natural_forms(keywords, rules):
    assert stated(NAMES, **keywords) == rules


def test_a_requirement_that_reads_two_ways_is_refused():
    with pytest.raises(el.InputError, match="'a->b:c' or 'a:b->c'"):
        stated(NAMES, requires="a:b:c")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"include": "incme"}, "Unknown variable 'incme'. Did you mean 'income'"),
        ({"together": "age,heigth"}, "Unknown variable 'heigth'"),
        ({"requires": "MDVP:RAP:dept"}, "Did you mean 'debt'"),
        ({"linear": "age + dept <= 1"}, "Did you mean 'debt'"),
        ({"cost": {"dept": 1}, "budget": 1}, "Did you mean 'debt'"),
        ({"sign": "region[wets]:+"}, r"Did you mean 'region\[west\]'"),
        ({"sign": "region[east]:+"}, "reference level"),
        ({"include": "region[west]"}, "Name 'region' instead"),
        ({"together": "age"}, "'age' stands alone"),
        ({"at_most": "age,debt"}, "Write it as '2:A,B,C'"),
        ({"at_most": "1.5:age,debt"}, "whole number"),
        ({"at_least": (-1, ["age"])}, "at least 0"),
        ({"requires": "age"}, "Write it as 'A:B'"),
        ({"requires": "age:"}, "Write it as 'A:B'"),
        ({"sign": "age"}, r"Write it as 'A:\+'"),
        ({"sign": "MDVP:RAP"}, r"Write it as 'A:\+'"),
        ({"sign": {"age": "up"}}, "sign of 'age' must be"),
        ({"bounds": "age:1"}, "Write it as 'A:LOW:HIGH'"),
        ({"bounds": {"age": 1}}, "Write it as 'A:LOW:HIGH'"),
        ({"bounds": "age:2:1"}, r"lower bound on 'age' \(2\) is above"),
        ({"bounds": {"age": (np.nan, 1)}}, "finite number"),
        ({"bounds": {"age": (np.inf, None)}}, "finite number"),
        ({"linear": "age + debt < 2"}, "Cannot read the linear rule"),
        ({"linear": "age debt <= 2"}, "Cannot read the linear rule"),
        ({"linear": "age <="}, "Cannot read the linear rule"),
        ({"linear": {"terms": {"age": 1}, "max": 1}}, "in the option 'linear'"),
        ({"cost": {"age": 1}}, "'cost' and 'budget' together"),
        ({"budget": 3}, "'cost' and 'budget' together"),
        ({"cost": {"age": -1}, "budget": 1}, "cost of 'age' must be at least 0"),
        ({"max_correlation": 80}, "max_correlation"),
        ({"rules": ["age"]}, "instance of Rule"),
    ],
)
def test_bad_rules_name_the_cause(loans, keywords, message):
    with pytest.raises(el.InputError, match=message):
        el.select(loans, "y", **keywords, **QUIET)
