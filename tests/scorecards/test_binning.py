"""The bins, against enumeration and against tables made by pandas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import xlogy

from exactlogit import InputError, Options
from exactlogit.data.binning.partition import PRICE_WITHOUT_ORDER, Limits, best_partition
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare


def encoded(table, y="default", **options):
    return prepare(table, y, Options.parse({"binning": "woe", **options}))


def bins_of(table, y="default", **options):
    return {bins.name: bins for bins in encoded(table, y, **options).encoder.bins}


def rates(bins):
    ranges = len(bins.cuts) + 1
    return np.array(bins.events[:ranges]) / bins.rows[:ranges]


@pytest.mark.parametrize("seed", range(5))
def test_the_partition_is_the_best_of_all(seed):
    tally = np.random.default_rng(seed).integers(1, 40, (9, 2)).astype(float)

    def score(starts):
        joined = np.add.reduceat(tally, list(starts))
        rows = joined.sum(axis=1, keepdims=True)
        loglik = xlogy(joined, joined / rows).sum() - PRICE_WITHOUT_ORDER * len(starts)
        return loglik if rows.min() >= 50 else -np.inf

    every = [(0, *cuts) for n in range(4) for cuts in combinations(range(1, 9), n)]
    assert tuple(best_partition(tally, "any", Limits(4, 50))) == max(every, key=score)


@pytest.mark.parametrize(("most", "share"), [(8, 0.05), (3, 0.2), (20, 0.0)])
def test_bins_are_monotone_few_and_large_enough(loans, most, share):
    for bins in bins_of(loans, max_bins=most, min_bin_share=share).values():
        own = len(bins.groups) or len(bins.cuts) + 1
        steps = np.diff(bins.woe[:own])
        assert own <= most
        assert bins.rows[:own].min() >= max(share * len(loans), 10)
        assert (steps > 0).all() or (steps < 0).all()


def test_the_trend_is_the_users_to_set():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 3000)
    table = {"x": x, "y": random.random(3000) < 0.1 + 0.7 * x**2}
    steps = {t: np.diff(rates(bins_of(table, "y", trend=t)["x"])) for t in ("x=up", "down", "any")}
    assert set(np.sign(steps["x=up"])) == {1}
    assert set(np.sign(steps["down"])) == {-1}
    assert steps["any"][0] < 0 < steps["any"][-1]


def test_fixed_cuts_codes_and_gaps_have_the_textbooks_evidence(loans):
    options = {
        "cuts": {"income": [40000, 30000], "bureau_score": 650},
        "special": "bureau_score=-1",
    }
    data, bins = encoded(loans, **options), bins_of(loans, **options)
    places = {
        "income": np.where(loans.income.isna(), 3, np.digitize(loans.income, [30000, 40000])),
        "bureau_score": np.where(loans.bureau_score == -1, 2, loans.bureau_score >= 650),
    }
    for name, place in places.items():
        good, bad = pd.crosstab(place, loans.default, normalize="columns").to_numpy().T
        assert_allclose(data.x[:, data.position(name)], np.log(good / bad)[place])
        assert bins[name].information_value == pytest.approx((good - bad) @ np.log(good / bad))
        assert data.degrees[data.position(name)] == len(good) - 1
    assert bins["income"].labels[:4] == ["< 30000", "30000 to < 40000", ">= 40000", "(missing)"]


def test_a_few_gaps_are_neutral(loans):
    data = encoded(loans)
    assert (data.x[:4, data.position("housing")] == 0).all()


def test_rare_levels_stay_together_and_a_special_one_alone():
    level = np.repeat(["a", "b", "c", "odd", "r1", "r2"], [200, 200, 200, 20, 3, 3])
    share = pd.Series(level).map({"a": 0.1, "b": 0.7, "c": 0.1, "odd": 0.1, "r1": 0, "r2": 1})
    table = {"level": level, "y": np.arange(len(level)) % 10 < 10 * share}
    groups = bins_of(table, "y", special={"level": "odd"})["level"].groups
    assert groups == (("a", "c"), ("b", "r1", "r2"), ("odd",))


def test_cuts_are_round_and_a_common_value_can_stand_alone():
    random = np.random.default_rng(1)
    x = np.where(random.random(4000) < 0.6, 0, random.uniform(1, 1000, 4000))
    table = {"x": x, "y": random.random(4000) < np.where(x == 0, 0.1, 0.5 + x / 3000)}
    bins = bins_of(table, "y")["x"]
    assert bins.rows[0] == (x == 0).sum()
    assert all(cut % 10 == 0 for cut in bins.cuts[1:])


@pytest.mark.parametrize("x", [1e307 * np.linspace(-1, 1, 60), 5e-324 * np.arange(60)])
def test_a_column_that_separates_keeps_finite_evidence(x):
    bins = bins_of({"x": x, "y": np.arange(60) >= 30}, "y")["x"]
    assert -np.inf < bins.woe[len(bins.cuts)] < 0 < bins.woe[0] < np.inf


def test_a_weight_is_a_repeated_row_and_a_weight_of_0_has_no_say(loans):
    counts = np.random.default_rng(0).integers(0, 3, len(loans))
    assert bins_of(loans, weights=counts) == bins_of(loans.loc[loans.index.repeat(counts)])


@pytest.mark.parametrize("binning", ["woe", "bins", "thresholds"])
def test_other_rows_are_encoded_by_the_training_bins(loans, binning):
    data = encoded(loans, binning=binning)
    flipped = loans.assign(default=1 - loans.default)[:200]
    assert_allclose(held_out(data, flipped, None, Options(binning=binning)).x, data.x[:200])


def test_thresholds_are_yes_or_no_variables(loans):
    data = encoded(loans, binning="thresholds", cuts="income=30000,40000")
    columns = dict(zip(data.column_names, data.x.T, strict=True))
    assert (columns["income >= 40000"] == (loans.income >= 40000)).all()
    assert (columns["income is missing"] == loans.income.isna()).all()
    assert {"income >= 30000", "housing"} <= set(data.names)


def test_a_column_with_one_bin_is_pointed_out(loans):
    data = encoded(loans.assign(flat=1.0, empty=np.nan))
    assert any(note.startswith("No bins of") and "'empty'" in note for note in data.notes)
    assert not data.x[:, -2:].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cuts": "agee=30"}, "'age'"),
        ({"cuts": "age=young"}, "cut points are numbers"),
        ({"cuts": [30, 40]}, "name a column"),
        ({"cuts": "region=1"}, "holds categories"),
        ({"trend": "age=sideways"}, "'monotone', 'up', 'down' or 'any'"),
        ({"special": "age=unknown"}, "missing_marks"),
        ({"special": -1, "binning": None}, "Set `binning`"),
        ({"missing": "error"}, "Values are missing"),
    ],
)
def test_bad_options_are_refused_by_name(loans, options, message):
    with pytest.raises(InputError, match=message):
        encoded(loans, **options)


def test_undersampling_a_class_changes_no_bin(loans):
    undone = bins_of(loans, sampling_weights=np.where(loans.default, 1, 50))
    for name, bins in bins_of(loans).items():
        assert undone[name].labels == bins.labels
        assert_allclose(undone[name].woe, bins.woe, atol=1e-9)
