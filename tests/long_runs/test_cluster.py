"""Every cluster here is real, and listens on loopback."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from exactlogit import BestSubsetLogitCV, InputError, select, stability
from exactlogit.compare import compare
from exactlogit.runtime.cluster import connect
from exactlogit_backends.native.checkpoint.format import read_checkpoint
from oracle import enumerate_subsets

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

QUIET = {"progress": False, "threads": 2}
BLIND = {"backend_options": {"heuristic": False}}


@pytest.fixture(scope="module")
def client():
    with connect("local", 2) as client:
        yield client


@pytest.fixture(scope="module")
def whole(medium):
    return select(*medium, k=9, **QUIET)


@pytest.fixture(scope="module")
def shorter(medium):
    """For the tests that need not catch a worker in mid-task."""
    return select(*medium, k=7, **QUIET)


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def busy_worker(client, running, after):
    """The process id of a worker that is in mid-task, once `after` tasks are done."""

    def pid_if_busy(dask_worker):
        return dask_worker.state.executing_count and os.getpid()

    while not running.done():
        if tasks_run(client) >= after and (pid := max(client.run(pid_if_busy).values())):
            return pid
        time.sleep(0.01)
    raise AssertionError(f"The search ended first: {running.result()!r}")


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert not client.cluster.scheduler_spec["options"]["dashboard"]


def test_the_list_is_the_enumerated_one(client, small):
    truth = [objective for objective, _ in enumerate_subsets(*small, 3, "aic")]
    result = select(*small, k=3, criterion="aic", top=8, scheduler=client, **QUIET, **BLIND)
    assert (result.status, result.to_dict()["workers"]) == ("optimal", 2)
    assert result.ranking.complete
    assert [model.objective for model in result.top] == pytest.approx(truth[:8], abs=1e-5)
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    assert not [name for names in plugins for name in names if name.startswith("exactlogit")]


@pytest.mark.parametrize("ridge", [0.0, 2.0])
def test_every_bound_serves_a_cluster(client, small, ridge):
    options = {"k": 3, "criterion": "aic", "ridge": ridge}
    forced = {"backend_options": {"heuristic": False, "all_bounds": True}}
    result = select(*small, top=4, scheduler=client, **options, **QUIET, **forced)
    truth = [value for value, _ in enumerate_subsets(*small, **options)[:4]]
    assert [model.objective for model in result.top] == pytest.approx(truth, abs=1e-4)


def test_a_crowded_pool_loses_nothing(client, medium, shorter, monkeypatch):
    monkeypatch.setattr("exactlogit_backends.native.proof.pool.MOST_NODES", 3)
    result = select(*medium, k=7, scheduler=client, **QUIET, **BLIND)
    assert (result.status, result.coef) == ("optimal", shorter.coef)


def test_threads_and_a_cluster_resume_each_other(client, medium, shorter, tmp_path):
    shared = {"k": 7, "checkpoint": tmp_path / "file", **QUIET, **BLIND}
    for piece, scheduler in enumerate([client.scheduler.address, None, client], start=1):
        result = select(*medium, scheduler=scheduler, node_limit=700, **shared)
        assert (result.status, result.run.nodes) == ("node_limit", pytest.approx(700 * piece, 0.2))
        assert result.bound <= shorter.objective
    assert read_checkpoint(str(tmp_path / "file")).searches[0].open_nodes.count
    result = select(*medium, **shared)
    assert (result.status, result.coef) == ("optimal", shorter.coef)


def test_resamples_and_folds_run_there(client, small):
    def folds(**options):
        return BestSubsetLogitCV(k=2, cv=3, **QUIET, **options).fit(*small).cv_results_

    def choices(**options):
        return stability(*small, k=2, resamples=6, **QUIET, **options).choices

    before = tasks_run(client)
    assert choices(scheduler="local") == choices()
    assert tasks_run(client) >= before + 6
    before = tasks_run(client)
    there, here = folds(scheduler="local"), folds()
    assert there["mean_test_score"] == pytest.approx(here["mean_test_score"])
    assert tasks_run(client) >= before + 3


def test_a_comparison_runs_there(client, small, tmp_path):
    before = tasks_run(client)
    study = compare(
        *small, k=2, formulation="exact", scheduler=client, out=tmp_path, progress=False
    )
    (row,) = study.rows
    assert (row.status, row.objective) == ("optimal", pytest.approx(select(*small, k=2).objective))
    assert tasks_run(client) == before + 1


def test_a_killed_worker_loses_no_subtree(client, medium, whole):
    with ThreadPoolExecutor(1) as pool:
        after = tasks_run(client) + 2
        running = pool.submit(select, *medium, k=9, scheduler=client, **QUIET, **BLIND)
        psutil.Process(busy_worker(client, running, after)).kill()
        result = running.result()
    assert (result.status, result.coef) == ("optimal", whole.coef)
    assert result.bound == pytest.approx(whole.bound, abs=1e-5)


def test_a_lost_cluster_leaves_the_work_to_this_machine(medium, whole):
    with connect("local", 1) as client, ThreadPoolExecutor(1) as pool:
        running = pool.submit(select, *medium, k=9, scheduler=client, **QUIET, **BLIND)
        busy_worker(client, running, after=1)
        client.cluster.close()
        result = running.result()
    assert (result.status, result.coef) == ("optimal", whole.coef)
    assert any("cluster was lost" in note for note in result.notes)


def test_a_bad_scheduler_is_refused(small, monkeypatch):
    monkeypatch.setattr("exactlogit.runtime.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="Give a Dask scheduler's address"):
        select(*small, scheduler=8786)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            select(*small, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_task_that_kills_its_worker_is_not_sent_for_ever(client, medium, shorter):
    class Fatal(distributed.WorkerPlugin):
        def setup(self, worker):
            self.doomed = worker.name == 0

        def transition(self, key, start, finish, **_):
            if self.doomed and finish == "executing":
                os._exit(1)

    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    client.wait_for_workers(2)
    client.register_plugin(Fatal(), "fatal")
    result = select(*medium, k=7, scheduler=client, **QUIET, **BLIND)
    client.unregister_worker_plugin("fatal")
    assert (result.status, result.coef) == ("optimal", shorter.coef)
    assert any("kept dying" in note for note in result.notes)


def test_the_search_goes_on_here_when_the_last_worker_is_gone(client, medium, whole):
    """It comes last, since it leaves the cluster empty."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(select, *medium, k=9, scheduler=client, **QUIET, **BLIND)
        busy_worker(client, running, after=0)
        client.cluster.scale(0)
        result = running.result()
    assert (result.status, result.coef) == ("optimal", whole.coef)
    later = select(*medium, k=2, scheduler=client, **QUIET)
    assert later.status == "optimal"
    assert any("no workers" in note for note in later.notes)
