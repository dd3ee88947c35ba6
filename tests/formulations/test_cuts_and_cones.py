"""The formulations with lazy cuts or cones prove enumeration's optimum, and claim nothing else."""

import json
from itertools import cycle

import numpy as np
import pytest
from typer.testing import CliRunner

from exactlogit import InputError, PluginError, build_model, select
from exactlogit.cli import app
from exactlogit.lowering.chain import solve_model
from exactlogit.plugin import (
    Cuts,
    Formulated,
    Formulation,
    LazyCuts,
    ModelBuilder,
    Settings,
    SparseRows,
    exact_model,
    subset_model,
)
from exactlogit.plugins.registry import registry
from exactlogit.simulate import simulate
from milp_cases import KINDS, make_case, require
from oracle import enumerate_subsets

LOOPS, CALLBACKS = ["highs", "pulp", "pyomo", "mip"], ["scip", "gurobi", "cplex"]


def in_turn(formulation, kinds, backends, **options):
    """Each kind of problem on one back end."""
    return [
        pytest.param(formulation, options, kind, backend, id=f"{formulation}-{kind}-{backend}")
        for kind, backend in zip(kinds, cycle(backends))
    ]


@pytest.mark.parametrize(
    ("formulation", "options", "kind", "backend"),
    [
        *in_turn("union-cuts", KINDS, ["highs", *CALLBACKS]),
        *in_turn("union-cuts", ["k", "aic"], ["pulp", "mip"], batch=1),
        *in_turn("dual-cuts", KINDS, [*CALLBACKS, "highs"]),
        *in_turn("outer", KINDS, ["highs", "gurobi", "cplex", "scip"]),
        *in_turn("outer", ["ridge", "weights and offset"], ["highs", "scip"], groups=1),
        *in_turn("outer", ["ridge", "partly separated"], ["mip", "cplex"], groups=7),
        *in_turn("conic", ["ridge", "weights and offset", "rules"], ["highs", "scip", "cplex"]),
        *in_turn("conic", ["ridge"], ["gurobi"], perspective=False),
    ],
)
def test_it_proves_the_best_subset(formulation, options, kind, backend):
    require(backend)
    case = make_case(kind, n=30)
    if formulation == "dual-cuts":
        case.options["ridge"] = case.oracle["ridge"] = 0.3
    result = case.select(
        formulation=formulation, formulation_options=options, backend=backend, presolve=False
    )
    best = case.enumerate()[0][0]
    assert (result.status, result.objective) == ("optimal", pytest.approx(best, abs=1e-4))
    assert result.run.own_objective == pytest.approx(best, abs=1e-4)
    assert ("lazy cuts to a loop" in result.run.lowerings) == (backend in LOOPS)


@pytest.mark.parametrize("formulation", ["outer", "dual-cuts", "conic", "union-cuts"])
def test_it_starts_from_presolve(formulation):
    case = make_case("ridge", n=30)
    built = build_model(case.frame, case.y, **case.options, formulation=formulation).model
    assert built.objective(built.start) == pytest.approx(case.enumerate()[0][0], abs=1e-4)
    assert case.select(formulation=formulation, lookahead=0).status == "optimal"


def test_rounding_in_a_gradient_does_not_reach_cbc():
    require("mip")
    case, method = make_case("bic", n=40), {"formulation": "outer", "backend": "mip"}
    result = case.select(**method, formulation_options={"groups": 1}, presolve=False)
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.enumerate()[0][0]))


@pytest.mark.parametrize("backend", ["highs", *CALLBACKS])
def test_a_cut_at_a_huge_point_proves_nothing(backend):
    require(backend)
    builder = ModelBuilder()
    far = builder.add_columns("far", 1)
    builder.add_rows("far", SparseRows.rectangular(far, 1), lower=1e7, upper=1e7)
    t = builder.add_columns("t", 1, lower=0, cost=1)
    builder.add(LazyCuts(lambda x: Cuts(SparseRows.rectangular(t, 1), lower=x[far] > 1e6)))
    solution = solve_model(builder.build(), registry().backends.create(backend, {}), Settings())
    assert solution.bound <= 0
    assert "beyond a million" in solution.notes[0]


def test_the_command_takes_them(tmp_path):
    data, table = simulate(100, 8, 3, rho=0.5, seed=0), tmp_path / "table.csv"
    np.savetxt(
        table, np.c_[data.x, data.y], delimiter=",", header=",".join("abcdefghy"), comments=""
    )
    words = "--target y -k 3 --ridge 1 --formulation outer -F groups=4 --no-presolve --json"
    result = json.loads(CliRunner().invoke(app, ["fit", str(table), *words.split()]).stdout)
    best = enumerate_subsets(data.x, data.y, k=3, ridge=1.0)[0][0]
    assert (result["status"], result["objective"]) == ("optimal", pytest.approx(best))


