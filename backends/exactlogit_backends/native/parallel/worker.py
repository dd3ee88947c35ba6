"""One worker's share of a search. A thread and a task on a cluster both run this."""

import math
import time
from collections.abc import Callable

from exactlogit.numerics import Candidate, Fitter, LocalSearch
from exactlogit.plugin import Bools
from exactlogit_backends.native.parallel.shaker import Shaker
from exactlogit_backends.native.proof.state import Counts, SearchState
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.dive import Dive, Slice

SLICE_SECONDS = 0.004  # between a worker's looks at the others
FIRST_SLICE, LONGEST_SLICE = 16, 4096  # nodes


class Worker:
    """Takes nodes from the node pool and dives below them, in slices of time."""

    def __init__(
        self, state: SearchState, strategy: Strategy, shaker: Shaker | None = None
    ) -> None:
        self._state, self._pool, self._strategy = state, state.pool, strategy
        self._dive = Dive(state.problem, strategy, state.incumbents.cutoffs, state.halt)
        # Never halted, since a leaf is fitted once and its bound must be the best there is.
        self._fitter = Fitter(state.problem.design)
        self._fits_counted, self._shaker = 0, shaker

    @property
    def trusts_flips(self) -> bool:
        return self._dive.trusts_flips

    def work(self, dismissed: Callable[[], bool]) -> None:
        """Go on until the search ends or this worker is dismissed. It then holds no node."""
        while not dismissed() and (nodes := self._pool.take(self)):
            self._dive.load(*nodes)
            self._take_turn(dismissed)

    def _take_turn(self, dismissed: Callable[[], bool]) -> None:
        dive = self._dive
        budget = FIRST_SLICE if self._strategy.order == "depth" else 1
        while dive.depth:
            began = time.perf_counter()
            done = self._run_slice(self._shaker.shortened(budget) if self._shaker else budget)
            count = dive.depth if dismissed() else self._nodes_to_share(done)
            self._pool.update(self, dive.give_away(count), dive.held())
            short = time.perf_counter() - began < SLICE_SECONDS
            budget = min(4 * budget, LONGEST_SLICE) if short else max(budget // 2, 1)
            if self._shaker and not self._pool.exhausted:
                self._shaker.shake_while_due()

    def _run_slice(self, budget: int) -> Slice:
        state = self._state
        granted = state.reserve_nodes(budget)
        done = self._dive.run(granted)
        if done.leaf:
            cutoff = state.incumbents.cutoff if state.problem.is_refined else math.inf
            leaf = state.problem.evaluate(self._fitter, *done.leaf, cutoff, halt=state.halt)
            self._settle_leaf(leaf)
        fits = self._dive.fits + self._fitter.fits
        state.release_nodes(granted - done.nodes)
        state.count(Counts(done.nodes, fits - self._fits_counted, done.tie_nodes))
        self._fits_counted = fits
        return done

    def _nodes_to_share(self, done: Slice) -> int:
        """A long dive hands everything back, so that the lowest bound gets its turn."""
        dive = self._dive
        turn_is_over = dive.is_long or self._strategy.order == "best-bound"
        if done.full or self._state.halt[0] or (turn_is_over and not self._pool.crowded):
            return dive.depth
        return int(self._pool.starving and dive.depth > 1)

    def _settle_leaf(self, leaf: Candidate) -> None:
        if self._state.settle_leaf(leaf) and self._strategy.heuristic:
            for found in _local_search(self._state, self._fitter).improve(leaf):
                self._state.incumbents.offer(found)


def find_first_incumbents(
    state: SearchState, strategy: Strategy, start: Bools | None, forward_only: bool
) -> None:
    problem, given = state.problem, None
    fitter = Fitter(problem.design, state.halt)
    if start is not None and not problem.violation(start):
        state.incumbents.offer(given := problem.evaluate(fitter, start))
    if strategy.heuristic:
        search = _local_search(state, fitter)
        afresh = search.forward if forward_only else search.from_scratch
        for found in search.improve(given) if given else afresh():
            state.incumbents.offer(found)
    state.first = state.incumbents.ranked
    state.count(Counts(fits=fitter.fits))


def _local_search(state: SearchState, fitter: Fitter) -> LocalSearch:
    return LocalSearch(state.problem, fitter, state.halt.item)
