"""Turns the estimated size of the tree into time left, on a small allowance of the run's time."""

import time
from concurrent.futures import Executor, Future

from exactlogit.plugin import Settings
from exactlogit_backends.native.proof.pool import Node
from exactlogit_backends.native.proof.state import SearchState
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.size import TreeSize

WAIT_RANGE = (2.0, 30.0)  # seconds before the first path; a large table's first fit is dear
UNWATCHED_WAIT = 45.0  # when nobody is shown the estimate, it is needed only for giving up
WAIT_A_PRODUCT = 1e-8  # for each multiplication in a Gram matrix of the whole table
FIRST_SHARE = 0.1  # of the time so far, until there is an estimate
SHORTEST_ROUND = 0.02
LEAST_LEFT = 0.2  # of the work done, once a search has outrun its estimate
OUT_OF_REACH = 5.0  # times the spare seconds, since the estimate is rough
HOPELESS_AFTER, HOPELESS_LEFT = 60.0, 3600.0  # seconds
HOPELESS_NOTE = (
    "The search stopped by itself, since the proof would take over an hour more. To let it go on, "
    "give a time limit (--time-limit inf has no end) or a checkpoint. A smaller k would shorten it."
)


def allowance(seconds: float) -> float:
    """The processor time that estimating may have taken so far: under 2% from 30 seconds on."""
    return 0.0 if seconds < WAIT_RANGE[0] else min(0.05 * seconds, 0.3 + 0.009 * seconds)


def nodes_left(size: float, visited: int) -> float:
    return max(size - visited, LEAST_LEFT * visited)


class Forecast:
    def __init__(
        self, state: SearchState, strategy: Strategy, root: Node, settings: Settings
    ) -> None:
        columns, rows = state.problem.design.columns.shape
        self._spent = 0.0
        self._state, self._strategy, self._root = state, strategy, root
        self._wait = min(max(WAIT_A_PRODUCT * rows * columns**2, WAIT_RANGE[0]), WAIT_RANGE[1])
        self._wait = self._wait if settings.forecast else UNWATCHED_WAIT
        self._started = time.perf_counter()
        self._spare = settings.spare  # the estimate must be there well before those seconds
        self._needed_at = self._started + settings.time_limit - 4 * self._spare
        self._began, self._nodes_before = time.perf_counter(), state.counts.nodes
        self._tree: TreeSize | None = None
        self._size: float | None = None
        self._sampling: Future[None] | None = None

    def seconds_left(self) -> float | None:
        if self._size is None:
            return None
        visited = self._state.counts.nodes
        rate = (visited - self._nodes_before) / (time.perf_counter() - self._began)
        return nodes_left(self._size, visited) / rate

    def seconds_to_spare(self) -> float:
        """How long before its time limit the search should stop."""
        return self._spare if (self.seconds_left() or 0.0) > OUT_OF_REACH * self._spare else 0.0

    def is_hopeless(self) -> bool:
        old_enough = time.perf_counter() - self._started > HOPELESS_AFTER
        return old_enough and (self.seconds_left() or 0.0) > HOPELESS_LEFT

    def refine_when_due(self, threads: Executor, with_flips: bool) -> None:
        """Sampling has its own thread, since one fit can outlast the patience of Ctrl-C."""
        if self._state.counts.nodes == self._nodes_before:
            self._began = time.perf_counter()  # the first heuristic says nothing about the rate
        if self._sampling:
            if not self._sampling.done():
                return
            self._sampling.result()
        if with_flips and self._tree and not self._tree.with_flips:
            self._tree = self._size = None  # the search has moved to a far smaller tree
        elapsed = time.perf_counter() - self._began
        allowed = FIRST_SHARE * elapsed if self._size is None else allowance(elapsed)
        is_needed = elapsed > self._wait or (self._spare and time.perf_counter() > self._needed_at)
        if is_needed and allowed - self._spent > SHORTEST_ROUND:
            self._sampling = threads.submit(self._refine, allowed, allowance(elapsed), with_flips)

    def _refine(self, without_estimate: float, with_estimate: float, with_flips: bool) -> None:
        state, began = self._state, time.thread_time() - self._spent
        tree = self._tree = self._tree or TreeSize(
            state.problem,
            self._strategy,
            self._root,
            state.incumbents.cutoffs,
            state.halt,
            with_flips,
        )
        picks = sum(int(best.selected.sum()) for best in state.incumbents.ranked[:1])
        while not state.halt[0] and time.thread_time() - began < (
            with_estimate if tree.is_ready else without_estimate
        ):
            tree.sample(picks)
        if not state.halt[0]:
            self._size, self._spent = tree.nodes(), time.thread_time() - began
