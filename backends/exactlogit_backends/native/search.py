"""Runs the search on threads or on a cluster, within its limits, and reports on it."""

import time
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Self

from exactlogit.numerics import TIE, SubsetProblem
from exactlogit.plugin import Bools, Progress, Settings, Termination
from exactlogit_backends.native.parallel.worker import Worker, find_first_incumbents
from exactlogit_backends.native.proof.state import SearchState, Snapshot
from exactlogit_backends.native.forecast import Forecast
from exactlogit_backends.native.strategy import Strategy

if TYPE_CHECKING:
    from exactlogit_backends.native.checkpoint.writer import CheckpointWriter

REPORT_SECONDS = 0.05


class Search:
    """The calling thread only watches the clock, so Ctrl-C reaches it at once."""

    def __init__(
        self,
        problem: SubsetProblem,
        settings: Settings,
        strategy: Strategy,
        start: Bools | None,
        keeper: "CheckpointWriter | None" = None,
    ) -> None:
        self.problem, self.strategy, self.start = problem, strategy, start
        self._settings, self._keeper = settings, keeper
        self._deadline = time.perf_counter() + settings.time_limit
        root = Snapshot.at_root(problem, settings.top)
        self.state = SearchState(problem, settings, keeper.resume(root) if keeper else root)
        self.incumbents = self.state.incumbents
        self.workers: int | None = None  # the most that a cluster had at one time
        self.notes: list[str] = []
        # Built now, so that a table too wide for it is refused before any work.
        self._first_worker = Worker(self.state, strategy)
        self._forecast = Forecast(self.state, strategy, *root.open_nodes)

    @property
    def stop(self) -> Termination | None:
        """Why the search ended before it was finished, if it did."""
        return None if self.state.pool.exhausted else self.state.stop

    def run(self) -> Self:
        try:
            with ThreadPoolExecutor(self._settings.threads + 1, "exactlogit") as pool:
                try:
                    self._run_stages(pool)
                except KeyboardInterrupt:
                    self.state.stop(Termination.INTERRUPTED)
                finally:
                    self.state.stop()
        finally:
            if self._keeper:
                self._keeper.save(self.state.snapshot())
        if self.incumbents.ties_cut_short and self._first_is_best():
            self.incumbents.ranked = self.state.first
        self._report()
        return self

    def time_left(self) -> float:
        return self._deadline - time.perf_counter()

    def depends_on_timing(self) -> bool:
        """Whether another run with several workers or stops might settle a tie another way."""
        unsettled = self.incumbents.ties_cut_short and not self._first_is_best()
        alone = self._settings.threads == 1 and not (self._settings.cluster or self._keeper)
        return unsettled and not alone and self.stop is None

    def _first_is_best(self) -> bool:
        first, ranked = self.state.first, self.incumbents.ranked
        return len(first) == len(ranked) > 0 and all(
            early.objective <= best.objective + TIE
            for early, best in zip(first, ranked, strict=True)
        )

    def _run_stages(self, pool: ThreadPoolExecutor) -> None:
        state = self.state
        if not state.counts.nodes:
            self._watch(pool, pool.submit(find_first_incumbents, state, self.strategy, self.start))
        if self._settings.cluster is not None:
            self._watch(pool, pool.submit(self._work_on_cluster))
        # If the cluster was lost, these finish its work.
        self._watch(pool, *[pool.submit(self._work, n) for n in range(self._settings.threads)])

    def _work(self, number: int) -> None:
        """A thread stands aside while other solves in this process need its core."""

        def dismissed() -> bool:
            return number > 0 and number >= self._settings.threads_now()

        worker, pause = None if number else self._first_worker, 0.0
        while not self.state.pool.ends_within(pause):
            if not dismissed():
                worker = worker or Worker(self.state, self.strategy)
                worker.work(dismissed)
            pause = REPORT_SECONDS

    def _work_on_cluster(self) -> None:
        from exactlogit_backends.native.parallel.dispatcher import Dispatcher

        dispatcher = Dispatcher(self.state, self._settings, self.strategy, self._count_workers)
        self.notes += dispatcher.run()

    def _count_workers(self, workers: int) -> None:
        self.workers = max(self.workers or 0, workers)

    def _watch(self, pool: ThreadPoolExecutor, *tasks: Future[None]) -> None:
        running = set(tasks)
        while running:
            if self.time_left() <= 0:
                self.state.stop(Termination.TIME_LIMIT)
            pause = REPORT_SECONDS if self.state.stop else min(REPORT_SECONDS, self.time_left())
            done, running = wait(running, pause, FIRST_EXCEPTION)
            for task in done:
                task.result()
            self._report()
            if self._keeper and self._keeper.is_due():
                self._keeper.save(self.state.snapshot())
            if self._settings.forecast:
                self._forecast.refine_when_due(pool)

    def _report(self) -> None:
        state = self.incumbents.objective, self.state.bound(), self.state.counts.nodes
        self._settings.report(Progress(*state, self._forecast.seconds_left(), self.workers))
