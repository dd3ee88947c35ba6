"""Checkpoints, the cluster, memory and the estimate of the time left. Each prints its figures."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import exactlogit
import exactlogit_backends
import exactlogit_formulations
from exactlogit import select
from exactlogit.numerics import single_threaded_blas
from exactlogit.plugin import Settings, exact_model, subset_problem
from exactlogit.runtime.cluster import connect
from exactlogit_backends.native.forecast import WAIT_RANGE, allowance, nodes_left
from exactlogit_backends.native.proof.state import Snapshot
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.size import TreeSize
from harness import credit_table, fit, write_table
from projection import MeasuredTree, projected_seconds

# Without the heuristic, a lost subtree can lose the optimum.
BLIND = {"backend_options": {"heuristic": False}, "progress": False}
KNOWN_MISS = pytest.mark.xfail(reason="the manual lists it as too low", strict=False)


@pytest.fixture
def record(benchmark):
    """Runs a measurement once, and lists the figures that it returns."""

    def run(measure):
        benchmark.extra_info.update(benchmark.pedantic(measure, rounds=1))
        return benchmark.extra_info

    return run


@pytest.fixture
def myocardial(tables):
    return tables / "myocardial.csv"


def started(table, *flags):
    words = [sys.executable, "-m", "exactlogit", "fit", table, "--target", "y", *flags]
    return subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)


def stated(table, goal):
    goal = {"k": goal} if isinstance(goal, int) else {"criterion": goal}
    problem = select(table, "y", node_limit=0, **goal, **BLIND).problem
    return subset_problem(exact_model(problem))


@pytest.mark.long
def test_sigkill_at_20_random_moments(record, myocardial, tmp_path):
    whole, moments = select(myocardial, "y", k=6, threads=2, **BLIND), random.Random(0)

    def killed_and_resumed(file):
        flags = "-k", 6, "--threads", 2, "-B", "heuristic=false", "--checkpoint", file
        with started(myocardial, "--no-progress", *flags) as process:
            while not file.exists() and process.poll() is None:
                time.sleep(0.01)
            time.sleep(moments.uniform(0, 0.8 * whole.seconds))
            process.kill()
        result = select(myocardial, "y", k=6, checkpoint=file, threads=1, **BLIND)
        assert (result.status, result.coef) == ("optimal", whole.coef)
        assert any(note.startswith("Resumed") for note in result.notes)
        return process.returncode != 0

    def measure():
        runs = kills = 0
        while kills < 20:  # a run that finishes before its moment does not count
            runs += 1
            kills += killed_and_resumed(tmp_path / str(runs))
        return {"kills": kills, "runs": runs, "objective": whole.objective}

    record(measure)


def test_killing_a_worker(record, myocardial):
    whole = select(myocardial, "y", k=6, **BLIND)

    def measure():
        with connect("local", 2) as client, ThreadPoolExecutor(1) as pool:
            running = pool.submit(select, myocardial, "y", k=6, scheduler=client, **BLIND)
            while (
                max(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) < 8
            ):
                time.sleep(0.02)
            assert not running.done()
            psutil.Process(client.cluster.workers[0].pid).kill()
            result = running.result()
        assert (result.status, result.coef) == ("optimal", whole.coef)
        return {"objective": result.objective, "bound": result.bound, "unkilled": whole.bound}

    record(measure)


@pytest.mark.long
def test_two_workers_against_one(record, myocardial):
    def measure():
        one, two = (fit(myocardial, 9, "--scheduler", "local", "--threads", n) for n in (1, 2))
        assert (two["status"], two["coef"], two["workers"]) == ("optimal", one["coef"], 2)
        seconds = {"one": one["seconds"], "two": two["seconds"]}
        return seconds | {"speed_up": seconds["one"] / seconds["two"]}

    assert record(measure)["speed_up"] > 1.7


@pytest.mark.long
def test_memory_over_20_minutes(record, myocardial, tmp_path):
    def measure():
        flags = "-k", 18, "--time-limit", 1260, "--checkpoint", tmp_path / "file"
        with started(myocardial, *flags) as process:
            megabytes = {}
            for minute in range(1, 21):
                time.sleep(60)
                assert process.poll() is None, f"it ended after {minute} minutes: {megabytes}"
                megabytes[f"mb_{minute}"] = psutil.Process(process.pid).memory_info().rss // 2**20
            process.terminate()
        return megabytes

    figures = record(measure)
    assert figures["mb_20"] < 1.25 * figures["mb_5"]


@pytest.mark.long
def test_ten_times_the_rows(record, tmp_path):
    def measure():
        small, large = (
            fit(write_table(tmp_path / "table.parquet", *credit_table(rows)), 12)
            for rows in (200_000, 2_000_000)
        )
        assert small["status"] == large["status"] == "optimal"
        names = "seconds", "peak_mb"
        return {name: large[name] for name in names} | {
            f"{name}_ratio": large[name] / small[name] for name in names
        }

    figures = record(measure)
    assert max(figures["seconds_ratio"], figures["peak_mb_ratio"]) < 12


@pytest.mark.long
def test_read_only_install(record):
    """With nowhere to cache the kernels, every process compiles them."""
    call = "import exactlogit as e; print(e.__file__, e.select([[0], [1], [2]], [0, 1, 0]).status)"
    with tempfile.TemporaryDirectory() as folder:
        for package in (exactlogit, exactlogit_backends, exactlogit_formulations):
            sources, copy = package.__path__[0], Path(folder, package.__name__)
            shutil.copytree(sources, copy, ignore=shutil.ignore_patterns("__pycache__"))
        for path in [*Path(folder).rglob("*"), Path(folder)]:
            path.chmod(0o555)
        environment = {"HOME": folder, "PYTHONPATH": folder}
        # Permissions bind root only once it has given up the right to override them.
        humbled = [shutil.which("setpriv"), "--bounding-set=-dac_override"] * (os.getuid() == 0)

        def measure():
            command = [*humbled, sys.executable, "-c", call]
            words = subprocess.check_output(command, env=environment, cwd=folder).split()
            assert words[0].decode().startswith(folder)
            return {"status": words[1].decode()}

        assert record(measure)["status"] == "optimal"
        assert not list(Path(folder).rglob("__pycache__"))


@pytest.mark.long
def test_projected_speed_up(record, myocardial):
    def measure():
        problem = stated(myocardial, 9)
        with single_threaded_blas():
            goal = (
                Search(problem, Settings(node_limit=1), Strategy(), None)
                .run()
                .state.incumbents.cutoffs
            )
            tree = MeasuredTree.of(problem, goal)
        # The same tree with dearer nodes stands in for a search of hours.
        slow = tree._replace(clock=[100 * t for t in tree.clock], cold_start=100 * tree.cold_start)
        return {"nodes": len(tree.end), "seconds": tree.clock[-1], "cold": tree.cold_start} | {
            f"{name}_{workers}": each.clock[-1] / projected_seconds(each, workers)
            for name, each in (("measured", tree), ("slow", slow))
            for workers in (2, 16, 128)
        }

    figures = record(measure)
    assert 1 < figures["measured_16"] <= 16


@pytest.mark.parametrize(
    ("name", "goal"),
    [
        ("myocardial.csv", 6),
        *(("junkmail_train.csv", k) for k in range(6, 11)),
        pytest.param("junkmail_train.csv", "bic", marks=KNOWN_MISS),
        pytest.param("wpbc.csv", "aic", marks=KNOWN_MISS),
        *((f"{name}.csv", "aic") for name in ("spectf", "biodeg")),
        ("biodeg.csv", "bic"),
        ("superconductivity_sample.csv.gz", 4),
        ("news_sample.csv.gz", 8),
        pytest.param("myocardial.csv", 10, marks=pytest.mark.long),
    ],
)
def test_estimate_after_a_tenth(record, tables, name, goal):
    """Estimated over true time left, in processor time so that other load plays no part."""
    problem, moments = stated(tables / name, goal), []

    def note(progress):
        if progress.nodes:
            moments.append(
                (time.process_time(), progress.nodes, search.state.incumbents.cutoffs.copy())
            )

    search = Search(problem, Settings(report=note), Strategy(), None)

    def measure():
        with single_threaded_blas():
            search.run()
            (began, at_first, _), (ended, _, _) = moments[0], moments[-1]
            now, nodes, goal = next(m for m in moments if m[0] > began + (ended - began) / 10)
            picks, seconds = search.state.first[0].selected.sum(), max(now - began, WAIT_RANGE[0])
            size, cost = estimated_size(problem, goal, picks, allowance(seconds))
        left = nodes_left(size, nodes) * (now - began) / (nodes - at_first)
        return {"seconds": ended - began, "cost": cost, "left": left / (ended - now)}

    assert 1 / 5 < record(measure)["left"] < 5


def estimated_size(problem, goal, picks, seconds):
    began = time.thread_time()
    (root,) = Snapshot.at_root(problem, 1).open_nodes
    tree = TreeSize(problem, Strategy(), root, goal, np.zeros(1, bool))
    while time.thread_time() < began + seconds or not tree.is_ready:
        tree.sample(picks)
    return tree.nodes(), time.thread_time() - began
