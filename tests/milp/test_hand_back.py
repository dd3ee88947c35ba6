"""A model is taken out, edited and solved by its library's own calls, and handed back."""

import pytest

from exactlogit import InputError, build_model
from exactlogit.simulate import simulate
from oracle import enumerate_subsets

DRAWN = simulate(40, 4, [0, 2], seed=1)
LIBRARIES = {"highs": "highspy", "scip": "pyscipopt", "gurobi": "gurobipy"}


def built_for(backend, **options):
    pytest.importorskip(LIBRARIES.get(backend, backend))
    return build_model(DRAWN.x, DRAWN.y, k=2, backend=backend, **{"presolve": False} | options)


def solve(backend, model):
    if backend == "pulp":
        model.solve(pytest.importorskip("pulp").HiGHS(msg=False))
    elif backend == "pyomo":
        pytest.importorskip("pyomo.environ").SolverFactory("highs").solve(model)
    else:
        getattr(model, {"highs": "run", "cplex": "solve"}.get(backend, "optimize"))()
    return model


def least(columns):
    return pytest.approx(enumerate_subsets(DRAWN.x[:, columns], DRAWN.y, k=2)[0][0], abs=1e-4)


@pytest.mark.parametrize("backend", ["highs", "pulp", "pyomo", "mip", "scip", "gurobi", "cplex"])
def test_a_solved_model_comes_back_proven_and_an_unsolved_one_is_refused(backend):
    built = built_for(backend)
    with pytest.raises(InputError, match="no solution"):
        built.result(built.library_model())
    result = built.result(solve(backend, built.library_model()))
    assert (result.status, result.objective) == ("optimal", least([0, 1, 2, 3]))


@pytest.mark.parametrize("backend", ["pulp", "pyomo"])
def test_an_edit_is_kept_and_is_not_called_optimal(backend):
    built = built_for(backend)
    model = built.library_model()
    assert list(model.beta) == ["(intercept)", "x0", "x1", "x2", "x3"]
    if backend == "pulp":
        model += model.z["x0"] == 0
    else:
        model.mine = pytest.importorskip("pyomo.environ").Constraint(expr=model.z["x0"] == 0)
    result = built.result(solve(backend, model))
    assert (result.status, result.objective) == ("approximate", least([1, 2, 3]))
    assert result.bound == least([0, 1, 2, 3])
    assert result.surrogate.coef == pytest.approx(result.coef, abs=0.3)


def test_presolves_subset_does_not_replace_the_one_handed_back():
    result = built_for("highs", presolve=True).result({"z_x1": 1}, lookahead=0)
    assert (result.status, result.selected) == ("approximate", ["x1"])
    assert any("presolve=False" in note for note in result.notes)


@pytest.mark.parametrize(
    ("solved", "message"),
    [
        ({"z_x0": 0.5}, "0.5 for 'x0'"),
        ({"z_x0": 1, "z_x1": 1, "z_x2": 1}, "size limit"),
        ({"other": 1}, "no solution"),
        ("model.sol", "Hand back what"),
    ],
)
def test_what_is_no_solution_is_refused(solved, message):
    with pytest.raises(InputError, match=message):
        built_for("highs").result(solved)
