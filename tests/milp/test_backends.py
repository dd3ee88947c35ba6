"""Every back end, end to end: no stop, conflict or large M ends as a false `optimal`."""

import gc
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from exactlogit import InputError, RuleConflict, select
from exactlogit.lowering.chain import solve_model
from exactlogit.plugin import ModelBuilder, Settings, SparseRows, Termination
from exactlogit.plugins.registry import registry, why_unavailable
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
    backend = registry().backends.create(name, {})
    backend.prepare()
    return backend


@pytest.fixture(params=["highs", "pulp", "pyomo", "mip", "scip"])
def options(request):
    return {"backend": available(request.param), "threads": 1, "progress": False}


@cache
def small():
    x, y, *_ = Question(shape=(40, 5), seed=5).table()
    return x, y, enumerate_subsets(x, y, k=2)[0][0]


def test_a_time_limit_with_an_incumbent(options):
    x, y, *_ = Question(shape=(150, 60)).table()
    best_single = enumerate_subsets(x[:, :3], y, k=1)[0][0]
    for seconds in (0.3, 1.5, 6):  # a busy machine needs longer to find anything
        if (result := select(x, y, k=15, time_limit=seconds, **options)).selected:
            break
    assert result.status == "time_limit"
    assert result.bound < result.objective - 1 < best_single


def test_a_time_limit_without_an_incumbent(options):
    x, y, best = small()
    result = select(x, y, k=2, formulation="sato", presolve=False, time_limit=0, **options)
    assert result.status == "time_limit"
    assert result.bound <= best <= result.objective + 1e-6
    model = cases.market_split(slack=False).model
    solution = solve_model(model, options["backend"], Settings(time_limit=0.1))
    assert (solution.termination, solution.x) == (Termination.TIME_LIMIT, None)


def test_infeasibility(options):
    x, y, _ = small()
    with pytest.raises(RuleConflict):
        select(x, y, k=1, include=["x0", "x1"], formulation="sato", **options)
    solution = solve_model(cases.infeasible(), options["backend"], Settings())
    assert (solution.termination, solution.x) == (Termination.INFEASIBLE, None)


def with_big_m(big_m, formulation, **options):
    method = {"formulation": formulation, "formulation_options": {"big_m": big_m}}
    return select(*small()[:2], k=2, presolve=False, **method, **options)


@cache
def sane_objective(formulation):
    return with_big_m(50, formulation, threads=1).surrogate.objective


@pytest.mark.parametrize("formulation", ["sato", "venter"])
def test_a_big_m_of_1e7_changes_nothing(options, formulation):
    huge, best = with_big_m(1e7, formulation, **options), small()[2]
    assert huge.surrogate.objective == pytest.approx(sane_objective(formulation), abs=1e-4)
    assert huge.bound <= best + 1e-6
    assert huge.status != "optimal" or huge.objective == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(("name", "solver"), RAW_NODE_LIMITS)
def test_raw_options_arrive_as_text(name, solver):
    backend, model = available(name, solver), cases.market_split(slack=True).model
    raw = {RAW_NODE_LIMITS[name, solver]: "2"}
    solution = solve_model(model, backend, Settings(solver, time_limit=20, solver_options=raw))
    assert solution.termination is Termination.NODE_LIMIT
    assert solution.bound <= cases.CONSTANT + 1e-6
    for bad in ({"nonsense": "1"}, dict.fromkeys(raw, "many")):
        with pytest.raises(InputError, match=r"nonsense|many"):
            solve_model(model, backend, Settings(solver, time_limit=1, solver_options=bad))


@pytest.mark.parametrize(("name", "solver"), RAW_NODE_LIMITS)
def test_the_log_goes_to_stderr_when_asked(name, solver, capfd):
    backend, model = available(name, solver), cases.knapsack().model
    solve_model(model, backend, Settings(solver))
    quiet = capfd.readouterr()
    solve_model(model, backend, Settings(solver, log=True))
    loud = capfd.readouterr()
    assert quiet.out == loud.out == ""
    assert len(loud.err) > len(quiet.err) + 200


def test_solves_in_threads_disturb_neither_each_other_nor_stdout(options, capfd):
    backend = options["backend"]
    models, optima = zip(*(cases.knapsack(seed) for seed in range(4)), strict=True)
    with ThreadPoolExecutor(2) as pool:
        solutions = list(pool.map(lambda m: solve_model(m, backend, Settings(log=True)), models))
    assert [solution.bound for solution in solutions] == pytest.approx(optima, abs=1e-4)
    os.write(1, b"result")
    assert capfd.readouterr().out == "result"


@pytest.mark.parametrize("gap", [0.001, 0.02, 0.3])
def test_a_gap_stop_leaves_a_valid_bound(options, gap):
    for seed in range(3):
        model, optimum = cases.knapsack(seed)
        solution = solve_model(model, options["backend"], Settings(gap=gap))
        assert -np.inf < solution.bound <= optimum + 1e-7


def test_many_faint_slopes_do_not_lift_the_bound(options):
    builder, random, n = ModelBuilder(), np.random.default_rng(0), 900
    gains = 5e-8 * random.uniform(0.9, 1, n)
    faint = builder.add_columns("faint", n, lower=0, upper=10, cost=-gains)
    slack = builder.add_columns("slack", n, lower=0, upper=10, cost=random.uniform(0.1, 1, n))
    z = builder.add_columns("z", 3, lower=0, upper=1, cost=1, integer=True)
    columns = np.c_[faint, np.roll(faint, 1), slack, np.tile(z, (n, 1))]
    values = np.c_[np.tile([1, 1, -1], (n, 1)), random.normal(size=(n, 3))]
    builder.add_rows("pairs", SparseRows.rectangular(columns, values), upper=20)
    solution = solve_model(builder.build(), options["backend"], Settings())
    assert solution.bound == pytest.approx(-10 * gains.sum(), abs=1e-5)


@pytest.mark.parametrize("name", ["pulp", "pyomo"])
def test_small_entries_reach_highs(name):
    builder, backend = ModelBuilder(), available(name)
    x = builder.add_columns("x", 2, lower=0)
    builder.add_rows("cap", SparseRows.rectangular(x, [1, -1e-10]), upper=0)
    model = builder.build()
    with backend.hand_over(backend.load(model, Settings()), model, "highs") as (highs, _):
        assert -1e-10 in highs.getLp().a_matrix_.value_


@pytest.mark.parametrize("solver", ["highs", "scip"])
def test_pyomo_keeps_every_term_of_a_long_sum(solver):
    builder, cost = ModelBuilder(), np.random.default_rng(0).random(601)
    x = builder.add_columns("x", len(cost), lower=0, upper=1, cost=cost)
    builder.add_rows("need", SparseRows.rectangular(x, 1.0), lower=600)
    solution = solve_model(builder.build(), available("pyomo", solver), Settings(solver))
    assert solution.bound == pytest.approx(cost.sum() - cost.max())


def test_a_python_mip_model_can_be_collected_while_cffi_holds_its_lock():
    backend, cbc = available("mip"), pytest.importorskip("mip.cbc")
    vars(cbc.cbclib).pop("Cbc_deleteModel", None)  # as in a new process
    backend.prepare()
    models = [backend.load(cases.knapsack().model, Settings())]
    collector = threading.Thread(target=lambda: (models.clear(), gc.collect()), daemon=True)
    with cbc.ffi._lock:
        collector.start()
        collector.join(20)
        assert not collector.is_alive()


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
