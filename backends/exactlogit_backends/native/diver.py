"""One worker's share of a search. A thread and a task on a cluster both run this."""

import time
from collections.abc import Callable

from exactlogit.numerics import Candidate, Fitter, LocalSearch
from exactlogit.plugin import Bools
from exactlogit_backends.native.explorer import Explorer, Slice
from exactlogit_backends.native.ledger import Counts, Ledger
from exactlogit_backends.native.strategy import Strategy

SLICE_SECONDS = 0.004  # between a worker's looks at the others
FIRST_SLICE, LONGEST_SLICE = 16, 4096  # nodes


class Diver:
    """Takes nodes from the frontier and dives below them, in slices of time."""

    def __init__(self, ledger: Ledger, strategy: Strategy) -> None:
        self._ledger, self._frontier, self._strategy = ledger, ledger.frontier, strategy
        self._explorer = Explorer(ledger.problem, strategy, ledger.incumbents.goal, ledger.halt)
        # Never halted, since a leaf is fitted once and its bound must be the best there is.
        self._fitter = Fitter(ledger.problem.design)
        self._fits_counted = 0

    def work(self, dismissed: Callable[[], bool]) -> None:
        """Go on until the search ends or this worker is dismissed. It then holds no node."""
        while not dismissed() and (nodes := self._frontier.take(self)):
            self._explorer.load(*nodes)
            self._take_turn(dismissed)

    def _take_turn(self, dismissed: Callable[[], bool]) -> None:
        explorer = self._explorer
        budget = FIRST_SLICE if self._strategy.order == "depth" else 1
        while explorer.depth:
            began = time.perf_counter()
            done = self._run_slice(budget)
            count = explorer.depth if dismissed() else self._nodes_to_share(done)
            self._frontier.update(self, explorer.give_away(count), explorer.held())
            short = time.perf_counter() - began < SLICE_SECONDS
            budget = min(4 * budget, LONGEST_SLICE) if short else max(budget // 2, 1)

    def _run_slice(self, budget: int) -> Slice:
        ledger = self._ledger
        granted = ledger.grant(budget)
        done = self._explorer.run(granted)
        if done.leaf:
            self._settle_leaf(ledger.problem.evaluate(self._fitter, *done.leaf))
        fits = self._explorer.fits + self._fitter.fits
        ledger.give_back(granted - done.nodes)
        ledger.count(Counts(done.nodes, fits - self._fits_counted, done.tie_nodes))
        self._fits_counted = fits
        return done

    def _nodes_to_share(self, done: Slice) -> int:
        """A long dive hands everything back, so that the lowest bound gets its turn."""
        explorer = self._explorer
        turn_is_over = explorer.has_dived_long or self._strategy.order == "best-bound"
        if done.full or self._ledger.halt[0] or (turn_is_over and not self._frontier.crowded):
            return explorer.depth
        return int(self._frontier.starving and explorer.depth > 1)

    def _settle_leaf(self, leaf: Candidate) -> None:
        self._ledger.settle(leaf.bound)
        if self._ledger.incumbents.offer(leaf) and self._strategy.heuristic:
            for found in _local_search(self._ledger, self._fitter).improve(leaf):
                self._ledger.incumbents.offer(found)


def find_first_incumbents(ledger: Ledger, strategy: Strategy, start: Bools | None) -> None:
    problem, given = ledger.problem, None
    fitter = Fitter(problem.design, ledger.halt)
    if start is not None and not problem.violation(start):
        ledger.incumbents.offer(given := problem.evaluate(fitter, start))
    if strategy.heuristic:
        search = _local_search(ledger, fitter)
        for found in search.improve(given) if given else search.from_scratch():
            ledger.incumbents.offer(found)
    ledger.first = ledger.incumbents.ranked
    ledger.count(Counts(fits=fitter.fits))


def _local_search(ledger: Ledger, fitter: Fitter) -> LocalSearch:
    return LocalSearch(ledger.problem, fitter, lambda: bool(ledger.halt[0]))
