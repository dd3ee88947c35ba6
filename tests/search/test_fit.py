"""The one logistic fit, against statsmodels, NumPy and the oracle."""

import numpy as np
import pytest
import statsmodels.api as sm

import awkward
from exactlogit.numerics import Fitter, standardise
from exactlogit.numerics.refit import refit
from oracle import least_loss


def design_of(x, y, weights=None, offset=None, ridge=0.0):
    weights = np.ones(len(y)) if weights is None else weights
    return standardise(x, y, weights, np.zeros(len(y)) if offset is None else offset, ridge)


def fit_all(design, **keywords):
    return Fitter(design).fit(np.ones(len(design.columns), bool), **keywords)


def refit_all(design):
    """The fit of the one subset that holds every column, where `fit_all` bounds all subsets."""
    columns = np.ones(len(design.columns), bool)
    box = np.outer([-np.inf, np.inf], columns)
    return refit(design, columns, box, fit_all(design), np.zeros(1, bool))


@pytest.mark.kernels
def test_coefficients_match_statsmodels_with_weights_and_an_offset():
    rng = np.random.default_rng(0)
    x, y = awkward.plain(rng, n=2500, p=9)
    x[:, 0] = rng.random(len(y)) < 0.02  # takes the sparse products
    weights, offset = rng.integers(1, 5, len(y)).astype(float), rng.normal(size=len(y))
    design, scaling = design_of(x, y, weights, offset)
    fit = fit_all(design)
    family = sm.families.Binomial()
    expected = sm.GLM(y, sm.add_constant(x), family, offset, freq_weights=weights).fit(tol=1e-12)
    assert fit.loss == pytest.approx(-expected.llf, abs=1e-7)
    assert np.append(*scaling.to_user_units(fit.beta)) == pytest.approx(expected.params, abs=1e-6)


@pytest.mark.kernels
@pytest.mark.parametrize("margin", [-1e6, -299.0, -36.0, -1.0, 0.0, 1e-9, 0.35, 17.0, 250.0])
def test_a_rows_loss_is_good_to_the_last_digits(margin):
    design, _ = design_of(
        np.empty((2, 0)), np.array([True, False]), offset=np.array([margin, -margin])
    )
    fit = Fitter(design).fit(np.zeros(1, bool))
    assert fit.loss == pytest.approx(2 * np.logaddexp(0, -margin), rel=1e-14, abs=0)


@pytest.mark.parametrize("kind", awkward.KINDS)
def test_loss_and_bound_close_on_the_infimum(kind):
    for seed in range(20):
        x, y = kind(np.random.default_rng(seed))
        fit, expected = fit_all(design_of(x, y)[0]), least_loss(x, y)
        assert fit.loss == pytest.approx(expected, abs=1e-5)
        assert expected - 1e-5 <= fit.bound <= expected + 1e-6
        assert np.isfinite(fit.beta).all()


@pytest.mark.parametrize("kind", awkward.KINDS)
def test_a_fit_cut_short_from_any_start_never_overstates_its_bound(kind):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, y = kind(rng)
        design, expected = design_of(x, y)[0], least_loss(x, y)
        for spread in (0.1, 3, 100):
            start, cutoff = rng.normal(0, spread, x.shape[1] + 1), rng.random() * expected - 1e-3
            assert cutoff < fit_all(design, start=start, cutoff=cutoff).bound <= expected + 1e-6


@pytest.mark.parametrize("ridge", [0.0, 2.0])
@pytest.mark.parametrize("kind", [awkward.plain, awkward.redundant, awkward.all_levels])
def test_bounds_on_coefficients_hold_at_the_constrained_optimum(kind, ridge):
    choices = np.array([(-np.inf, np.inf), (0, np.inf), (-np.inf, 0), (-0.2, 0.3), (0.5, 1.0)])
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x, y = kind(rng)
        bounds = choices[rng.integers(len(choices), size=x.shape[1])]
        design, scaling = design_of(x, y, ridge=ridge)
        lower, upper = np.vstack([choices[0], bounds * scaling.scale[:, None]]).T
        fit = fit_all(design, lower=lower, upper=upper)
        assert ((lower <= fit.beta) & (fit.beta <= upper)).all()
        assert fit.loss == pytest.approx(least_loss(x, y, bounds=bounds, ridge=ridge), abs=1e-5)
        assert fit.loss - fit.bound < 1e-6


@pytest.mark.kernels
def test_the_rounding_error_of_shares_is_not_a_feature():
    rng = np.random.default_rng(3)
    shares = rng.dirichlet(np.ones(4), size=400).round(9)
    y = shares[:, 0] + 0.3 * rng.logistic(size=400) > 0.25
    fit = refit_all(design_of(shares, y)[0])
    assert fit.loss == pytest.approx(least_loss(shares[:, :3], y), abs=1e-5)
    assert np.abs(fit.beta).max() < 100


