"""Keeps a Dask cluster supplied with errands. Dask places them, and reruns those that it loses."""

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
from exactlogit_backends.native.explorer import load_kernels
from exactlogit_backends.native.ledger import Counts, Ledger, Snapshot, without_margins
from exactlogit_backends.native.long_runs.errand import ERRANDS_A_THREAD, Errand, errand_size
from exactlogit_backends.native.strategy import Strategy

POLL_SECONDS = 0.05
CENSUS_SECONDS = 1.0
MOST_VISITS = 10**7  # of one errand, which its seconds end far sooner
CLUSTER_LOST = "The cluster was lost during the search, which went on here without it."


class Resident(WorkerPlugin):
    """The problem, sent once. The scheduler passes it to every worker, latecomers included."""

    def __init__(self, problem: SubsetProblem) -> None:
        self.problem = problem

    def setup(self, worker: Any) -> None:
        self.problem = replace(self.problem, design=self.problem.design.realigned())


def run_errand(resident: str, errand: Errand) -> Snapshot:
    load_kernels()  # on a worker that joined late, this must not count as the errand's cold start
    return errand.run(cast(Resident, get_worker().plugins[resident]).problem)


class Dispatcher:
    """An errand's nodes stay in the frontier until its answer is in, so no loss can drop them."""

    def __init__(
        self, ledger: Ledger, settings: Settings, strategy: Strategy, tell: Callable[[int], None]
    ) -> None:
        self._ledger, self._settings, self._strategy, self._tell = ledger, settings, strategy, tell
        self._client: Client = settings.cluster
        self._name = f"exactlogit-{uuid.uuid4().hex}"
        self._away: dict[Future, tuple[str, int]] = {}  # each errand's key and its grant of nodes
        self._back: SimpleQueue[Future] = SimpleQueue()
        self._began = self._next_census = time.perf_counter()
        self._places = 0

    def run(self) -> list[str]:
        """Work until the search ends or the cluster does. Returns notes for the user."""
        try:
            self._client.register_plugin(Resident(self._ledger.problem), self._name)
            while not self._ledger.frontier.ends_within(0):
                self._take_census()
                self._send_errands()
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
            self._places = ERRANDS_A_THREAD * sum(threads.values())
            self._next_census = time.perf_counter() + CENSUS_SECONDS
            self._tell(len(threads))

    def _send_errands(self) -> None:
        ledger, frontier = self._ledger, self._ledger.frontier
        limit = self._settings.node_limit
        share = MOST_VISITS if limit is None else limit // max(self._places, 1) + 1
        while len(frontier) and (idle := self._places - len(self._away)) > 0:
            if not (granted := ledger.grant(share)):
                return
            elapsed = time.perf_counter() - self._began
            most, seconds = errand_size(len(frontier), idle, len(self._away), elapsed)
            key = f"subtrees-{uuid.uuid4().hex}"
            errand = self._errand(key, most, seconds, granted)
            try:
                future = self._client.submit(run_errand, self._name, errand, key=key)
            except BaseException:
                self._recall(key, granted)
                raise
            self._away[future] = key, granted
            future.add_done_callback(self._back.put)

    def _errand(self, key: str, most: int, seconds: float, granted: int) -> Errand:
        ledger, settings = self._ledger, self._settings
        crowded = ledger.frontier.crowded
        start = Snapshot(
            ledger.frontier.take(key, most),
            without_margins(ledger.incumbents.ranked),
            counts=Counts(tie_nodes=ledger.counts.tie_nodes),
        )
        aim = settings.gap, settings.top, settings.margin
        return Errand(start, seconds, granted, crowded, *aim, self._strategy)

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
        self._ledger.absorb(answer)
        self._ledger.give_back(granted - answer.counts.nodes)
        self._ledger.frontier.update(key, answer.open_nodes, None)

    def _recall(self, key: str, granted: int) -> None:
        self._ledger.give_back(granted)
        with suppress(KeyError):  # a closed frontier gave it nothing
            self._ledger.frontier.recall(key)

    def _leave(self) -> None:
        for key, granted in self._away.values():
            self._recall(key, granted)
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.cancel(list(self._away))
                self._client.unregister_worker_plugin(self._name)
