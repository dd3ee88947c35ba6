"""Venter's and Sato's models, held against LPs written straight from the papers' equations."""

import json
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit

from exactlogit import InputError, Options, select
from exactlogit.ir.check import violation
from exactlogit.simulate import simulate
from exactlogit.solve.preparation import formulate
from exactlogit_formulations.grids import knots_by_curvature
from exactlogit_formulations.sato import Sato
from milp_cases import BACKENDS, KINDS, NAMES, make_case, optimum, require
from oracle import least_loss

GRID = np.linspace(-9, 7, 9)
POINTS = np.array([-2.0, -0.5, 0.0, 1.0, 3.0])
BIG_M = 500.0
PAPER = {
    "venter": {"range": "-9,7", "knots": "9", "big_m": "500"},
    "sato": {"points": "-2,-0.5,0,1,3", "big_m": "500"},
}


def venter_lp(x, y, big_m):
    """Equations 5.16 to 5.19, as a minimum."""
    n, ones = len(y), np.column_stack([np.ones(len(y)), x])
    cost = (np.logaddexp(0, GRID) - np.outer(y, GRID)).ravel()
    rows = np.block(
        [[-ones, np.kron(np.eye(n), GRID)], [0 * ones, np.kron(np.eye(n), GRID * 0 + 1)]]
    )
    bounds = [(None, None)] + [(-big_m, big_m)] * x.shape[1] + [(0, 1)] * len(cost)
    sides = np.repeat([0, 1], n)
    return linprog(np.r_[0 * ones[0], cost], A_eq=rows, b_eq=sides, bounds=bounds).fun


def sato_lp(x, y, big_m):
    """Equations 5.12 and 5.13."""
    n, signed = len(y), np.column_stack([np.ones(len(y)), x]) * (2 * y - 1)[:, None]
    slopes = np.r_[-expit(-POINTS), -1, 0]
    heights = np.r_[np.logaddexp(0, -POINTS) + expit(-POINTS) * POINTS, 0, 0]
    rows = np.vstack([np.hstack([slope * signed, -np.eye(n)]) for slope in slopes])
    bounds = [(None, None)] + [(-big_m, big_m)] * x.shape[1] + [(None, None)] * n
    return linprog(
        np.r_[0 * signed[0], np.ones(n)], rows, -np.repeat(heights, n), bounds=bounds
    ).fun


@cache
def enumerated(formulation, kind, n=50):
    case, lp = make_case(kind, n=n), {"venter": venter_lp, "sato": sato_lp}[formulation]
    sizes, multiplier, penalty = (range(3), 1, 0) if kind == "k" else (range(6), 2, np.log(n))
    subsets = (list(subset) for size in sizes for subset in combinations(range(5), size))
    return min(
        multiplier * lp(case.x[:, s], case.y, BIG_M) + penalty * (len(s) + 1) for s in subsets
    )


def run(formulation, kind="k", presolve=False, backend=None, n=50, **options):
    return make_case(kind, n=n).select(
        formulation=formulation, backend=backend, presolve=presolve, formulation_options=options
    )


@pytest.mark.parametrize("kind", ["k", "bic"])
@pytest.mark.parametrize("formulation", PAPER)
@pytest.mark.parametrize("backend", BACKENDS)
def test_the_papers_models_reach_their_enumerated_optimum(backend, formulation, kind):
    require(backend)
    limits = {"big_m": "a:500,b:5,c:500,d:500,e:500"}  # b is in hundreds
    result = run(formulation, kind, backend=backend, **PAPER[formulation] | limits)
    assert result.surrogate.objective == pytest.approx(enumerated(formulation, kind), abs=1e-4)
    assert result.status == "approximate"  # nothing proves the big-M
    assert result.bound <= optimum(kind)


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize(
    ("formulation", "variant"),
    [
        ("venter", {"encoding": "incremental"}),
        ("venter", {"encoding": "lambda"}),
        ("venter", {"link": "sos1"}),
        ("venter", {"sos2": "true"}),
        ("venter", {"range": None, "knots": ",".join(map(str, GRID))}),
        ("sato", {"encoding": "incremental"}),
        ("sato", {"encoding": "cuts"}),
        ("sato", {"link": "sos1", "big_m": None}),
    ],
    ids=str,
)
def test_variants_write_the_same_function(formulation, variant, presolve):
    n = 12 if "sos2" in variant and not presolve else 50  # it takes a binary for every chord
    result = run(formulation, presolve=presolve, n=n, **PAPER[formulation] | variant)
    assert result.surrogate.objective == pytest.approx(enumerated(formulation, "k", n), abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"lookahead": 0}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_sato_lies_below_the_true_loss_and_venter_above(kind, settings):
    case, best = make_case(kind), optimum(kind)
    sato, venter = (case.select(formulation=name, **settings) for name in ("sato", "venter"))
    assert sato.surrogate.objective <= best + 1e-5
    assert best <= venter.surrogate.objective + (0.02 if kind == "ridge" else 1e-5)
    for result in (sato, venter):
        assert result.bound <= best + 1e-5
        assert result.objective == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"encoding": "lambda"}, {"knots": 41}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_the_warm_start_is_feasible(kind, options):
    chosen = Options(formulation="venter", formulation_options=options, lookahead=0)
    model = formulate(make_case(kind).problem(), chosen).model
    if options.get("knots") and "separated" in kind:  # its predictors lie beyond the grid
        assert np.isfinite(model.start).all()
    else:
        assert violation(model, model.start) is None


def test_sato_with_sets_needs_no_big_m_for_its_bound():
    result = run("sato", link="sos1", tangents=65)
    assert optimum("k") - 0.02 < result.bound <= optimum("k")
    assert "link to SOS1" in result.run.lowerings


