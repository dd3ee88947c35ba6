"""The objective is that of the user's own numbers, and rounding is charged to every subset."""

from itertools import product

import numpy as np
import pytest

from exactlogit import InputError, select
from exactlogit.numerics import Fitter, standardise
from exactlogit.numerics.dependence import dependence_of
from exactlogit.numerics.snapping import snapped
from oracle import least_loss

USELESS = np.array([1.0, 2, 1, 2, 1, 2, 1, 2])
USEFUL = np.array([1.0, 1, 1, 2, 1, 2, 2, 2])
LABELS = np.arange(8) >= 4
BEST = 8 * np.log(4) - 6 * np.log(3)  # two groups of four, each split three to one


@pytest.mark.parametrize("unit", [1e-30, 1e-10, 0.1, 1, 1e20])
@pytest.mark.parametrize("codes", [[1e10], [9999999999, 9999999], [1e30, 1e18, 1e9]], ids=str)
@pytest.mark.parametrize("useful", [0, 1])
def test_shared_codes_hide_no_column_in_any_unit(codes, unit, useful):
    columns = [np.append(values, codes) for values in (USELESS, USEFUL)]
    x = unit * np.column_stack(columns if useful else columns[::-1])
    result = select(x, np.append(LABELS, [True] * len(codes)), k=1)
    assert (result.status, result.selected) == ("optimal", [f"x{useful}"])
    assert result.objective == pytest.approx(BEST, abs=1e-6)


@pytest.mark.parametrize("code", [1e9, 1e17, 1e40])
def test_a_code_in_most_rows_leaves_the_others_their_digits(code):
    x = np.column_stack([np.append(USEFUL, [code] * 30), np.arange(38) % 5])
    result = select(x, np.append(LABELS, [True] * 30), k=1)
    assert (result.status, result.objective) == ("optimal", pytest.approx(BEST, abs=1e-6))


def test_a_value_beyond_double_precision_is_refused_by_name():
    x = np.column_stack([np.append(USELESS, 1), np.append(USEFUL, 1e300)])
    with pytest.raises(InputError, match=r"'x1' holds values such as 1e\+300"):
        select(x, np.append(LABELS, True), k=1)


@pytest.mark.parametrize("gap", [1e-5, 1e-7])
@pytest.mark.parametrize("noise", [1e-8, 1e-10, 1e-12])
def test_a_rounded_total_keeps_its_digits_in_a_subset_without_its_parts(gap, noise):
    rng = np.random.default_rng(3)
    a, b, error, signal = rng.standard_normal((4, 40))
    y, total = rng.logistic(size=40) < 2 * signal, a + b + noise * error
    near = total + gap * signal
    result = select(np.column_stack([total, near, a, b]), y, k=2)
    expected = least_loss(np.column_stack([total, (near - total) / gap]), y)
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected, abs=1e-5))


@pytest.mark.parametrize("side", [1, -1])
def test_heavy_weights_tell_twins_apart(side):
    rng = np.random.default_rng(3)
    a, error = rng.standard_normal((2, 40))
    x, y = np.column_stack([a, a + side * 1e-8 * error]), rng.logistic(size=40) < 2 * a
    result = select(x, y, k=1, weights=np.full(40, 1e5))
    expected = 1e5 * min(least_loss(x[:, [j]], y) for j in range(2))
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected, abs=1e-4))


def test_the_rounding_of_a_subset_that_loses_is_charged():
    rng = np.random.default_rng(1)
    a, signal, other = rng.standard_normal((3, 100))
    b, y = a + 1e-7 * signal, rng.logistic(size=100) < 1.5 * signal + other
    exact = (b - a) * 2**23
    rival = 1e5 * least_loss(np.column_stack([a, exact]), y)
    # The same span with ordinary coefficients ties, so either of the two may be the better.
    x = np.column_stack([a, exact, b])
    result = select(x, y, k=2, weights=np.full(100, 1e5), top=3, include="x0")
    assert result.status == "approximate"
    assert rival - 0.1 < result.bound < rival - 1e-4


