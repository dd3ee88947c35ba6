"""Keeps a Dask cluster supplied with tasks. Dask places them, and reruns those that it loses."""

import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, cast

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from exactlogit.numerics import SubsetProblem
from exactlogit.plugin import Settings
from exactlogit_backends.native.tree.dive import load_kernels
from exactlogit_backends.native.proof.state import Counts, SearchState, Snapshot, without_margins
from exactlogit_backends.native.parallel.task import TASKS_A_THREAD, Task, task_size
from exactlogit_backends.native.strategy import Strategy

POLL_SECONDS = 0.05
CENSUS_SECONDS = 1.0
MOST_VISITS = 10**7  # of one task, which its seconds end far sooner
CLUSTER_LOST = "The cluster was lost during the search, which went on here without it."


class ProblemPlugin(WorkerPlugin):
    """The problem, sent once. The scheduler passes it to every worker, latecomers included."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem

    def setup(self, worker: Any) -> None:
        self.problem = replace(self.problem, design=self.problem.design.realigned())


def run_task(resident: str, task: Task) -> Snapshot:
    load_kernels()  # on a worker that joined late, this must not count as the task's cold start
    return task.run(cast(ProblemPlugin, get_worker().plugins[resident]).problem)


class Dispatcher:
    """A task's nodes stay in the pool until its answer is in, so no loss can drop them."""

    def __init__(
        self, state: SearchState, settings: Settings, strategy: Strategy, tell: Callable[[int], None]
    ) -> None:
        self._state, self._settings, self._strategy, self._tell = state, settings, strategy, tell
        self._client: Client = settings.cluster
        self._name = f"exactlogit-{uuid.uuid4().hex}"
        self._away: dict[Future, tuple[str, int]] = {}  # each task's key and its grant of nodes
        self._back: SimpleQueue[Future] = SimpleQueue()
        self._began = self._next_census = time.perf_counter()
        self._places = 0

    def run(self) -> list[str]:
        """Work until the search ends or the cluster does. Returns notes for the user."""
        try:
            self._client.register_plugin(ProblemPlugin(self._state.problem), self._name)
            while not self._state.pool.ends_within(0):
                self._take_census()
                self._send_tasks()
                with suppress(Empty):
                    self._receive(self._back.get(timeout=POLL_SECONDS))
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise
            return [CLUSTER_LOST]
        finally:
            self._leave()
        return []

    def _take_census(self) -> None:
        if self._client.status != "running":
            raise ConnectionError
        if time.perf_counter() >= self._next_census:
            threads = self._client.nthreads()
            self._places = TASKS_A_THREAD * sum(threads.values())
            self._next_census = time.perf_counter() + CENSUS_SECONDS
            self._tell(len(threads))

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
            task = self._task(key, most, seconds, granted)
            try:
                future = self._client.submit(run_task, self._name, task, key=key)
            except BaseException:
                self._recall(key, granted)
                raise
            self._away[future] = key, granted
            future.add_done_callback(self._back.put)

    def _task(self, key: str, most: int, seconds: float, granted: int) -> Task:
        state, settings = self._state, self._settings
        crowded = state.pool.crowded
        start = Snapshot(
            state.pool.take(key, most),
            without_margins(state.incumbents.ranked),
            counts=Counts(tie_nodes=state.counts.tie_nodes),
        )
        aim = settings.gap, settings.top, settings.margin
        return Task(start, seconds, granted, crowded, *aim, self._strategy)

    def _receive(self, future: Future) -> None:
        key, granted = self._away[future]
        try:
            answer: Snapshot = future.result(timeout=CENSUS_SECONDS)
        except TimeoutError:  # its worker died with the answer, so Dask is running it again
            future.add_done_callback(self._back.put)
            return
        except (KilledWorker, CancelledError):
            self._recall(*self._away.pop(future))
            return
        del self._away[future]
        self._state.absorb(answer)
        self._state.release_nodes(granted - answer.counts.nodes)
        self._state.pool.update(key, answer.open_nodes, None)

    def _recall(self, key: str, granted: int) -> None:
        self._state.release_nodes(granted)
        with suppress(KeyError):  # a closed pool gave it nothing
            self._state.pool.recall(key)

    def _leave(self) -> None:
        for key, granted in self._away.values():
            self._recall(key, granted)
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._away))
                self._client.unregister_worker_plugin(self._name)
