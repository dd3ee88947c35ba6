"""Runs the search on threads or on a cluster, within its limits, and reports on it."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING, Self

from exactlogit.numerics import TIE, SubsetProblem
from exactlogit.plugin import Bools, Progress, Settings, Termination, interruptible
from exactlogit_backends.native.forecast import HOPELESS_NOTE, Forecast
from exactlogit_backends.native.parallel.shaker import Shaker
from exactlogit_backends.native.parallel.worker import Worker, find_first_incumbents
from exactlogit_backends.native.proof.state import SearchState, Snapshot
from exactlogit_backends.native.strategy import Strategy

if TYPE_CHECKING:
    from exactlogit_backends.native.checkpoint.writer import CheckpointWriter
    from exactlogit_backends.native.parallel.dispatcher import Dispatcher

REPORT_SECONDS = 0.05
GRACE_SECONDS = 0.3  # for the workers to notice a stop
SMALL_TABLE = 250_000  # cells
WIDE_TABLE = 300  # columns


class Search:
    """The calling thread only watches the clock, so a limit or Ctrl-C takes effect at once."""

    def __init__(
        self,
        problem: SubsetProblem,
        settings: Settings,
        strategy: Strategy,
        start: Bools | None,
        checkpoint: "CheckpointWriter | None" = None,
    ) -> None:
        self.strategy, self.start = strategy, start
        self._settings, self._checkpoint = settings, checkpoint
        self._deadline = time.perf_counter() + settings.time_limit
        root = Snapshot.at_root(problem, settings.top)
        self.state = SearchState(problem, settings, checkpoint.resume(root) if checkpoint else root)
        self.notes: list[str] = []
        self._forecast = Forecast(self.state, strategy, root.open_nodes[0], settings)
        self._cluster: Dispatcher | None = None
        self._shaker: Shaker | None = None
        self._workers: list[Worker] = []
        self._threads = ThreadPoolExecutor(settings.threads + 2, "exactlogit")
        self._running: set[Future[None]] = set()

    @property
    def stop_reason(self) -> Termination | None:
        """Why the search ended before it was finished, if it did. A refinement may be cut short."""
        finished = self.state.pool.exhausted and not self.state.problem.refinement
        return None if finished else self.state.stop_reason

    @property
    def workers(self) -> int | None:
        """The most that a cluster had at one time."""
        return self._cluster.most_workers if self._cluster else None

    def run(self) -> Self:
        try:
            with interruptible():
                self._run_stages()
        except KeyboardInterrupt:
            self.state.stop(Termination.INTERRUPTED)
        finally:
            self._end_workers()
            if self._checkpoint:
                self._checkpoint.save(self.state.snapshot())
        if self.state.incumbents.ties_cut_short and self._first_is_best():
            self.state.incumbents.ranked = self.state.first
        self.notes += self._cluster.notes if self._cluster else []
        self._report()
        return self

    def time_left(self) -> float:
        return self._deadline - time.perf_counter()

    def depends_on_timing(self) -> bool:
        """Whether another run with several workers or stops might settle a tie another way."""
        unsettled = self.state.incumbents.ties_cut_short and not self._first_is_best()
        alone = self._settings.threads == 1 and not (self._cluster or self._checkpoint)
        return unsettled and not alone and self.stop_reason is None

    def _first_is_best(self) -> bool:
        first, ranked = self.state.first, self.state.incumbents.ranked
        return len(first) == len(ranked) > 0 and all(
            early.objective <= best.objective + TIE
            for early, best in zip(first, ranked, strict=True)
        )

    def _run_stages(self) -> None:
        self._watch(partial(self._prepare, self.state))
        jobs: list[Callable[[], None]] = [
            partial(self._work, self.state, number) for number in range(self._settings.threads)
        ]
        if self._settings.cluster is not None:
            from exactlogit_backends.native.parallel.dispatcher import Dispatcher

            self._cluster = Dispatcher(self.state, self._settings, self.strategy)
            jobs.append(self._cluster.run)
        if not self.state.halt[0]:
            self._watch(*jobs)

    def _prepare(self, state: SearchState) -> None:
        """Looking for dependence in a wide table may take all the time, so it then comes last."""
        is_wide = len(state.problem.owner) > WIDE_TABLE
        if not is_wide:
            state.problem = state.problem.for_search(state.halt)
        began, may_end_soon = time.perf_counter(), self._may_end_soon()
        if not state.counts.nodes:
            find_first_incumbents(state, self.strategy, self.start, may_end_soon)
        first_seconds = time.perf_counter() - began
        if is_wide:
            state.problem = state.problem.for_search(state.halt)
        if self.strategy.heuristic:
            self._shaker = Shaker(state, self.time_left(), first_seconds, may_end_soon)

    def _may_end_soon(self) -> bool:
        """Whether a proof may be quicker than backward elimination, and no limit comes first."""
        settings, state = self._settings, self.state
        is_fresh = self.start is None and not state.counts.nodes
        is_small = state.problem.design.columns.size <= SMALL_TABLE and not state.problem.is_refined
        has_room = settings.node_limit is None and settings.time_limit > 1
        return is_fresh and is_small and has_room and settings.cluster is None

    def _work(self, state: SearchState, number: int) -> None:
        """A thread stands aside while a cluster works, or another solve here needs its core."""

        def dismissed() -> bool:
            crowded_out = number > 0 and number >= self._settings.threads_now()
            return crowded_out or bool(self._cluster and self._cluster.is_working)

        worker, pause = None, 0.0
        while not state.pool.ends_within(pause):
            if not dismissed():
                if worker is None:
                    worker = Worker(state, self.strategy, None if number else self._shaker)
                    self._workers.append(worker)
                worker.work(dismissed)
            pause = REPORT_SECONDS

    def _watch(self, *jobs: Callable[[], None]) -> None:
        """Run the jobs side by side, until they are done or the search is stopped."""
        self._running |= {self._threads.submit(job) for job in jobs}
        while self._running and not self.state.halt[0]:
            self._wait(min(REPORT_SECONDS, self.time_left()))
            self._report()
            if self._checkpoint and self._checkpoint.is_due():
                self._checkpoint.save(self.state.snapshot())
            if self._settings.forecast or self._settings.stop_if_hopeless or self._settings.spare:
                self._forecast.refine_when_due(
                    self._threads, any(worker.trusts_flips for worker in self._workers)
                )
            if self._settings.stop_if_hopeless and self._forecast.is_hopeless():
                self.notes.append(HOPELESS_NOTE)
                self._deadline = 0.0
            if self.time_left() <= self._forecast.seconds_to_spare():
                self.state.stop(Termination.TIME_LIMIT)

    def _wait(self, seconds: float) -> None:
        done, self._running = wait(self._running, max(seconds, 0), FIRST_EXCEPTION)
        for job in done:
            job.result()

    def _end_workers(self) -> None:
        """One step on a large table can outlast a limit, so a worker in such a step is left."""
        self.state.stop()
        self._threads.shutdown(wait=False)
        self._wait(GRACE_SECONDS)
        if self._running:
            self.state = self.state.detached()

    def _report(self) -> None:
        state = self.state
        now = state.incumbents.objective, state.bound(), state.counts.nodes
        self._settings.report(Progress(*now, self._forecast.seconds_left(), self.workers))
