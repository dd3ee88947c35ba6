"""A worker or a CBC process obeys the time limit and signals, and is never left behind."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from exactlogit import InputError
from exactlogit.ir.check import violation
from exactlogit.plugin import Settings, Termination
from exactlogit.testing import linear_cases as cases
from exactlogit.testing.logistic_cases import Question
from exactlogit_backends import base, worker
from exactlogit_backends.highs import Highs
from exactlogit_backends.processes import Child

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


@pytest.fixture
def in_worker(monkeypatch):
    """Solves on HiGHS as if the model were large, and acts on the worker at its first point."""
    monkeypatch.setattr(base, "LARGEST_IN_PROCESS", 0)
    others = set(psutil.Process().children())

    def solve(model, act=None, **settings):
        acts = [act] if act else []

        def report(progress):
            if acts and np.isfinite(progress.objective):
                children = set(psutil.Process().children()) - others
                acts.pop()(next(child for child in children if "-P" in child.cmdline()))

        return Highs().solve(model, Settings(report=report, **settings))

    yield solve
    worker._close_idle()
    assert set(psutil.Process().children()) <= others


def test_a_worker_answers_is_used_again_and_passes_errors_on(in_worker):
    workers = []
    for seed in range(2):
        model, optimum = cases.knapsack(seed)
        assert in_worker(model).bound == pytest.approx(optimum)
        workers += worker._idle
    assert workers[0] is workers[1]
    with pytest.raises(InputError, match="nonsense"):
        in_worker(model, solver_options={"nonsense": 1})


def test_ctrl_c_reaches_a_worker_whose_point_survives(in_worker):
    model, _ = cases.market_split(slack=True)
    solution = in_worker(model, lambda _: signal.raise_signal(signal.SIGINT), time_limit=60)
    assert solution.termination is Termination.INTERRUPTED
    assert violation(model, solution.x) is None


def test_a_worker_that_is_deaf_to_ctrl_c_is_killed_and_its_point_survives(in_worker, monkeypatch):
    monkeypatch.setattr("exactlogit_backends.processes.CTRL_C_GRACE", 0.1)
    model, optimum = cases.market_split(slack=True)
    solution = in_worker(model, lambda it: (it.suspend(), signal.raise_signal(signal.SIGINT)))
    assert solution.termination is Termination.INTERRUPTED
    assert violation(model, solution.x) is None
    assert solution.bound <= optimum + 1e-6


def test_a_worker_that_dies_proves_nothing(in_worker):
    model, _ = cases.market_split(slack=True)
    solution = in_worker(model, psutil.Process.kill)
    assert (solution.termination, solution.bound) == (Termination.FAILED, -np.inf)
    assert violation(model, solution.x) is None


def test_a_child_that_ignores_its_time_limit_is_killed(tmp_path):
    with closing(Child(["sleep", "60"], tmp_path)) as child:
        assert child.supervise(child.process.stdout.read, 0.0) == (b"", Termination.TIME_LIMIT)
        assert child.process.wait() == -signal.SIGKILL


PROGRAM = """
from exactlogit.plugin import Settings
from exactlogit.testing.linear_cases import market_split
from exactlogit_backends.pulp import Pulp
Pulp().solve(market_split(slack=True).model, Settings(time_limit=100))
"""


def test_no_cbc_and_no_file_outlives_a_parent_that_is_killed(tmp_path):
    pytest.importorskip("pulp")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], env=environment) as parent:
        assert soon(lambda: {"cbc", "sh"} <= names(psutil.Process(parent.pid).children()))
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert soon(lambda: not names(children) and not list(tmp_path.iterdir()))


def test_sigterm_to_the_command_gives_the_best_model_and_ends_cbc(tmp_path):
    pytest.importorskip("pulp")
    x, y, *_ = Question(shape=(150, 60)).table()
    header = ",".join([*(f"x{j}" for j in range(60)), "y"])
    np.savetxt(tmp_path / "t.csv", np.c_[x, y], delimiter=",", header=header, comments="")
    flags = "--target y -k 15 --formulation sato --backend pulp --no-presolve --json"
    command = [sys.executable, "-m", "exactlogit", "fit", tmp_path / "t.csv", *flags.split()]
    with subprocess.Popen([*command, "--time-limit", "20"], stdout=subprocess.PIPE) as parent:
        assert soon(lambda: "cbc" in names(psutil.Process(parent.pid).children(recursive=True)))
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.terminate()
        assert json.load(parent.stdout)["status"] == "interrupted"
    assert soon(lambda: not names(children))


def names(processes):
    running = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                running.add(process.name())
    return running


def soon(holds):
    return any(holds() or time.sleep(0.05) for _ in range(1200))