@pytest.mark.parametrize(
    ("count", "positive"),
    [(5, [1.9]), (9, [0.89, 1.9, 3.55]), (17, [0.44, 0.89, 1.37, 1.9, 2.63, 3.55, 5.16])],
)
def test_the_greedy_rule_gives_the_papers_sets(count, positive):
    expected = np.sort(np.r_[-np.inf, np.negative(positive), 0, positive, np.inf])
    assert Sato(tangents=count).tangent_points() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("error", [0.05, 0.002, 1e-5])
def test_knots_by_curvature_keep_their_error(error):
    knots = knots_by_curvature(error)
    points = np.linspace(knots[0], knots[-1], 200_001)
    above = np.interp(points, knots, np.logaddexp(0, knots)) - np.logaddexp(0, points)
    assert 0.95 * error < above.max() <= error * (1 + 1e-6)
    assert np.logaddexp(0, knots[0]) <= error


def test_table_7_2_of_the_thesis():
    data = simulate()

    def objective(knots):
        options = {"range": 20, "knots": knots}
        result = select(
            data.x, data.y, k=10, formulation="venter", formulation_options=options, threads=1
        )
        assert result.selected == [result.problem.dataset.names[j] for j in data.support]
        return result.surrogate.objective

    worse = 100 * (np.array([objective(knots) for knots in (41, 81, 161)]) / objective(401) - 1)
    assert worse == pytest.approx([2.55, 0.61, 0.13], rel=0.08)


def test_the_plain_lp_fits_every_variable():
    case, options = make_case("bic"), {"selection": "false", "range": "-9,7", "knots": 9}
    result = run("venter", "bic", presolve=True, **options)
    assert result.selected == NAMES
    expected = 2 * venter_lp(case.x, case.y, np.inf) + 6 * np.log(50)
    assert result.surrogate.objective == pytest.approx(expected)
    assert result.bound <= optimum("bic")


def test_the_rules_for_the_range():
    case = make_case("k")
    full = case.select(k=5)
    predictor = np.sort(full.intercept + case.x @ list(full.coef.values()))

    def reach(**options):
        chosen = Options(formulation="venter", formulation_options=options)
        return formulate(case.problem(), chosen).grid_range

    assert reach(range="rule6.1", buffer=0.5) == (-3, 3)
    assert reach(range="rule6.2") == pytest.approx(predictor[[0, -1]] + [-5, 5], abs=1e-3)
    assert reach(range="percentiles", buffer=0) == pytest.approx(predictor[[2, -3]], abs=1e-3)


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("formulation", PAPER)
def test_a_binding_big_m_is_reported_in_the_users_units(formulation, presolve):
    case = make_case("k")
    result = run(formulation, presolve=presolve, big_m="a:-1..0.25,*:1000")
    surrogate, columns = result.surrogate, [NAMES.index(v) for v in result.surrogate.selected]
    assert result.bound <= optimum("k") + 1e-6
    assert surrogate.refit_objective == pytest.approx(least_loss(case.x[:, columns], case.y))
    assert surrogate.at_big_m == ("a",)
    assert surrogate.coef["a"] == pytest.approx(0.25)
    assert surrogate.bias["a"] == pytest.approx(0.25 - result.coef["a"], abs=1e-4)
    assert "big-M binds for 'a'" in result.summary()


@pytest.mark.parametrize("presolve", [True, False])
def test_a_binding_grid_is_reported(presolve):
    result = run("venter", presolve=presolve, range=1, knots=5)
    surrogate = json.loads(json.dumps(result.to_dict(), allow_nan=False))["surrogate"]
    predictor = surrogate["intercept"] + make_case("k").frame[surrogate["selected"]] @ list(
        surrogate["coef"].values()
    )
    assert surrogate["at_grid_edge"] == np.isclose(abs(predictor), 1).sum() > 0
    assert result.bound <= optimum("k") + 1e-6


@pytest.mark.parametrize(
    ("formulation", "kind", "options", "message"),
    [
        ("venter", "k", {"knots": "1"}, "knots"),
        ("venter", "k", {"knots": "1,2", "range": "5"}, "knots or range"),
        ("venter", "k", {"range": "3,1"}, "LOW below HIGH"),
        ("venter", "k", {"sos2": True, "encoding": "incremental"}, "sos2 needs"),
        ("venter", "k", {"selection": False}, "fits every variable"),
        ("venter", "k", {"knot": 3}, "Did you mean 'knots'"),
        ("venter", "weights and offset", {"range": 0.01}, "too narrow"),
        ("sato", "k", {"big_m": "-3"}, "must be positive"),
        ("sato", "k", {"big_m": "a:x"}, "NAME:M"),
        ("sato", "k", {"big_m": "aa:3"}, "Did you mean 'a'"),
        ("sato", "k", {"points": "1,nan"}, "must be a number"),
        ("sato", "bounds", {"big_m": "a:1"}, "no value that the rules allow"),
    ],
)
def test_bad_options_are_refused_by_name(formulation, kind, options, message):
    with pytest.raises(InputError, match=message):
        run(formulation, kind, **options)


def test_a_model_too_large_for_memory_is_refused_before_it_is_built():
    data, options = simulate(50_000, 2, 1), {"knots": 1_000_000}
    with pytest.raises(InputError, match=r"50,000,000,000 columns.*fewer knots"):
        select(data.x, data.y, formulation="venter", formulation_options=options, presolve=False)


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize(
    ("formulation", "options"), [("sato", {"tangents": 2}), ("venter", {"knots": 2})]
)
def test_the_coarsest_surrogates_still_give_valid_bounds(formulation, options, presolve):
    result = run(formulation, presolve=presolve, **options)
    assert result.bound <= optimum("k") + 1e-6
    assert (result.surrogate.objective < optimum("k")) == (formulation == "sato")
