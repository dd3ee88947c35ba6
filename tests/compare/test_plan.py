"""What a study crosses, what makes a run count as changed, and what is refused before any run."""

import io
import json
import re
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from exactlogit import InputError
from exactlogit.cli import app
from exactlogit.compare import compare
from exactlogit.compare.options import read_study
from exactlogit.compare.plan import plan
from exactlogit.simulate import simulate
from exactlogit_backends.highs import Highs

ROOT = Path(__file__).parents[2]
STUDY_PAGE = ROOT / "docs/guide/compare.md"
STUDIES = ROOT / "bench" / "studies"
SMALL = {"simulate": {"n": 40, "p": 4, "support": 2}, "k": 2}


def rows_of(overrides=None, **given):
    return [job.row for job in plan(SMALL | given, overrides or {})[1]]


def test_options_are_crossed_only_where_they_apply():
    rows = rows_of(
        k="1,2",
        formulation="venter,sato",
        formulation_options={"knots": "5|9", "big_m": 8},
        presolve=[False, True],
        seed=[0, 1],
    )
    names = ["venter(big_m=8, knots=5)", "venter(big_m=8, knots=9)", "sato(big_m=8)"]
    assert sorted((row.k, row.method, row.seed) for row in rows) == sorted(
        (k, f"{name} on highs{presolve}", seed)
        for k in (1, 2)
        for name in names
        for presolve in ("", " with presolve")
        for seed in (0, 1)
    )


def test_defaults_are_fair_and_baselines_bring_the_exact_search():
    rows = rows_of(formulation="sato", baseline="forward")
    assert [row.method for row in rows] == ["exact on native", "sato on highs", "forward"]
    assert {(row.threads, row.time_limit, bool(row.presolve)) for row in rows} == {(1, 60, False)}


def test_a_flag_replaces_the_keys_of_entries_too():
    study = {"data": [{"k": [1, 2]}], "method": [{"formulation_options": {"knots": [5, 9]}}]}
    rows = rows_of({"k": "3", "formulation": "sato"}, **study)
    assert [(row.k, row.method) for row in rows] == [(3, "sato on highs")]


def test_a_key_changes_with_all_that_decides_the_outcome():
    def key(**given):
        return rows_of(formulation="sato", **given)[0].key

    changes = [
        {},
        {"time_limit": 5},
        {"threads": 2},
        {"ridge": 1},
        {"include": "X1"},
        {"include": "X2"},
        {"holdout": 0.5},
        {"formulation_options": {"tangents": 5}},
        {"solver_options": {"presolve": "off"}},
        {"simulate": SMALL["simulate"] | {"seed": 1}},
    ]
    assert len({key(**change) for change in changes}) == len(changes)
    assert key(workers=3, title="Other", out="elsewhere", deadline=500) == key()


MINE = """
from exactlogit_formulations.sato import Sato

class Mine(Sato):
    def tangent_points(self):
        return points()
"""


def test_a_key_changes_with_any_file_of_a_plugins_package(tmp_path, monkeypatch):
    package = tmp_path / "edited_plugin"
    package.mkdir()
    (package / "__init__.py").write_text("from .helper import points" + MINE)
    (package / "helper.py").write_text("def points(): return [0]")
    monkeypatch.syspath_prepend(tmp_path)
    mine = import_module("edited_plugin").Mine()
    before = rows_of(formulation=mine)
    assert rows_of(formulation=mine) == before
    (package / "helper.py").write_text("def points(): return [1]")
    assert rows_of(formulation=mine)[0].key != before[0].key


def test_a_key_changes_with_any_cell_that_a_notebooks_plugin_uses(monkeypatch):
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    exec(MINE + "def points(): return [0]", vars(notebook))
    before = rows_of(formulation=notebook.Mine())
    assert rows_of(formulation=notebook.Mine()) == before
    exec("def points(): return [1]", vars(notebook))
    assert rows_of(formulation=notebook.Mine())[0].key != before[0].key