def rounded_shares(n=1500):
    rng = np.random.default_rng(0)
    x = np.hstack([rng.dirichlet(np.ones(3), n).round(9), rng.standard_normal((n, 2))])
    return x, rng.logistic(size=n) < x @ [2, -1, 0, 0.5, 0]


def test_bounds_on_snapped_shares_hold_for_the_true_columns():
    x, y = rounded_shares()
    design, _ = standardise(x, y, np.ones(len(y)), np.zeros(len(y)), 0.0)
    copy = snapped(design)
    assert not np.array_equal(copy.columns, design.columns)
    union = Fitter(copy).fit(np.ones(6, bool))
    assert not union.rotated
    for share in range(3):
        expected = least_loss(np.delete(x, share, axis=1), y)
        assert expected - 0.01 < union.bound <= expected


@pytest.mark.parametrize("rules", [{}, {"sign": {"x0": "+", "x1": "+", "x2": "+"}}], ids=str)
def test_a_model_with_all_the_shares_gains_nothing_from_their_rounding(rules):
    x, y = rounded_shares()
    result = select(x, y, k=5, min_size=5, **rules)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(least_loss(x[:, 1:], y), abs=1e-5)
    assert np.abs(list(result.coef.values())).max() < 100


def test_ordinary_values_that_underflow_beside_a_wild_one_are_not_forgotten():
    x = np.append(1e-30 * USEFUL, 1e300)[:, None]
    with pytest.raises(InputError, match=r"'x0' holds values such as 1e\+300"):
        select(x, np.append(LABELS, True), k=1)


def test_a_column_whose_coefficient_would_overflow_is_refused():
    with pytest.raises(InputError, match="'x0'"):
        select(1e-315 * USEFUL[:, None], LABELS, k=1)


@pytest.mark.parametrize("jitter", [0, 1])
def test_a_tight_cluster_far_from_the_separated_majority_keeps_its_digits(jitter):
    x = np.append(1e15 + USEFUL, jitter * np.arange(30))[:, None]
    result = select(x, np.append(LABELS, [False] * 30), k=1)
    assert (result.status, result.objective) == ("optimal", pytest.approx(BEST, abs=1e-6))


def test_values_down_to_1e_300_are_fitted_where_the_labels_overlap():
    rng = np.random.default_rng(300)
    digits = rng.uniform(0, 300, 40)
    x, y = 10**-digits, rng.logistic(size=40) < 6 * (digits / 300 - 0.5)
    capped = np.minimum(x / x[y].max(), 1e6)  # beyond that, the rows are separated
    result = select(x[:, None], y, k=1)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(least_loss(capped[:, None], y), abs=1e-5)


@pytest.mark.parametrize("code", [1e11, 1e13, 1e15])
def test_a_total_that_holds_a_code_is_not_taken_for_a_noisy_copy(code):
    rng = np.random.default_rng(1)
    part, signal = rng.standard_normal((2, 200)).round(1)
    part[:6], y = code, rng.logistic(size=200) < 2 * signal
    y[:2] = True, False
    with pytest.raises(InputError, match="'x0', 'x1' share"):
        select(np.column_stack([part, part + signal]), y, k=2)


@pytest.mark.parametrize("code", [1e8, 1e10, 1e16])
def test_a_code_in_the_level_that_a_group_leaves_out_drops_none_of_its_columns(code):
    rng = np.random.default_rng(2)
    a, signal = rng.standard_normal((2, 30))
    known, y = np.arange(30) >= 3, rng.logistic(size=30) < 4 * signal + 3 * np.sign(a)
    y[:2] = True, False
    group = np.column_stack([known & (a > 0), known & (a <= 0)])
    x = np.column_stack([group, np.where(known, signal, code)])
    if code > 1e9:
        with pytest.raises(InputError, match="'x2' holds"):
            select(x, y, k=3)
    else:
        expected = least_loss(np.column_stack([group, known * signal]), y)
        assert select(x, y, k=3).objective == pytest.approx(expected, abs=1e-5)


