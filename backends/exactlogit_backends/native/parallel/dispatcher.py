"""Keeps a Dask cluster supplied with tasks. Dask places them, and reruns those that it loses."""

import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, cast

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from exactlogit.numerics import SubsetProblem
from exactlogit.plugin import Settings
from exactlogit_backends.native.parallel.task import TASKS_A_THREAD, Task, task_size
from exactlogit_backends.native.proof.state import Counts, SearchState, Snapshot, without_margins
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.dive import load_kernels

POLL_SECONDS = 0.05
CENSUS_SECONDS = 1.0
MOST_VISITS = 10**7  # of one task, which its seconds end far sooner
MOST_OUTAGES = 3  # times in a row that the last worker went before any task was answered

CLUSTER_LOST = "The cluster was lost during the search, which went on here without it."
NO_WORKERS = "The cluster had no workers for a time, so the search went on here meanwhile."
WORKERS_DIED = (
    "The cluster's workers kept dying on this search, perhaps for lack of memory, so it went on "
    "here without them."
)


class ProblemPlugin(WorkerPlugin):
    """The problem, sent once. The scheduler passes it to every worker, latecomers included."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem

    def setup(self, worker: Any) -> None:
        self.problem = replace(self.problem, design=self.problem.design.realigned())


def run_task(plugin: str, task: Task) -> Snapshot:
    load_kernels()  # on a worker that joined late, this must not count as the task's cold start
    return task.run(cast(ProblemPlugin, get_worker().plugins[plugin]).problem)


class Dispatcher:
    """A task's nodes stay in the pool until its answer is in, so no loss can drop them."""

    def __init__(self, state: SearchState, settings: Settings, strategy: Strategy) -> None:
        self.is_working = True  # while it is not, this machine's threads are
        self.most_workers = 0
        self.notes: list[str] = []
        self._state, self._settings, self._strategy = state, settings, strategy
        self._client: Client = settings.cluster
        self._name = f"exactlogit-{uuid.uuid4().hex}"
        self._away: dict[Future, tuple[str, int]] = {}  # each task's key and its grant of nodes
        self._back: SimpleQueue[Future] = SimpleQueue()
        self._began = self._next_census = time.perf_counter()
        self._places = self._outages = 0

    def run(self) -> None:
        """Work until the search ends, or the cluster is lost or keeps losing its workers."""
        try:
            self._client.register_plugin(ProblemPlugin(self._state.problem), self._name)
            while not self._state.pool.ends_within(0):
                self._take_census()
                if self._outages >= MOST_OUTAGES:
                    self.notes = [WORKERS_DIED]
                    break
                self._send_tasks()
                with suppress(Empty):
                    self._receive(self._back.get(timeout=POLL_SECONDS))
        except KilledWorker:  # Dask has already tried that task on several workers
            self.notes = [WORKERS_DIED]
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            self.notes = [CLUSTER_LOST]
        finally:
            self._leave()

    def _take_census(self) -> None:
        if self._client.status != "running":
            raise ConnectionError
        if time.perf_counter() >= self._next_census:
            threads = self._client.nthreads()
            self._places = TASKS_A_THREAD * sum(threads.values())
            self._next_census = time.perf_counter() + CENSUS_SECONDS
            self.is_working, self.most_workers = bool(threads), max(self.most_workers, len(threads))
            if not threads:
                self._outages += bool(self._away)
                self.notes = [NO_WORKERS]
                self._recall_all()

    def _send_tasks(self) -> None:
        state, pool = self._state, self._state.pool
        limit = self._settings.node_limit
        share = MOST_VISITS if limit is None else limit // max(self._places, 1) + 1
        while len(pool) and (idle := self._places - len(self._away)) > 0:
            if not (granted := state.reserve_nodes(share)):
                return
            elapsed = time.perf_counter() - self._began
            most, seconds = task_size(len(pool), idle, len(self._away), elapsed)
            key = f"subtrees-{uuid.uuid4().hex}"
            if (task := self._task(key, most, seconds, granted)) is None:
                return state.release_nodes(granted)
            try:
                future = self._client.submit(run_task, self._name, task, key=key)
            except BaseException:
                self._recall(key, granted)
                raise
            self._away[future] = key, granted
            future.add_done_callback(self._back.put)

    def _task(self, key: str, most: int, seconds: float, granted: int) -> Task | None:
        state, settings = self._state, self._settings
        crowded = state.pool.crowded
        if not (nodes := state.pool.take(key, most, wait=False)):
            return None
        start = Snapshot(
            nodes,
            without_margins(state.incumbents.ranked),
            counts=Counts(tie_nodes=state.counts.tie_nodes),
        )
        aim = settings.gap, settings.top, settings.margin, settings.cutoff
        return Task(start, seconds, granted, crowded, *aim, self._strategy)

    def _receive(self, future: Future) -> None:
        if future not in self._away:  # it was recalled
            return
        try:
            answer: Snapshot = future.result(timeout=CENSUS_SECONDS)
        except TimeoutError:  # its worker died with the answer, so Dask is running it again
            future.add_done_callback(self._back.put)
            return
        except CancelledError:
            self._recall(*self._away.pop(future))
            return
        (key, granted), self._outages = self._away.pop(future), 0
        self._state.absorb(answer)
        self._state.release_nodes(granted - answer.counts.nodes)
        self._state.pool.update(key, answer.open_nodes, None)

    def _recall(self, key: str, granted: int) -> None:
        self._state.release_nodes(granted)
        self._state.pool.recall(key)

    def _recall_all(self) -> None:
        away, self._away = self._away, {}
        for key, granted in away.values():
            self._recall(key, granted)
        if away and self._client.status == "running":
            self._client.cancel(list(away))

    def _leave(self) -> None:
        self.is_working = False
        with suppress(OSError, ValueError):
            self._recall_all()
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