@pytest.mark.parametrize("strength", [1, 20])
def test_several_nearly_dependent_columns_hide_none_of_their_differences(strength):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        basis = rng.standard_normal((120, 7))
        y = strength * basis @ rng.standard_normal(7) + rng.logistic(size=120) > 0
        common, faint = basis[:, :4], basis[:, 4:] * 10 ** rng.uniform(-7.2, -6.5, 3)
        close = common[:, rng.integers(2, size=3)] + faint
        x = np.column_stack([common, close, common[:, 0] + common[:, 3]])[:, rng.permutation(8)]
        design, expected = design_of(x, y)[0], least_loss(basis, y)
        fit = refit_all(design)
        assert (fit.loss, fit.bound) == pytest.approx((expected, expected), abs=2e-5)
        assert fit_all(design, cutoff=expected + 0.01).bound < expected + 2e-5


def highest_warm_bound(design, cutoff, **box):
    """Start as a search does: from each fit that lacks one column."""
    fitter, columns = Fitter(design), np.arange(len(design.columns))
    starts = [fitter.fit(columns != j, **box).beta for j in columns[1:]]
    return max(fit_all(design, start=start, cutoff=cutoff, **box).bound for start in starts)


def test_a_chain_of_columns_that_is_nearly_dependent_only_as_a_whole():
    chain = np.eye(9) - 0.9 * np.triu(np.ones((9, 9)), 1)
    for seed in range(40):
        rng = np.random.default_rng(seed)
        basis = rng.standard_normal((200, 9))
        y = basis @ rng.normal(0, 0.5, 9) + rng.logistic(size=200) > 0
        design, _ = design_of(basis * np.logspace(0, -5.2, 9) @ chain, y)
        expected = least_loss(basis, y)
        assert highest_warm_bound(design, expected + 1e-3) < expected + 1e-5


def test_a_sign_holds_a_nearly_dependent_column_only_where_it_must():
    for seed in range(400):
        rng = np.random.default_rng(seed)
        design, _ = design_of(*awkward.rounded_totals(rng))
        signs = np.append(0, rng.integers(-1, 2, 5))
        box = {"lower": np.where(signs > 0, 0, -np.inf), "upper": np.where(signs < 0, 0, np.inf)}
        beta = fit_all(design, **box).beta
        assert (signs * beta >= 0).all()
        reached = design.weight @ np.logaddexp(0, -beta @ design.columns)
        assert highest_warm_bound(design, reached + 1e-3, **box) < reached + 1e-5


def test_weights_decide_what_is_dependent_as_repeated_rows_do():
    rng = np.random.default_rng(0)
    basis, weights = rng.standard_normal((2000, 2)), np.where(np.arange(2000) < 20, 200.0, 1.0)
    basis[20:, 1] = 0
    y = basis.sum(axis=1) + rng.logistic(size=2000) > 0
    fit = fit_all(design_of(basis @ [[1, 1], [0, 1e-7]], y, weights)[0])
    assert fit.loss == pytest.approx(least_loss(basis, y, weights), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "loglik"),
    [
        ("ionosphere.csv", -55.5264),
        ("myocardial.csv", -409.4302),
        ("seismic_bumps.csv", -536.6089),
        ("news_sample.csv.gz", -6219.6680),
        ("german.csv", -447.9089),
        ("segmentation.csv", 0.0),
        ("musk1.csv", 0.0),
    ],
)
def test_full_models_of_public_tables(tables, name, loglik):
    table = np.loadtxt(tables / name, delimiter=",", skiprows=1)
    fit = refit_all(design_of(table[:, :-1], table[:, -1] > 0)[0])
    assert (fit.loss, fit.bound) == pytest.approx((-loglik, -loglik), abs=1e-4)


def test_a_direction_near_the_dependence_tolerance_is_not_lost_at_a_tiny_loss(tables):
    table = np.loadtxt(tables / "segmentation.csv", delimiter=",", skiprows=1)
    fitter = Fitter(design_of(table[:, :-1], table[:, -1] > 0)[0])
    separating = np.isin(np.arange(20), [0, 1, 2, 11, 12, 13, 14, 18, 19])
    for extra in range(20):
        fit = fitter.fit(separating | (np.arange(20) == extra), cutoff=1e-6)
        assert fit.bound <= fit.loss < 1e-7


def test_columns_that_separate_only_through_their_rounding_reach_zero(tables):
    table = np.loadtxt(tables / "segmentation.csv", delimiter=",", skiprows=1)
    design, _ = design_of(table[:, [0, 1, 10, 12, 13, 14, 15, 16, 17]], table[:, -1] > 0)
    assert fit_all(design).loss < 1e-7
    assert fit_all(design, cutoff=1.0).bound < 1e-7
