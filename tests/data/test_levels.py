"""One level has many spellings, and two labels have one event."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from exactlogit.data.options import DataOptions
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError

SPELLINGS = ["Far\u00a0North", "Far North", "far  north", "FAR\tNORTH", "Far \u200bNorth"]
REGION = np.array([*SPELLINGS, "South", "south", "South"] * 5)
NORTH = np.arange(40) % 8 < 5
Y = np.arange(40) % 3 == 0


def prepared(table, y=Y, **options):
    return prepare(table, y, DataOptions.parse(options))


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ~NORTH),
        ({"categorical": "region"}, ~NORTH),
        ({"reference": {"Region": "SOUTH"}}, NORTH),
        ({"formula": "C(region)"}, ~NORTH),
        ({"formula": "I(region == 'far north')"}, NORTH),
        ({"formula": "I('south' != region)"}, NORTH),
    ],
)
def test_levels_are_merged_on_every_route(options, expected, dtype):
    table = pd.DataFrame({"region": REGION}, dtype=dtype)
    data = prepared(table, **options)
    assert_array_equal(data.x.T, [expected])
    assert_array_equal(data.encoder.transform(table), data.x)
    assert "merged in 'region'" in data.notes[0]


def test_a_level_takes_its_plainly_spaced_spelling():
    data = prepared({"region": REGION}, reference={"region": "South"})
    assert data.column_names == ("region[Far North]",)


def test_levels_are_merged_in_the_target():
    table = {"a": np.sin(np.arange(40)), "region": REGION}
    assert_array_equal(prepared(table, "region", event="far north").y, NORTH)
    data = prepared(table, None, formula="I(region == 'Far North') ~ .")
    assert_array_equal([data.y, data.encoder.target(table)], [NORTH, NORTH])


@pytest.mark.parametrize(
    "options", [{}, {"reference": {"g": "aa"}}, {"formula": "C(g)"}, {"formula": "I(g == 'aa')"}]
)
def test_short_codes_are_two_levels_only_if_declared(options):
    table = {"g": ["AA", "Aa", "aa", "aa"] * 10}
    with pytest.raises(InputError, match="'AA', and 'Aa'"):
        prepared(table, **options)
    assert len(prepared(table, categorical="g", **options).encoder.categories[0].levels) == 3


@pytest.mark.parametrize(
    ("event", "other", "guess"),
    [
        ("ckd", "notckd", False),
        ("event", "nonevent", False),
        ("case", "nonevent", False),
        ("Default", "NoDefault", False),
        ("heart disease", "noheartdisease", False),
        ("Fraudulent", "NotFraud", False),
        ("normal", "abnormal", True),
        ("notified", "missed", True),
        ("not paid", "no claim", True),
    ],
)
def test_a_negation_is_the_non_event(event, other, guess):
    data = prepared({"a": np.sin(np.arange(40))}, np.where(Y, event, other))
    assert (data.event, data.non_event, data.event_is_a_guess) == (event, other, guess)
