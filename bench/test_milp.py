"""The MILP path on HiGHS, on one thread. Each run's outcome is in its `extra_info`."""

import time

import pytest

from exactlogit import Options, select
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.lowering.chain import solve_model
from exactlogit.plugin import Settings
from exactlogit.plugins.registry import registry
from exactlogit.simulate import simulate
from exactlogit_formulations.venter import Venter

INSTANCES = ["simulation-1000", "simulation-10000", "spect", "junkmail_train"]


@pytest.fixture(params=INSTANCES)
def instance(request):
    """The arguments of `select`."""
    name, _, rows = request.param.partition("-")
    if rows:
        data = simulate(int(rows))
        return {"X": data.x, "y": data.y, "k": 10}
    return {"X": request.getfixturevalue("tables") / f"{name}.csv", "y": "y", "k": 6}


def timed(benchmark, **arguments):
    run = {"backend": "highs", "threads": 1, "progress": False}
    select([[0], [1], [2], [3]], [0, 1, 0, 1], k=1, **run)  # loads the kernels
    began = time.process_time()
    result = benchmark.pedantic(select, kwargs=run | arguments, rounds=1)
    benchmark.extra_info.update(
        cpu_seconds=time.process_time() - began,
        status=result.status,
        objective=result.objective,
        gap=result.gap,
        surrogate_objective=result.surrogate and result.surrogate.objective,
        surrogate_gap=result.surrogate and result.surrogate.gap,
    )
    return result


@pytest.mark.parametrize("formulation", ["venter", "sato", "exact"])
def test_defaults(benchmark, instance, formulation):
    result = timed(benchmark, formulation=formulation, **instance)
    assert result.status == "optimal"
    if instance["k"] == 10:
        assert result.selected == list(result.problem.dataset.names[::10])


@pytest.mark.parametrize("formulation", ["venter", "sato", "exact"])
@pytest.mark.parametrize("instance", ["spect"], indirect=True)
def test_without_lookahead(benchmark, instance, formulation):
    result = timed(benchmark, formulation=formulation, lookahead=0, time_limit=30, **instance)
    assert result.presolve.undecided > 0


@pytest.mark.parametrize("formulation", ["venter", "sato"])
def test_without_presolve(benchmark, instance, formulation):
    result = timed(benchmark, formulation=formulation, presolve=False, time_limit=30, **instance)
    assert result.presolve is None


def test_building_400_000_columns(benchmark):
    data, options = simulate(), Options(k=10)
    problem = state_problem(prepare(data.x, data.y, options), options)
    assert benchmark(Venter(knots=401).build, problem).model.n_columns > 400_000


@pytest.mark.parametrize("name", ["highs", "pulp", "pyomo", "mip"])
def test_loading_400_000_columns(benchmark, name):
    """Lowering the model and handing it to the solver, which is then stopped at once."""
    data, options = simulate(4000, 20), Options(k=10)
    problem = state_problem(prepare(data.x, data.y, options), options)
    model, backend = Venter(knots=101).build(problem).model, registry().backends[name]()
    backend.prepare()
    arguments = model, backend, Settings(time_limit=0.2)
    solution = benchmark.pedantic(solve_model, arguments, rounds=1)
    benchmark.extra_info.update(nonzeros=model.n_nonzeros, load_seconds=solution.load_seconds)
