"""A task for a cluster: dive below a few nodes for a while, and hand back what is left of them."""

import math
import time
from dataclasses import dataclass, replace

from exactlogit.numerics import SubsetProblem, single_threaded_blas
from exactlogit.plugin import Settings
from exactlogit_backends.native.parallel.worker import Worker
from exactlogit_backends.native.proof.state import Counts, SearchState, Snapshot, without_margins
from exactlogit_backends.native.strategy import Strategy

TASKS_A_THREAD = 2  # one runs while the other travels
MOST_NODES = 64
SECONDS_RANGE = (0.05, 10.0)
SECONDS_A_PEER = 0.02  # so that all the tasks together do not swamp the scheduler
COLD_STARTS = 4  # a task lasts at least this many times as long as its first slice


def task_size(waiting: int, idle: int, busy: int, elapsed: float) -> tuple[int, float]:
    """The nodes and seconds of the next task, when `busy` are out and `idle` more are wanted.

    Long tasks cost the scheduler least. Short ones split a subtree soon, for workers that idle.
    """
    shortest, longest = SECONDS_RANGE
    seconds = shortest if waiting < idle else min(max(elapsed / 20, shortest), longest)
    return min(math.ceil(waiting / (2 * idle)), MOST_NODES), max(seconds, SECONDS_A_PEER * busy)


@dataclass(frozen=True, eq=False)
class Task:
    start: Snapshot
    seconds: float
    node_limit: int
    depth_first: bool
    gap: float
    top: int
    margin: float
    cutoff: float
    strategy: Strategy

    def run(self, problem: SubsetProblem) -> Snapshot:
        """The snapshot counts only the work done here."""
        settings = Settings(node_limit=self.node_limit, gap=self.gap, top=self.top)
        settings = replace(settings, margin=self.margin, cutoff=self.cutoff)
        state = SearchState(problem, settings, self.start, self.depth_first)
        began, deadline = time.perf_counter(), None

        def dismissed() -> bool:
            nonlocal deadline
            now, nodes = time.perf_counter(), state.counts.nodes - self.start.counts.nodes
            if deadline is None and nodes:
                deadline = began + max(self.seconds, COLD_STARTS * (now - began))
            return nodes >= self.node_limit or (deadline is not None and now >= deadline)

        with single_threaded_blas():
            Worker(state, self.strategy).work(dismissed)
        end = state.snapshot()
        done = Counts(*(a - b for a, b in zip(end.counts, self.start.counts, strict=True)))
        return replace(end, incumbents=without_margins(end.incumbents), counts=done)