@pytest.mark.parametrize("backend", ["highs", "scip"])
@pytest.mark.parametrize("formulation", ["exact", "outer", "union-cuts"])
def test_it_counts_its_cuts_and_has_a_root_bound(formulation, backend):
    require(backend)
    result = make_case("k", n=30).select(formulation=formulation, backend=backend, presolve=False)
    assert result.run.cuts > 0
    assert 0 <= result.run.root_bound <= result.objective + 1e-6


@pytest.mark.parametrize("backend", ["highs", *CALLBACKS])
@pytest.mark.parametrize("formulation", ["dual-cuts", "union-cuts"])
def test_a_stop_leaves_a_model_and_a_valid_bound(formulation, backend):
    require(backend)
    data = simulate(80, 30, 10, rho=0.7, seed=1)
    asked = {"k": 6, "ridge": 0.05, "threads": 1, "progress": False}
    options = {"batch": 1} if formulation == "union-cuts" else {}
    method = {"formulation": formulation, "formulation_options": options, "backend": backend}
    result = select(data.x, data.y, **asked, **method, presolve=False, node_limit=3)
    assert result.status == "node_limit"
    assert result.selected
    assert result.bound < select(data.x, data.y, **asked).objective


def test_union_cuts_list_the_runners_up():
    case = make_case("aic", n=30)
    result = case.select(formulation="union-cuts", presolve=False, top=4)
    listed = [model.objective for model in result.ranking.models]
    assert listed == pytest.approx([objective for objective, _ in case.enumerate()[:4]], abs=1e-4)


def test_dual_cuts_say_that_they_need_a_ridge():
    with pytest.raises(InputError, match="needs a ridge"):
        make_case("k").select(formulation="dual-cuts")


@pytest.mark.parametrize("formulation", ["outer", "conic"])
def test_no_file_or_library_object_drops_the_cuts(formulation, tmp_path):
    require("gurobi")
    case = make_case("k")
    built = build_model(case.frame, case.y, k=2, formulation=formulation, backend="gurobi")
    for export in (built.library_model, lambda: built.write(tmp_path / "model.lp")):
        with pytest.raises(InputError, match="found only while it is solved"):
            export()


class Budgeted(Formulation):
    """The exact model with a column for the first coefficient's size, and rows that cap it."""

    name = "budgeted"
    needs_big_m = True

    def build(self, problem):
        model = exact_model(problem)
        builder = ModelBuilder(model)
        size, beta = builder.add_columns("size", 1, upper=1e3), builder.columns["beta"].indices
        rows = SparseRows.rectangular(np.r_[size, beta[1]], [[1, 1], [1, -1]])
        builder.add_rows("size", rows, lower=0)
        return Formulated(builder.build(model.start), excess=0.0, exact=True)


@pytest.mark.parametrize("presolve", [False, True])
def test_the_exact_model_takes_a_row_and_a_column_on_highs(presolve):
    case = make_case("k", n=30)
    result = case.select(formulation=Budgeted(), backend="highs", presolve=presolve, lookahead=0)
    assert (result.status, result.objective) == ("optimal", pytest.approx(case.enumerate()[0][0]))


def with_separation(separate, lower=0.0):
    class Faulty(Formulation):
        name = "faulty"

        def build(self, problem):
            builder = subset_model(problem)
            builder.add_columns("t", 1, lower=lower, cost=1)
            builder.add(LazyCuts(separate))
            return Formulated(builder.build(), excess=0.0)

    return Faulty()


@pytest.mark.parametrize("backend", ["highs", *CALLBACKS])
@pytest.mark.parametrize(
    ("formulation", "words"),
    [
        (with_separation(lambda x: [x]), "must return Cuts or None, not list"),
        (with_separation(lambda x: Cuts(SparseRows.rectangular([5], 1), np.nan)), "not finite"),
        (with_separation(lambda x: Cuts(SparseRows.rectangular([5], 1), [1, 2])), "2 values"),
        (with_separation(lambda x: Cuts(SparseRows.rectangular([9], 1), 1)), "column 9"),
        (with_separation(lambda x: None, lower=-np.inf), "unbounded before its lazy cuts"),
    ],
)
def test_a_slip_in_a_separation_is_named(formulation, words, backend):
    require(backend)
    with pytest.raises(PluginError, match=words):
        make_case("k").select(formulation=formulation, backend=backend, presolve=False)
