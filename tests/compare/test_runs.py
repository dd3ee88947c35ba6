"""Real studies in real processes: their rows, their failures, and their resumption."""

import base64
import csv
import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import roc_auc_score

from exactlogit.compare import compare, load_study
from exactlogit.simulate import simulate
from oracle import enumerate_subsets, least_loss

HOSTILE = "<script>$x_1$"

GUEST = """
import ctypes, os, pathlib, time
from exactlogit.plugin import Backend, hookimpl
from exactlogit_backends.highs import Highs

class Crash(Highs):
    name = "crash"
    def solve(self, model, settings):
        print("last words")
        ctypes.string_at(0)

class Hang(Backend):
    name = "hang"
    def solve(self, model, settings):
        ctypes.PyDLL(None).pause()  # in native code, holding the interpreter's lock

class Gated(Highs):
    "Waits for as long as a file is there."
    name = "gated"
    def solve(self, model, settings):
        gate = pathlib.Path("gate")
        if gate.exists():
            gate.write_text(str(os.getpid()))
        while gate.exists():
            time.sleep(0.05)
        return super().solve(model, settings)

@hookimpl
def register_backends():
    return [Crash, Hang, Gated]
"""


def read_rows(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def frames():
    drawn = simulate(160, 5, [0, 3], rho=0.6, seed=2)
    frame = pd.DataFrame(drawn.x, columns=[HOSTILE, *"bcde"]).assign(y=drawn.y)
    return frame[:80], frame[80:]


@pytest.fixture(scope="module")
def study(frames, tmp_path_factory):
    return compare(
        frames[0],
        "y",
        test=frames[1],
        name="=1+1",
        k=2,
        method=[
            {"formulation": "venter", "backend": "native"},
            {"formulation": "sato", "formulation_options": {"tangents": [3, 9]}},
        ],
        baseline="forward",
        out=tmp_path_factory.mktemp("study"),
        workers=2,
    )


@pytest.fixture
def start(tmp_path):
    """Starts the command where a package of ill-behaved back ends is installed."""
    info = tmp_path / "guest-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: guest\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[exactlogit]\nguest = guest\n")
    (tmp_path / "guest.py").write_text(GUEST)
    (tmp_path / "study.toml").write_text(
        'k = 1\nformulation = "sato"\nworkers = 1\nsimulate = { n = 30, p = 3, support = 1 }'
        '\nfigures = "none"'
    )
    started = []

    def start(*flags):
        command = [sys.executable, "-m", "exactlogit", "compare", "study.toml", "--json", *flags]
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.stdout.close()
        process.wait()


def test_every_row_is_scored_by_the_true_likelihood(study, frames):
    (train, test), rows = frames, [row for row in study.rows if row.selected]
    optimum = enumerate_subsets(train.drop(columns="y").to_numpy(), train.y, k=2)[0][0]
    assert [row.status for row in rows] == ["optimal", "approximate", "approximate", "heuristic"]
    for row in rows:
        loss = least_loss(train[row.selected].to_numpy(), train.y)
        assert (row.objective, row.distance) == pytest.approx((loss, loss - optimum), abs=1e-5)
        assert row.bound is None if row.baseline else row.bound <= optimum + 1e-6
        odds = row.intercept + test[row.selected] @ np.array(list(row.coef.values()))
        assert row.test_gini == pytest.approx(2 * roc_auc_score(test.y, odds) - 1)
        assert row.test_accuracy == pytest.approx(np.mean((odds > 0) == test.y))


def test_the_root_relaxation_lies_below_the_surrogate_and_the_full_fit(study, frames):
    train, row = frames[0], next(row for row in study.rows if row.options == {"tangents": 9})
    full = least_loss(train.drop(columns="y").to_numpy(), train.y)
    assert 0.9 * full < row.root_relaxation < min(full, row.surrogate_objective)


def test_each_run_keeps_its_solvers_log_and_its_own_figures(study):
    native, _, sato, *_ = study.rows
    assert "Solving report" in (study.folder / sato.log).read_text()
    assert (sato.solver_version[:6], sato.aids) == ("HiGHS ", ["proven_big_m"])
    for row in (native, sato):
        assert 0 < row.root_bound <= row.objective
        assert (row.own_selected, row.history[-1][2]) == (row.selected, row.bound)
        assert row.cpu_seconds > 0
    assert load_study(study.folder).rows == study.rows
    assert (study.folder / "for-paper" / "time-profile.pdf").exists()


def test_an_unsupported_pair_is_a_row_with_its_reason(study):
    row = next(row for row in study.rows if row.formulation == "venter")
    assert (row.status, row.objective) == ("unsupported", None)
    assert row.reason


def test_users_text_stays_text(study):
    rows = read_rows(study.folder)
    assert {(row["data"], row["format_version"]) for row in rows} == {("'=1+1", "1")}
    assert HOSTILE in json.loads(rows[0]["selected"])
    page = (study.folder / "report.html").read_text(encoding="utf-8")
    figures = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', page)]
    assert "<script" not in page + "".join(figures)
    assert any("&lt;script&gt;$x_1$" in figure for figure in figures)
    for title in (
        "Gap over time",
        "as the grid grows",
        "profile of time",
        "with its chords",
        "Aids",
    ):
        assert title in page


@pytest.mark.skipif(os.name != "posix", reason="the plugins call the C library")
def test_a_segfault_and_a_hang_each_cost_one_row(start, tmp_path):
    # `hang` has no time limit of its own, so it is killed at the study's.
    flags = ("--backend", "crash,hang,highs", "--time-limit", "2", "--deadline", "200")
    process = start(*flags)
    crash, hang, healthy = json.loads(process.communicate()[0])["rows"]
    assert process.returncode == 0
    assert (crash["status"], hang["status"]) == ("crashed", "killed")
    assert "SIGSEGV" in crash["reason"]
    assert "last words" in (tmp_path / "study" / crash["log"]).read_text()
    assert "deadline of 2 s" in hang["reason"]
    assert healthy["objective"] > 0
    assert len(read_rows(tmp_path / "study")) == 3


@pytest.mark.skipif(os.name != "posix", reason="orphans are reaped by process group")
def test_a_killed_study_resumes_with_no_row_lost_or_doubled(start, tmp_path):
    gate, folder, flags = tmp_path / "gate", tmp_path / "study", ("--backend", "highs,gated")
    gate.touch()
    process = start(*flags)
    wait_until(lambda: gate.read_text() and (folder / "results.csv").exists())
    process.kill()
    wait_until(lambda: is_gone(int(gate.read_text())))
    (before,) = read_rows(folder)

    gate.unlink()
    resumed = json.loads(start(*flags).communicate()[0])
    first, second = read_rows(folder)
    assert (resumed["reused"], resumed["missing"]) == (1, 0)
    assert (first["key"], first["seconds"]) == (before["key"], before["seconds"])
    assert (first["backend"], second["backend"]) == ("highs", "gated")
    assert float(second["objective"]) == pytest.approx(float(first["objective"]))
    assert len(list(folder.glob("runs/*.json"))) == 2
