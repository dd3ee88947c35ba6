"""The minorant of tall tables and the perspective bound of ridge problems."""

import numpy as np
import pytest

import awkward
from exactlogit import Options, select
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.numerics import Design, Fitter
from exactlogit_backends.native.proof.bounds.minorant import build_minorant
from exactlogit_backends.native.proof.bounds.perspective import Perspective
from oracle import enumerate_subsets


def subset_problem(x, y, **options):
    parsed = Options.parse(options)
    return state_problem(prepare(x, y, parsed), parsed).subsets


def tall(seed, n=8500, p=7):
    """Weak effects, with a heavy tail, a rare flag and a dependent column."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1))
    x[:, 1], x[:, 2], x[:, 3] = rng.standard_t(3, n), rng.random(n) < 0.03, x[:, 4] - x[:, 5]
    return x, x @ rng.normal(0, 0.05, p) - 1 + rng.logistic(size=n) > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_minorant_stays_below_the_loss_near_and_far(seed):
    problem = subset_problem(*tall(seed), k=3)
    design, wanted = problem.design, np.ones(8, bool)
    fit = Fitter(design).fit(wanted)
    box = problem.lower, problem.upper
    minorant = build_minorant(design, wanted, fit, box, fit.loss + 12, np.zeros(1, bool))
    rng = np.random.default_rng(seed)
    steps = rng.standard_normal((300, 8)) * (rng.random((300, 8)) < 0.4)
    betas = fit.beta + steps * 10 ** rng.uniform(-2.5, 0, (300, 1))
    loss = np.logaddexp(0, -betas @ design.columns) @ design.weight
    square = np.einsum("bj,jk,bk->b", betas, minorant.matrix, betas)
    claimed = np.minimum(minorant.constant - betas @ minorant.linear + square / 2, minorant.cap)
    assert (claimed <= loss + 1e-9).all()
    near = (loss > fit.loss + 0.1) & (loss < minorant.cap)
    assert np.median((claimed - fit.loss)[near] / (loss - fit.loss)[near]) > 0.6


@pytest.mark.parametrize("seed", range(2))
def test_tall_tables_match_enumeration(seed):
    x, y = tall(seed, p=6)
    losses = enumerate_subsets(x, y, k=3)
    for k in (2, 3):
        result = select(x, y, k=k)
        optimum = min(loss for loss, subset in losses if len(subset) <= k)
        assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, abs=1e-6))


@pytest.mark.parametrize("box", [(0, np.inf), (-0.03, 0.03), (0.02, 1)])
def test_tall_tables_with_bounds_match_enumeration(box):
    x, y = tall(2, p=6)
    optimum = enumerate_subsets(x, y, k=2, bounds=[box] * 6)[0][0]
    result = select(x, y, k=2, bounds=box, backend_options={"heuristic": False})
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, abs=1e-5))


def test_signs_that_bind_do_not_blind_a_tall_search():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((10_000, 40))
    y = x[:, :20] @ (0.3 * (-0.9) ** np.arange(20)) + rng.logistic(size=10_000) > 0
    free, signed = (select(x, y, k=6, threads=1, sign=sign).run.nodes for sign in ((), "+"))
    assert signed < 10 * free


def test_a_tall_search_needs_few_passes_over_the_rows():
    result = select(*tall(0, n=20_000, p=30), k=8, threads=1)
    assert result.status == "optimal"
    assert result.run.fits < result.run.nodes / 3


@pytest.mark.parametrize("ridge", [0.05, 5.0])
@pytest.mark.parametrize(
    "kind", [awkward.plain, awkward.separated, awkward.wide, awkward.all_levels]
)
def test_ridge_problems_match_enumeration(kind, ridge):
    x, y = kind(np.random.default_rng(0))
    for goal in ({"k": 3}, {"k": 4, "criterion": "aic"}):
        optimum = enumerate_subsets(x, y, ridge=ridge, **goal)[0][0]
        result = select(x, y, ridge=ridge, **goal)
        assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, abs=1e-6))


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(4))
def test_the_perspective_bound_holds_at_any_node_and_for_each_variable(seed, monkeypatch):
    monkeypatch.setattr("exactlogit_backends.native.proof.bounds.perspective.ALWAYS_FITTED", 0)
    rng = np.random.default_rng(seed)
    x, y = awkward.plain(rng)
    fit = {"ridge": 3.0, "weights": rng.integers(1, 4, len(y)), "offset": rng.normal(size=len(y))}
    scored, problem = enumerate_subsets(x, y, k=3, **fit), subset_problem(x, y, k=3, **fit)
    perspective = Perspective(problem, Fitter(problem.design), np.zeros(1, bool))
    for _ in range(10):
        labels = rng.permutation([-1, 0, 0, 1, 1, 2, rng.integers(-1, 3)]).astype(np.int32)
        inside = [(v, s) for v, s in scored if {1, 2} <= set(labels[list(s)]) <= {0, 1, 2}]
        relaxed = perspective.relax(labels, cutoff=inside[0][0] + 1e-3)
        assert 0.85 * inside[0][0] < relaxed.bound <= inside[0][0] + 1e-7
        for value, subset in inside:
            assert (relaxed.with_variable[list(subset)] <= value + 1e-7).all()


@pytest.mark.parametrize("ridge", [1e-14, 1e-18, 1e-310])
def test_a_tiny_ridge_cancels_no_digits_in_the_perspective_bound(ridge):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(60, 6)) + seed % 3 * rng.normal(size=(60, 1))
        y, weights = rng.logistic(size=60) < 0.4 * x @ rng.normal(size=6), np.full(60, 100.0)
        truth = enumerate_subsets(x, y, k=2, weights=weights)
        order = {"order": "best-bound"}
        result = select(x, y, k=2, top=3, weights=weights, ridge=ridge, backend_options=order)
        assert [m.objective for m in result.top] == pytest.approx([v for v, _ in truth[:3]])
        problem = subset_problem(x, y, k=2, weights=weights, ridge=max(ridge, 1e-90))
        perspective = Perspective(problem, Fitter(problem.design), np.zeros(1, bool))
        relaxed = perspective.relax(np.zeros(6, np.int32), truth[0][0])
        for value, subset in truth:
            assert (relaxed.with_variable[list(subset)] <= value + 1e-7).all()


@pytest.mark.parametrize("faint", [1e-8, 1e-11, 1e-11 * np.eye(1, 2000)[0]])
def test_a_minorant_does_not_take_a_faint_direction_for_flat(faint):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 2000))
    sign = np.where(0.1 * b + rng.logistic(size=2000) > 0, 1.0, -1.0)
    columns = np.array([sign, sign * a, sign * (a + faint * b)])
    design = Design.of(columns, np.ones(2000), np.zeros(2000), np.zeros(3))
    fit, box = Fitter(design).fit(np.arange(3) < 2), np.outer([-np.inf, np.inf], np.ones(3))
    halt = np.zeros(1, bool)
    assert build_minorant(design, np.ones(3, bool), fit, box, fit.loss + 1, halt) is None
    assert build_minorant(design, np.arange(3) < 2, fit, box, fit.loss + 1, halt) is not None


def test_a_ridge_lets_a_thousand_columns_be_proven():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 1000))
    y = x[:, :5].sum(axis=1) * 1.5 + rng.logistic(size=400) > 0
    result = select(x, y, k=5, ridge=20)
    assert (result.status, result.selected) == ("optimal", ["x0", "x1", "x2", "x3", "x4"])