def test_the_command_takes_several_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Highs, "requires", ("a_missing_library",))  # its rows need no process
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("x,y\n1,0\n2,1\n3,0\n")
    flags = ["--target", "y", "--formulation", "sato", "--json"]
    printed = CliRunner().invoke(app, ["compare", "a.csv", "b.csv", *flags]).stdout
    assert [row["data"] for row in json.loads(printed)["rows"]] == ["a", "b"]
    assert "alone" in str(CliRunner().invoke(app, ["compare", "a.csv", "b.toml"]).exception)


def test_a_holdout_splits_the_rows():
    job = plan(SMALL | {"holdout": 0.25}, {})[1][0]
    train, test = job.problem.dataset.x[:, 0], job.test.x[:, 0]
    assert (len(train), len(test)) == (30, 10)
    assert sorted([*train, *test]) == sorted(simulate(40, 4, 2).x[:, 0])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"formulation": "ventre"}, "Did you mean 'venter'"),
        ({"backend": "highs,hihgs"}, "Did you mean 'highs'"),
        ({"baseline": "laso"}, "Did you mean 'lasso'"),
        ({"solver": "cbc"}, "Unknown solver"),
        ({"k": "2,many"}, "'many'"),
        ({"k": []}, "at least one value for 'k'"),
        ({"formulation_options": {"knot": 5}}, "Did you mean 'knots'"),
        ({"formulation_options": {"knots": [5, 1]}}, "'knots'"),
        ({"method": [{"time_limit": 5}]}, "cannot be set in"),
        ({"data": [{"taget": "y"}]}, "Did you mean 'target'"),
        ({"data": [{"include": "X1"}, {"include": "X2"}]}, "Two data sets are named"),
        ({"include": ["X1", "X2", "X3"]}, "X1"),
        ({"only": "other"}, "Unknown data set"),
        ({"simulate": None, "file": "absent.csv", "target": "y"}, "no file"),
        ({"simulate": None}, "Name one table"),
        ({"test": "absent.csv"}, "test table"),
    ],
)
def test_bad_input_stops_before_anything_is_written(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        compare(**SMALL | given, out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_a_file_that_is_not_a_studys_is_kept(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="not from a study"):
        compare(**SMALL, out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_different_study_in_the_same_folder_loses_nothing(tmp_path):
    class Uninstalled(Highs):  # its rows need no process
        requires = ("a_missing_library",)

    def run(k):
        return compare(**SMALL | {"k": k}, formulation="sato", backend=Uninstalled(), out=tmp_path)

    assert "a_missing_library" in run(1).rows[0].reason
    assert run([1, 2]).reused == 1
    assert not (tmp_path / "earlier").exists()
    table = (tmp_path / "results.csv").read_bytes()
    run(3)
    assert (tmp_path / "earlier" / "1" / "results.csv").read_bytes() == table
    assert run([1, 2]).reused == 2


@pytest.mark.parametrize("path", sorted(STUDIES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_papers_studies_can_be_planned(tables, path):
    study = read_study(path)
    only = {"only": "n1000"} if "n1000" in path.read_text() else {}
    jobs = plan(study, {"data_folder": tables} | only)[1]
    assert {job.row.status for job in jobs} == {"pending"}


def test_the_manuals_study_can_be_planned():
    (text,) = re.findall(r"```toml\n(.*?)```", STUDY_PAGE.read_text("utf-8"), re.S)
    assert plan(tomllib.loads(text), {})[1]


def test_simulate_writes_the_generators_table(tmp_path):
    flags = ["simulate", "-n", "30", "-p", "5", "--support", "X2,X5", "--rho", "0.5", "--seed", "7"]
    table = pd.read_csv(io.StringIO(CliRunner().invoke(app, flags).stdout))
    drawn = simulate(30, 5, [1, 4], 0.5, 7)
    assert list(table) == ["X1", "X2", "X3", "X4", "X5", "y"]
    np.testing.assert_allclose(table, np.column_stack([drawn.x, drawn.y]), rtol=1e-12)

    flags += ["--out", str(tmp_path / "table.csv")]
    assert CliRunner().invoke(app, flags).exit_code == 0
    assert "exists" in str(CliRunner().invoke(app, [*flags, "--seed", "8"]).exception)
    assert pd.read_csv(tmp_path / "table.csv").equals(table)
