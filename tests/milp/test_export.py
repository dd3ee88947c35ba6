"""Exported files are read back by real solvers, which must find the enumerated optimum."""

import subprocess

import highspy
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from exactlogit import InputError, PluginError, build_model, select
from exactlogit.api.export import write_model
from exactlogit.cli import app
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.logistic_cases import Question

CASES = {
    "lp": cases.plain_lp,
    "integers": cases.integer_program,
    "big_m": lambda: cases.sparse_regression(1.5, 10),
    "unbounded_links": lambda: cases.sparse_regression(-np.inf, np.inf),
    "sos2": lambda: cases.ordered_sets(2),
}
ASKED = {"criterion": "aic", "formulation": "sato", "presolve": False, "threads": 1}


def scip_optimum(path):
    scip = pytest.importorskip("pyscipopt").Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    scip.optimize()
    return scip.getObjVal()


def highs_optimum(highs):
    highs.setOptionValue("mip_rel_gap", 0)
    highs.run()
    return highs.getInfo().objective_function_value


def read_by_highs(path):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    return highs


@pytest.fixture(scope="module")
def table():
    x, y, *_ = Question(shape=(30, 4)).table()
    return pd.DataFrame(x, columns=["âge (ans)", "a b", "a-b", "体重"]).assign(y=y)


@pytest.fixture(scope="module")
def surrogate_optimum(table):
    return pytest.approx(select(table, "y", **ASKED).surrogate.objective, abs=1e-4)


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("name", CASES)
def test_a_file_keeps_the_offset_and_the_sets(name, suffix, tmp_path):
    (model, optimum), path = CASES[name](), tmp_path / f"model.{suffix}"
    if not write_model(model, path).sos:
        assert highs_optimum(read_by_highs(path)) == pytest.approx(optimum, abs=1e-5)
    assert scip_optimum(path) == pytest.approx(optimum, abs=1e-5)


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_cbc_reads_the_offset_too(suffix, tmp_path):
    (model, optimum), path = CASES["big_m"](), tmp_path / f"model.{suffix}"
    write_model(model, path)
    assert "integrality tolerance to 1.0e-06" in path.read_text().splitlines()[0]
    cbc, answer = pytest.importorskip("pulp").PULP_CBC_CMD.pulp_cbc_path, tmp_path / "answer.txt"
    subprocess.run([cbc, path, "-solve", "-solution", answer], timeout=60, check=True)
    assert float(answer.read_text().splitlines()[0].split()[-1]) == pytest.approx(optimum, abs=1e-5)


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_the_command_writes_readable_names(table, surrogate_optimum, suffix, tmp_path):
    source, path = tmp_path / "table.csv", tmp_path / f"model.{suffix}"
    table.to_csv(source, index=False)
    flags = ["--target", "y", "--criterion", "aic", "--formulation", "sato", "--no-presolve"]
    outcome = CliRunner().invoke(app, ["export", str(source), "-o", str(path), *flags])
    assert outcome.exit_code == 0, outcome.output
    highs = read_by_highs(path)
    assert {"beta_intercept", "beta_age_ans", "z_a_b"} <= set(highs.getLp().col_names_)
    assert highs_optimum(highs) == surrogate_optimum


def test_the_bare_command_writes_a_milp_with_choices_left(tmp_path):
    path = tmp_path / "model.lp"
    words = ["export", "--example", "breast-cancer", "-k", "3", "-o", str(path)]
    assert "'sato'" in CliRunner().invoke(app, words).output
    assert highspy.HighsVarType.kInteger in read_by_highs(path).getLp().integrality_


def test_the_library_s_own_object_solves_to_the_same_optimum(table, surrogate_optimum):
    def built(backend):
        return build_model(table, "y", backend=backend, **ASKED).library_model()

    assert highs_optimum(built("highs")) == surrogate_optimum
    pulp, pyomo = pytest.importorskip("pulp"), pytest.importorskip("pyomo.environ")
    problem = built("pulp")
    problem.solve(pulp.HiGHS(msg=False, gapRel=0))
    assert problem.objective.value() == surrogate_optimum
    concrete = built("pyomo")
    pyomo.SolverFactory("highs").solve(concrete)
    assert pyomo.value(concrete.objective) == surrogate_optimum
    pytest.importorskip("mip")
    loaded = built("mip")
    loaded.optimize()
    assert loaded.objective_value == surrogate_optimum


def test_what_cannot_be_exported_is_refused_by_name(table, tmp_path):
    with pytest.raises(InputError, match="logistic loss"):
        build_model(table, "y", k=1, formulation="exact").write(tmp_path / "model.lp")
    with pytest.raises(InputError, match=r"\.lp or \.mps"):
        build_model(table, "y", **ASKED).write(tmp_path / "model.txt")
    with pytest.raises(PluginError, match="beta_age_ans"):
        build_model(table, "y", formulation_options={"link": "sos1"}, **ASKED).library_model()


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_cbc_finds_the_optimum_of_a_file_with_sets(suffix, tmp_path):
    random, path = np.random.default_rng(1), tmp_path / f"model.{suffix}"
    x = random.normal(size=(30, 5))
    y = random.logistic(size=30) < x @ [-2, 1.5, 0, -1, 0.5]
    asked = {"k": 2, "presolve": False, "formulation": "venter"}
    asked["formulation_options"] = {"link": "sos1", "knots": 9}
    assert build_model(x, y, **asked).write(path).sos
    optimum = pytest.approx(select(x, y, **asked).surrogate.objective, abs=1e-4)
    bundled = pytest.importorskip("pulp").PULP_CBC_CMD.pulp_cbc_path
    for cbc in (bundled, pytest.importorskip("cbcbox").cbc_bin_path()):
        answer = tmp_path / "answer.txt"
        subprocess.run([cbc, path, "-solve", "-solution", answer], timeout=60, check=True)
        assert float(answer.read_text().splitlines()[0].split()[-1]) == optimum
