"""SCIP, Gurobi and CPLEX spoken to directly, and the version that each back end reports."""

import re
from dataclasses import replace

import numpy as np
import pytest

from exactlogit import PluginError, select
from exactlogit.plugin import ModelBuilder, Settings, SparseRows
from exactlogit.plugins.registry import registry, why_unavailable
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.logistic_cases import Question
from oracle import enumerate_subsets

DIRECT = ["scip", "gurobi", "cplex"]


def available(name, solver=None):
    if reason := why_unavailable(registry().backends[name], solver):
        pytest.skip(reason)
    return registry().backends.create(name, {})


@pytest.mark.parametrize("name", DIRECT)
def test_rules_reach_the_solver_with_no_big_m(name):
    x, y, *_ = Question(shape=(40, 5), seed=5).table()
    best = enumerate_subsets(x, y, k=2, allowed=lambda s: 4 in s and 0 not in s)[0][0]
    rules = {"include": ["x4"], "exclude": ["x0"]}
    quick = {"separating/aggregation/freq": -1} if name == "scip" else {}
    method = {"backend": available(name), "solver_options": quick, "presolve": False}
    result = select(x, y, k=2, threads=1, **method, **rules)
    assert (result.status, result.objective) == ("optimal", pytest.approx(best))
    assert not [step for step in result.run.lowerings if "link" in step]


@pytest.mark.parametrize("name", DIRECT)
def test_a_start_is_taken_through_indicators(name):
    backend, (model, optimum) = available(name), cases.sparse_regression(-np.inf, np.inf)
    started = replace(model, start=backend.solve(model, Settings()).x)
    solution = backend.solve(started, Settings(node_limit=0))
    assert model.constant + model.cost @ solution.x == pytest.approx(optimum)


@pytest.mark.parametrize("solver", ["gurobi", "cplex"])
@pytest.mark.parametrize("through", [None, "pulp", "pyomo"])
def test_a_model_beyond_the_free_edition_is_refused_in_words(solver, through):
    backend, builder = available(through or solver, solver), ModelBuilder()
    x = builder.add_columns("x", 2500, lower=0, upper=1, cost=1, integer=True)
    builder.add_rows("need", SparseRows.rectangular(x, 1.0), lower=3)
    try:
        outcome = f"a full licence found {backend.solve(builder.build(), Settings(solver)).bound:g}"
    except PluginError as error:
        outcome = str(error)
    assert re.search(r"2,50\d columns .* free edition of|a full licence found 3$", outcome)


@pytest.mark.parametrize(
    ("name", "solver", "title"),
    [
        ("highs", None, "HiGHS"),
        ("scip", None, "SCIP"),
        ("gurobi", None, "Gurobi"),
        ("cplex", None, "CPLEX"),
        ("pulp", None, "CBC"),
        ("mip", None, "CBC"),
        ("pyomo", "scip", "SCIP"),
    ],
)
def test_a_back_end_reports_its_solvers_version(name, solver, title, capfd):
    version = available(name, solver).version(solver)
    assert re.fullmatch(rf"{title} (\d+(\.\d+)+|devel \(git:\w+\))", version)
    assert capfd.readouterr().out == ""
