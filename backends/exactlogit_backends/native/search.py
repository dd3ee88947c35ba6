"""Runs the search on threads, within its limits, with a valid bound at every moment."""

import threading
import time
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Self

import numpy as np

from exactlogit.numerics import TIE, Candidate, Fitter, LocalSearch, SubsetProblem
from exactlogit.plugin import Bools, Progress, Settings, Termination
from exactlogit_backends.native.explorer import Explorer, Slice
from exactlogit_backends.native.frontier import Frontier, Node
from exactlogit_backends.native.incumbents import Incumbents
from exactlogit_backends.native.kernels.node import BANNED, FREE
from exactlogit_backends.native.strategy import Strategy

REPORT_SECONDS = 0.05
SLICE_SECONDS = 0.004  # between a worker's looks at the others
FIRST_SLICE, LONGEST_SLICE = 16, 4096  # nodes


class Search:
    """The calling thread only watches the clock, so Ctrl-C reaches it at once."""

    def __init__(
        self, problem: SubsetProblem, settings: Settings, strategy: Strategy, start: Bools | None
    ) -> None:
        self.problem, self.strategy, self.start = problem, strategy, start
        self.incumbents = Incumbents(problem, settings)
        self.stop: Termination | None = None
        self.nodes = self.fits = 0
        self._settings = settings
        self._deadline = time.perf_counter() + settings.time_limit
        self._frontier = Frontier(_root(problem, settings.top))
        self._halt = np.zeros(1, bool)
        self._lock = threading.Lock()
        self._nodes_left = np.inf if settings.node_limit is None else settings.node_limit
        self._weakest_leaf = np.inf
        self._first: list[Candidate] = []

    def run(self) -> Self:
        with ThreadPoolExecutor(self._settings.threads, "exactlogit") as pool:
            try:
                self._watch([pool.submit(self._find_first_incumbent)])
                self._watch([pool.submit(self._work, n) for n in range(self._settings.threads)])
            except KeyboardInterrupt:
                self.stop = Termination.INTERRUPTED
            finally:
                self._wind_down()
        if self._frontier.exhausted:
            self.stop = None
        if self.incumbents.ties_cut_short and self._first_is_best():
            self.incumbents.ranked = self._first
        self._report()
        return self

    def bound(self) -> float:
        """Every subset is in an open node, was pruned above the cutoff, or was fitted as a leaf."""
        settled = min(self.incumbents.cutoff, self.incumbents.objective - TIE, self._weakest_leaf)
        return min(self._still_open(), settled)

    def outside_bound(self) -> float:
        """The same, for every subset that is not among the incumbents."""
        return min(self._still_open(), self.incumbents.passed_over)

    def _still_open(self) -> float:
        return self.problem.constant + self.problem.multiplier * self._frontier.lowest_bound()

    def time_left(self) -> float:
        return self._deadline - time.perf_counter()

    def depends_on_timing(self) -> bool:
        """Whether another run on several threads might settle a tie another way."""
        unsettled = self.incumbents.ties_cut_short and not self._first_is_best()
        return unsettled and self._settings.threads > 1 and self.stop is None

    def _first_is_best(self) -> bool:
        ranked = self.incumbents.ranked
        return len(self._first) == len(ranked) > 0 and all(
            first.objective <= best.objective + TIE
            for first, best in zip(self._first, ranked, strict=True)
        )

    def _watch(self, tasks: list[Future[None]]) -> None:
        running = set(tasks)
        while running:
            if self.time_left() <= 0:
                self._wind_down(Termination.TIME_LIMIT)
            pause = REPORT_SECONDS if self.stop else min(REPORT_SECONDS, self.time_left())
            done, running = wait(running, pause, FIRST_EXCEPTION)
            for task in done:
                task.result()
            self._report()

    def _report(self) -> None:
        self._settings.report(Progress(self.incumbents.objective, self.bound(), self.nodes))

    def _wind_down(self, reason: Termination | None = None) -> None:
        self.stop = self.stop or reason
        self._halt[0] = True
        self._frontier.close()

    def _find_first_incumbent(self) -> None:
        fitter = Fitter(self.problem.design, self._halt)
        given = None
        if self.start is not None and not self.problem.violation(self.start):
            self.incumbents.offer(given := self.problem.evaluate(fitter, self.start))
        if self.strategy.heuristic:
            search = self._local_search(fitter)
            for found in search.improve(given) if given else search.from_scratch():
                self.incumbents.offer(found)
        self._first = self.incumbents.ranked
        self._count(fits=fitter.fits)

    def _local_search(self, fitter: Fitter) -> LocalSearch:
        return LocalSearch(self.problem, fitter, lambda: bool(self._halt[0]))

    def _work(self, worker: int) -> None:
        explorer = Explorer(self.problem, self.strategy, self.incumbents.goal, self._halt)
        fitter = Fitter(self.problem.design, self._halt)
        while (node := self._frontier.take(worker)) is not None:
            explorer.load(node)
            self._take_turn(worker, explorer, fitter)
        self._count(fits=explorer.fits + fitter.fits)

    def _take_turn(self, worker: int, explorer: Explorer, fitter: Fitter) -> None:
        """Dive below one node, in slices of time, until it is done or handed back."""
        budget = FIRST_SLICE if self.strategy.order == "depth" else 1
        while explorer.depth:
            began, granted = time.perf_counter(), self._grant(budget)
            done = explorer.run(granted)
            self._count(nodes=done.nodes, unused=granted - done.nodes)
            self.incumbents.spend_on_ties(done.tie_nodes)
            if done.leaf:
                self._settle_leaf(self.problem.evaluate(fitter, *done.leaf), fitter)
            given = explorer.give_away(self._nodes_to_share(explorer, done))
            self._frontier.update(worker, given, explorer.lowest_bound())
            short = time.perf_counter() - began < SLICE_SECONDS
            budget = min(4 * budget, LONGEST_SLICE) if short else max(budget // 2, 1)

    def _nodes_to_share(self, explorer: Explorer, done: Slice) -> int:
        """A long dive hands everything back, so that the lowest bound gets its turn."""
        turn_is_over = explorer.has_dived_long or self.strategy.order == "best-bound"
        if done.full or self._halt[0] or (turn_is_over and not self._frontier.crowded):
            return explorer.depth
        return int(self._frontier.starving and explorer.depth > 1)

    def _settle_leaf(self, leaf: Candidate, fitter: Fitter) -> None:
        with self._lock:
            self._weakest_leaf = min(self._weakest_leaf, leaf.bound)
        if self.incumbents.offer(leaf) and self.strategy.heuristic:
            for found in self._local_search(fitter).improve(leaf):
                self.incumbents.offer(found)

    def _grant(self, wanted: int) -> int:
        with self._lock:
            granted = int(min(wanted, self._nodes_left))
            self._nodes_left -= granted
            if self._settings.node_limit is not None and self.nodes >= self._settings.node_limit:
                self._wind_down(Termination.NODE_LIMIT)
            return granted

    def _count(self, nodes: int = 0, unused: int = 0, fits: int = 0) -> None:
        with self._lock:
            self.nodes += nodes
            self._nodes_left += unused
            self.fits += fits


def _root(problem: SubsetProblem, top: int) -> Node:
    """Everything is free, but for constants that no row asks for: they could only ever tie."""
    useful = np.zeros(problem.n_variables + 1, bool)
    useful[problem.owner[problem.design.columns.any(axis=1)]] = True
    useful[problem.rows.indices[problem.rows.data < 0]] = True
    return Node(np.where(useful[:-1] | (top > 1), FREE, BANNED).astype(np.int32), 0.0, 0.0)
