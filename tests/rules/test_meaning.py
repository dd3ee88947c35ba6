"""What a modeller may count on."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import exactlogit as el
from exactlogit.data.prepare import prepare
from exactlogit.plugin import CoefficientBound, Dataset, Row, Rule
from rules.cases import QUIET

POLICY = {"include": "noise1", "max_correlation": 0.8, "sign": "region:+"}


def select(frame, **options):
    result = el.select(frame, "y", **options, **QUIET)
    assert result.status == "optimal"
    return result


def assert_same_fit(found, expected):
    assert found.coef == pytest.approx(expected.coef, abs=1e-6)
    assert found.intercept == pytest.approx(expected.intercept, abs=1e-6)
    assert found.objective == pytest.approx(expected.objective, abs=1e-6)


def test_rows_of_zero_weight_change_nothing_not_even_bic(loans):
    # Counted, these rows would make debt and age correlate, and add a level.
    wild = loans.head(150).assign(debt=50.0, age=50.0, region="moon")
    padded = pd.concat([wild.assign(w=0), loans.assign(w=1)], ignore_index=True)
    found = select(padded, weights="w", criterion="bic", **POLICY)
    assert_same_fit(found, select(loans, criterion="bic", **POLICY))


def test_weight_two_is_a_repeated_row(loans):
    weighted = loans.assign(w=np.where(loans.index < 150, 2, 1))
    repeated = pd.concat([loans, loans.head(150)], ignore_index=True)
    assert_same_fit(select(weighted, weights="w", **POLICY), select(repeated, **POLICY))


@pytest.mark.parametrize("goal", [{"k": 3}, {"k": 5}, {"criterion": "bic"}])
def test_every_forced_variable_is_present(loans, goal):
    forced = ["noise2", "MDVP:RAP", "noise1"]
    assert set(forced) <= set(select(loans, include=forced, **goal).selected)


def test_a_group_does_not_depend_on_column_order(loans):
    rng, group = np.random.default_rng(0), ["noise1", "debt", "region"]
    expected = select(loans, k=4, together=group)
    assert set(group) <= set(expected.selected)
    for _ in range(5):
        shuffled = loans[rng.permutation(loans.columns)]
        assert_same_fit(select(shuffled, k=4, together=rng.permutation(group)), expected)


def test_at_least_one_of_two_noise_columns_selects_one(loans):
    noise = {"noise1", "noise2"}
    assert not noise & set(select(loans).selected)
    assert len(noise & set(select(loans, at_least=(1, noise)).selected)) == 1


@pytest.mark.parametrize(
    "labels", [(1, 2), (-1, 1), (0.0, 1.0), (False, True), ("no", "yes"), ("FALSE", "True")]
)
def test_all_label_encodings_give_the_same_fit(loans, labels):
    found = select(loans.assign(y=np.array(labels)[loans["y"]]), **POLICY)
    assert_same_fit(found, select(loans, **POLICY))


def test_an_interaction_brings_its_main_effects_by_default(loans):
    options = {"formula": "y ~ debt + noise1 * noise2", "include": "noise1:noise2"}
    assert set(select(loans, **options).selected) == {"debt", "noise1", "noise2", "noise1:noise2"}
    assert set(select(loans, hierarchy=False, **options).selected) == {"debt", "noise1:noise2"}


def test_a_sign_covers_a_categorical_or_one_of_its_columns(loans):
    whole = select(loans, include="region", sign="region:+").coef
    assert whole["region[west]"] == 0 < whole["region[north]"]
    one = select(loans, include="region", sign="region[north]:-").coef
    assert one["region[west]"] < 0 == one["region[north]"]


def test_bounds_that_exclude_zero_do_not_force_a_variable_in(loans):
    assert_same_fit(select(loans, bounds={"noise1": (2, 3)}), select(loans))
    forced = select(loans, bounds={"noise1": (2, 3)}, include="noise1")
    assert forced.coef["noise1"] == pytest.approx(2)


def test_an_arrays_columns_answer_to_their_numbers(loans):
    x = loans.select_dtypes("float").to_numpy()
    assert el.select(x, loans["y"], k=2, include=[5, "x6"], **QUIET).selected == ["x5", "x6"]
    with pytest.raises(el.InputError, match="Unknown variable '5'"):
        select(loans, include=5)


@pytest.mark.parametrize("coding", [1, -1])
def test_same_sign_is_the_better_of_the_two_signs_on_weights_of_evidence(loans, coding):
    def evidence(values):
        rate = loans["y"].groupby(pd.qcut(values, 4), observed=True).transform("mean")
        return coding * np.log(rate / (1 - rate))

    coded = loans.select_dtypes("float").apply(evidence).assign(y=loans["y"])
    coded["mix"] = coded["income"] + coded["salary"] + coded["debt"] ** 3 - coded["age"] / 2
    both = [select(coded, k=5, sign=sign) for sign in "+-"]
    found = select(coded, k=5, sign="same")
    assert_same_fit(found, min(both, key=lambda result: result.objective))
    assert min(coding * value for value in found.coef.values()) > 0


def test_same_sign_refuses_columns_that_disagree(loans):
    with pytest.raises(el.InputError, match="likelier with 'debt' and less likely with 'income'"):
        select(loans, sign="same")


@pytest.mark.parametrize("limit", [0, 0.2, 0.5, 0.9, 1])
def test_correlation_rows_forbid_exactly_the_correlated_pairs(limit):
    rng, p = np.random.default_rng(1), 530  # more columns than are handled at once
    x = (
        rng.standard_normal((40, p)) * rng.random(p)
        + rng.standard_normal((40, 30))[:, np.r_[:p] % 30]
    )
    weights = rng.integers(1, 5, 40)
    strong = np.abs(np.corrcoef(np.repeat(x, weights, axis=0).T)) > limit
    frame = pd.DataFrame((x + 1000) * 10.0 ** rng.integers(-150, 150, p))
    frame = frame.assign(tenth=0.1, third=1 / 3, level=np.where(x[:, 0] > 0, "high", "low"))
    dataset = prepare(frame, np.arange(40) % 2, el.Options(weights=weights))
    rows = list(el.MaxCorrelation(limit).restrictions(dataset))
    pairs = {pair for row in rows for pair in combinations(sorted(row.values), 2)}
    assert pairs == set(map(tuple, np.argwhere(np.triu(strong, 1)).tolist()))
    assert limit > 0 or len(rows) == 1


def test_a_limit_of_one_allows_duplicates(loans):
    loans["twin"] = 3 * loans["debt"] + 0.1
    assert {"debt", "twin"} <= set(select(loans, include="debt,twin", max_correlation=1).selected)


@dataclass(frozen=True)
class Cautious(Rule):
    """A third party's rule: no categoricals, and no coefficient beyond a limit."""

    limit: float

    def restrictions(self, dataset: Dataset):
        yield Row({v: 1 for v, each in enumerate(dataset.variables) if not each.numeric}, upper=0)
        for column in range(len(dataset.column_names)):
            yield CoefficientBound(column, -self.limit, self.limit)


def test_a_third_party_rule_works_like_ours(loans):
    expected = select(loans, exclude="region", bounds=(-1, 1))
    assert_same_fit(select(loans, rules=[Cautious(1)]), expected)
    with pytest.raises(el.RuleConflict, match=r"Cautious\(limit=1\)"):
        select(loans, rules=[Cautious(1)], include="region")


@pytest.mark.parametrize(
    ("labels", "asks"), [(("bad", "good"), True), (("no", "yes"), False), (("N", "Y"), False)]
)
def test_a_sign_is_not_applied_to_a_guessed_event(labels, asks):
    x = np.random.default_rng(0).standard_normal((100, 2))
    y = np.where(3 * x[:, 0] > x[::-1, 0], *labels)
    assert el.select(x, y, k=1, sign={"x0": "+"}, event=labels[0]).coef["x0"] > 0
    assert el.select(x, y, k=1, bounds=(-1, 1)).status == "optimal"
    with pytest.raises(el.InputError, match="`event`") if asks else nullcontext():
        el.select(x, y, k=1, sign={"x0": "+"})
