"""Every back end, end to end: no stop, conflict or large M ends as a false `optimal`."""

from functools import cache

import numpy as np
import pytest

from exactlogit import InputError, RuleConflict, select
from exactlogit.lowering.linear import solve_linear
from exactlogit.plugin import Settings, Termination
from exactlogit.registry import registry, why_unavailable
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.logistic_cases import Question
from oracle import enumerate_subsets

RAW_NODE_LIMITS = {
    ("highs", None): "mip_max_nodes",
    ("pulp", "cbc"): "maxNodes",
    ("pulp", "gurobi"): "NodeLimit",
    ("pyomo", "scip"): "limits/nodes",
    ("pyomo", "cplex"): "mip.limits.nodes",
    ("mip", "cbc"): "maxNodes",
}


def available(name, solver=None):
    if reason := why_unavailable(registry().backends[name], solver):
        pytest.skip(reason)
    return registry().backends.create(name, {})


@pytest.fixture(params=["highs", "pulp", "pyomo", "mip"])
def options(request):
    return {"backend": available(request.param), "threads": 1, "progress": False}


@cache
def small():
    x, y, *_ = Question(shape=(40, 5), seed=5).table()
    return x, y, enumerate_subsets(x, y, k=2)[0][0]


def test_a_time_limit_with_an_incumbent(options):
    x, y, *_ = Question(shape=(150, 60)).table()
    result = select(x, y, k=15, time_limit=0.3, **options)
    best_single = enumerate_subsets(x[:, :3], y, k=1)[0][0]
    assert result.status == "time_limit"
    assert result.bound < result.objective - 1 < best_single


def test_a_time_limit_without_an_incumbent(options):
    x, y, best = small()
    result = select(x, y, k=2, formulation="sato", presolve=False, time_limit=0, **options)
    assert result.status == "time_limit"
    assert result.bound <= best <= result.objective + 1e-6
    model = cases.market_split(slack=False).model
    solution = solve_linear(model, options["backend"], Settings(time_limit=0.1))
    assert (solution.termination, solution.x) == (Termination.TIME_LIMIT, None)


def test_infeasibility(options):
    x, y, _ = small()
    with pytest.raises(RuleConflict):
        select(x, y, k=1, include=["x0", "x1"], formulation="sato", **options)
    solution = solve_linear(cases.infeasible(), options["backend"], Settings())
    assert (solution.termination, solution.x) == (Termination.INFEASIBLE, None)


@pytest.mark.parametrize("formulation", ["sato", "venter"])
def test_a_big_m_of_1e7_changes_nothing(options, formulation):
    x, y, best = small()
    asked = {"k": 2, "formulation": formulation, "presolve": False, **options}
    sane, huge = (select(x, y, formulation_options={"big_m": m}, **asked) for m in (50, 1e7))
    assert huge.surrogate.objective == pytest.approx(sane.surrogate.objective, abs=1e-4)
    assert huge.bound <= best + 1e-6
    assert huge.status != "optimal" or huge.objective == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(("name", "solver"), RAW_NODE_LIMITS)
def test_raw_options_arrive_as_text(name, solver):
    backend, model = available(name, solver), cases.market_split(slack=True).model
    raw = {RAW_NODE_LIMITS[name, solver]: "2"}
    solution = solve_linear(model, backend, Settings(solver, time_limit=20, solver_options=raw))
    assert solution.termination is Termination.NODE_LIMIT
    assert solution.bound <= cases.CONSTANT + 1e-6
    for bad in ({"nonsense": "1"}, dict.fromkeys(raw, "many")):
        with pytest.raises(InputError, match=r"nonsense|many"):
            solve_linear(model, backend, Settings(solver, time_limit=1, solver_options=bad))


@pytest.mark.parametrize(("name", "solver"), RAW_NODE_LIMITS)
def test_the_log_goes_to_stderr_when_asked(name, solver, capfd):
    backend, model = available(name, solver), cases.knapsack().model
    solve_linear(model, backend, Settings(solver))
    quiet = capfd.readouterr()
    solve_linear(model, backend, Settings(solver, log=True))
    loud = capfd.readouterr()
    assert quiet.out == loud.out == ""
    assert len(loud.err) > len(quiet.err) + 200


@pytest.mark.parametrize("gap", [0.001, 0.02, 0.3])
def test_a_gap_stop_leaves_a_valid_bound(options, gap):
    for seed in range(3):
        model, optimum = cases.knapsack(seed)
        solution = solve_linear(model, options["backend"], Settings(gap=gap))
        assert -np.inf < solution.bound <= optimum + 1e-7


def test_an_unknown_solver_is_refused_with_the_nearest():
    x, y, _ = small()
    with pytest.raises(InputError, match="Did you mean 'gurobi'"):
        select(x, y, k=1, backend="pulp", solver="gurobbi")


def test_cbc_runs_without_the_cuts_that_abort_on_a_free_column():
    backend, model = available("mip"), cases.knapsack().model
    loaded, given = backend.load(model, Settings()), {}
    loaded.solver.set_cbc_parameter = given.__setitem__
    backend.run(loaded, model, Settings())
    assert given["lift"] == "off"