def test_many_shared_outliers_do_not_make_dust_of_the_ordinary_values():
    rng = np.random.default_rng(2)
    x, y = rng.standard_normal((40, 2)), np.arange(40) % 2
    x[:24] = 1e15 * rng.uniform(1, 4, (24, 1))
    with pytest.raises(InputError, match="'x0', 'x1' share"):
        select(x, y, k=2)


def union_fit(x, y):
    """The fit by which a search bounds every subset."""
    design, _ = standardise(x, y, np.ones(len(y)), np.zeros(len(y)), 0.0)
    return Fitter(snapped(design)).fit(np.ones(1 + x.shape[1], bool))


def test_columns_that_only_share_a_code_are_not_snapped_together():
    rng = np.random.default_rng(1)
    a, signal = rng.standard_normal((2, 3000))
    x, y = np.column_stack([a, a + signal]), rng.logistic(size=3000) < 2 * signal
    x[:300] = 1e9
    assert union_fit(x, y).bound <= least_loss(np.column_stack([x[:, 0], np.diff(x)]), y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["total", "rest", "rare rest"])
def test_the_dust_of_a_computed_column_costs_no_bound(kind, seed):
    rng = np.random.default_rng(seed)
    chances = [0.49, 0.48, 0.03] if kind == "rare rest" else [0.45, 0.45, 0.1]
    a, b, _ = rng.multinomial(10, chances, 1000).T / 10
    x, y = np.column_stack([a, b, a + b if kind == "total" else 1 - a - b]), rng.random(1000) < a
    assert union_fit(x, y).bound == pytest.approx(least_loss(x[:, :2], y), abs=1e-4)


def test_a_whole_one_hot_group_is_proven_under_sign_rules():
    rng = np.random.default_rng(1)
    z = rng.standard_normal((25000, 2))
    x = np.hstack([np.eye(4)[np.digitize(each, [-1, 0, 1])] for each in z.T])
    y = rng.logistic(size=len(z)) < z @ [1, 0.7]
    result = select(x, y, k=8, min_size=8, sign="+")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(least_loss(x, y), abs=1e-5)


def test_a_wild_column_that_presolve_has_emptied_is_merely_constant():
    x = np.column_stack([np.append(USELESS, 1e20), np.append(USEFUL, 2)])
    design, _ = standardise(x, np.append(LABELS, True), np.ones(9), np.zeros(9), 0.0)
    design.columns[1] = 0
    found = dependence_of(design, np.arange(3))
    assert (found.pivots, found.swamped.any()) == ([1], False)


def test_the_coefficients_give_the_loss_beside_wild_values():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        x, offset = rng.standard_normal((60, 3)), 10 * rng.standard_normal(60)
        y = x @ rng.standard_normal(3) + rng.logistic(size=60) > 0
        x[:3, 0], x[3:5, 1], y[:3] = 1e31, 1e14, False
        design, _ = standardise(x, y, np.ones(60), offset, 0.0)
        fit = Fitter(design).fit(np.ones(4, bool))
        margins = design.offset + fit.beta @ design.columns
        assert design.weight @ np.logaddexp(0, -margins) == pytest.approx(fit.loss, abs=1e-6)


def test_rows_that_leave_a_fit_tier_by_tier_leave_no_false_pivot():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        separating = np.exp(7 * np.sort(rng.standard_normal(12)))
        x = np.column_stack([separating, rng.standard_normal((12, 3))])
        fitter = Fitter(standardise(x, np.arange(12) < 4, np.ones(12), np.zeros(12), 0.0)[0])
        for size, cutoff in product((3, 4, 5), (0.01, 0.3, 1.0)):
            assert fitter.fit(np.arange(5) < size, cutoff=cutoff).bound < 1e-6
