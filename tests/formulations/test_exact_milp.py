"""`exact` on the MILP back ends, held against enumeration."""

import numpy as np
import pytest

from milp_cases import BACKENDS, KINDS, Case, make_case, optimum, require


def assert_proven(result, best):
    assert result.status == "optimal"
    assert result.objective == pytest.approx(best, abs=1e-4)
    assert best - 1e-4 <= result.bound <= best + 1e-5


@pytest.mark.parametrize("settings", [{}, {"lookahead": 0}, {"presolve": False}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_highs_proves_the_optimum(kind, settings):
    assert_proven(make_case(kind).select(backend="highs", **settings), optimum(kind))


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("kind", ["k", "bounds", "partly separated"])
@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_every_back_end_proves_the_optimum(backend, kind, presolve):
    require(backend)
    assert_proven(make_case(kind).select(backend=backend, presolve=presolve), optimum(kind))


def test_the_subset_is_the_native_one():
    case = make_case("aic", seed=1)
    native, milp = case.select(), case.select(backend="highs", presolve=False)
    assert milp.selected == native.selected
    assert milp.coef == pytest.approx(native.coef, rel=1e-4)
    assert native.presolve is milp.presolve is milp.surrogate is None
    assert milp.run.lowerings[0] == "logistic loss to tangent cuts"
    assert milp.run.rows >= len(case.y)


@pytest.mark.parametrize("formulation", ["exact", "venter", "sato"])
@pytest.mark.parametrize("presolve", [True, False])
def test_a_variable_that_adds_nothing_is_left_out(formulation, presolve):
    case = make_case("dependent")
    result = case.select(k=5, formulation=formulation, backend="highs", presolve=presolve)
    assert len(result.selected) == 4


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("formulation", ["exact", "venter", "sato"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_run_with_no_time_returns_a_model_that_meets_the_rules(backend, formulation, presolve):
    require(backend)
    result = make_case("rules").select(
        formulation=formulation, backend=backend, presolve=presolve, time_limit=0
    )
    assert result.status == "time_limit"
    assert "e" in result.selected
    assert result.bound <= optimum("rules") <= result.objective + 1e-6


def test_a_node_limit_leaves_a_valid_bound():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 5)), random.integers(0, 2, 60)
    case = Case(x, y, {"k": 1})
    result = case.select(backend="highs", presolve=False, node_limit=0)
    assert result.status == "node_limit"
    assert result.bound <= case.enumerate()[0][0] <= result.objective + 1e-6


def test_a_gap_is_honoured():
    result = make_case("k").select(backend="highs", presolve=False, gap=0.3)
    assert result.status in ("gap_reached", "optimal")
    assert 0.7 * result.objective <= result.bound <= optimum("k") + 1e-6


@pytest.mark.parametrize("presolve", [True, False])
def test_a_signal_below_the_solvers_tolerances_yields_no_false_proof(presolve):
    case = make_case("k")
    case.x[:, 4] = case.x[:, 3] + 1e-7 * (case.y + np.random.default_rng(0).normal(0, 0.5, 50))
    best = case.enumerate()[0][0]
    result = case.select(backend="highs", presolve=presolve)
    assert result.bound <= best + 1e-5
    assert (result.status == "optimal") == presolve
