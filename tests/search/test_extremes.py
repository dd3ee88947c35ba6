"""Sentinel values, huge offsets and huge weights: whatever is claimed must still be true."""

import numpy as np
import pytest

import awkward
from exactlogit import InputError, select
from oracle import least_loss


def table(seed=0, n=200, p=3):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p))
    y = 2 * x[:, 1] + rng.logistic(size=n) > 0
    y[0] = True
    return x, y


@pytest.mark.parametrize("sentinel", [1e6, 9999999999.0, 1e12])
def test_columns_that_share_a_sentinel_stay_different(sentinel):
    x, y = table()
    x[0, :2] = sentinel
    result = select(x, y, k=1)
    assert (result.status, result.selected, result.separating) == ("optimal", ["x1"], [])
    assert result.objective == pytest.approx(least_loss(x[1:, [1]], y[1:]), abs=1e-6)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.6])
@pytest.mark.parametrize("flags", [False, True])
@pytest.mark.parametrize("sentinel", [99999.0, 99999999.0, 999999999.0, 9999999999.0, 1e12, 1e30])
def test_a_difference_under_a_common_sentinel_is_found_or_refused(sentinel, flags, share):
    rng = np.random.default_rng(1)
    x = 1.0 * (rng.random((1000, 2)) < 0.05) if flags else rng.standard_normal((1000, 2))
    y = 2 * (x[:, 0] - x[:, 1]) + rng.logistic(size=1000) > 0
    x[rng.random(1000) < share] = sentinel
    expected = least_loss(np.column_stack([x[:, 0] / sentinel, x[:, 0] - x[:, 1]]), y)
    try:
        result = select(x, y, k=2)
    except InputError as error:
        assert sentinel > 1e8
        assert "missing_marks" in str(error)  # noqa: PT017
    else:
        assert (result.bound, result.objective) == pytest.approx((expected, expected), abs=1e-3)


def found_or_refused(a, b, y, *others):
    """No bound may pass the fit on a and b - a, in which the sentinel cancels."""
    try:
        result = select(np.column_stack([a, b, *others]), y, k=2)
    except InputError:
        return "refused"
    assert result.bound < least_loss(np.column_stack([a, b - a]), y) + 1e-3
    return "found"


@pytest.mark.parametrize(
    ("sentinel", "centre", "spread", "change"),
    [(99999999, 80, 15, 0.1), (9999999999, 600, 500, 10), (253402300799, 1.7e9, 1e7, 300)],
    ids=["weights", "balances", "timestamps"],
)
def test_close_columns_that_share_a_sentinel_stay_different(sentinel, centre, spread, change):
    x, y = table(n=1000)
    a = (centre + spread * x[:, 0]).round(1)
    b = a + (change * x[:, 1]).round(1)
    a[:100] = b[:100] = sentinel
    assert found_or_refused(a, b, y, x[:, 2]) == "found"


@pytest.mark.parametrize("seed", range(12))
def test_no_mixture_of_scales_and_sentinels_gives_a_false_bound(seed):
    rng, (x, _) = np.random.default_rng(seed), table(seed, n=400)
    wild = rng.random(400) < [0.05, 0.3, 0.7][seed % 3]
    y = (2 * (x[:, 0] - x[:, 1]) + rng.logistic(size=400) > 0) & ~(wild & (seed % 2 > 0))
    x *= [0.01, 0.01, 100]
    x[wild] = [99999999, 9999999999][seed // 6]
    found_or_refused(x[:, 0], x[:, 1], y, x[:, 2])


def test_a_fee_beside_what_rounding_left_of_it_is_no_sentinel():
    rng, (_, y) = np.random.default_rng(0), table()
    principal, fee = rng.uniform(100, 900, 200).round(2), 25.0 * (rng.random(200) < 0.2)
    other = (principal + 0.1 + fee).round(2) - principal - 0.1
    assert select(np.column_stack([fee, other]), y, k=2).status == "optimal"


def test_a_wide_table_names_its_swamped_columns():
    x, y = table(n=40, p=60)
    x[:12, [7, 31]] = 1e12
    with pytest.raises(InputError, match=r"'x7'.*'x31' share values such as 1000000000000"):
        select(x, y, k=2)


def test_rounding_dust_in_a_total_is_no_sentinel():
    rng = np.random.default_rng(0)
    x, y = table(n=500)
    x[:, :2] = rng.lognormal(size=(500, 2)) * (rng.random((500, 1)) < 0.3)
    x[:, 2] = x[:, 0] + x[:, 1] + 1e-12 * (rng.random(500) < 0.1)
    result = select(x, y, k=3)
    assert (result.status, len(result.selected)) == ("optimal", 2)


def test_no_proof_is_claimed_within_the_rounding_of_huge_coefficients():
    x, y = table()
    x[:, 1] = x[:, 0] + 1e-7 * x[:, 1]
    assert select(x, y, k=2).status == "optimal"
    assert select(x, y, k=2, weights=np.full(200, 1e6)).status == "approximate"


@pytest.mark.parametrize("sentinel", [1e6, 1e9, 1e12])
def test_a_sentinel_on_the_wrong_side_holds_its_coefficient_at_zero(sentinel):
    x, y = table()
    x[0, 1] = -sentinel
    result = select(x, y, k=3, include=["x0", "x1", "x2"])
    assert result.status == "optimal"
    assert result.objective == pytest.approx(least_loss(x[1:, [0, 2]], y[1:]), abs=1e-3)


@pytest.mark.parametrize("spread", [30, 100])
def test_an_offset_that_misclassifies_many_rows_is_still_proven(spread):
    x, y = table(n=500)
    offset = spread * np.random.default_rng(1).standard_normal(500)
    result = select(x, y, k=1, offset=offset)
    expected = min(least_loss(x[:, [j]], y, offset=offset) for j in range(3))
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected, abs=1e-5))


@pytest.mark.parametrize("seed", range(8))
def test_huge_weights_on_near_twins_give_a_model_and_an_honest_bound(seed):
    x, y = table(seed)
    expected = 1e5 * least_loss(x[:, :2], y)
    x[:, 1] = x[:, 0] + 1e-7 * x[:, 1]
    result = select(x, y, k=2, weights=np.full(200, 1e5))
    assert result.selected == ["x0", "x1"]
    assert (result.bound, result.objective) == pytest.approx((expected, expected), rel=1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize("weight", [1.0, 1e-3])
def test_a_light_row_can_be_separated(weight):
    x, y = table()
    x[:, 0] = np.arange(200) == 0
    result = select(x, y, k=2, weights=np.append(weight, np.ones(199)), include="x0")
    assert result.separating == ["x0"]


@pytest.mark.parametrize("seed", [31])
def test_rounding_under_huge_coefficients_is_a_gap_and_not_an_error(seed):
    rng = np.random.default_rng(seed)
    x, y = awkward.rounded_totals(rng)
    weights = np.where(rng.random(len(y)) < 0.1, 1e4, 1.0)
    result, expected = select(x, y, k=5, weights=weights), least_loss(x, y, weights)
    assert result.status == "approximate"
    assert expected - 0.1 < result.bound < expected
    assert result.objective == pytest.approx(expected, abs=0.01)
