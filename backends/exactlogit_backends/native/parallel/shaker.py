"""Looks for a better incumbent between the slices of a search, on a small share of its time."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from exactlogit.numerics import TIE, Candidate, Fitter, LocalSearch
from exactlogit_backends.native.proof.state import Counts, SearchState

SHARE = 0.03  # of the search's time
LATE, LATE_SHARE = 0.35, 0.9  # past this share of a time limit, the incumbent may be all there is
LATE_FAILURES, MOST_FAILURES = 100, 400  # in a row, after which each share ends
THOROUGH_MOVES = 64  # the quadratic model can rank the move of a heavy-tailed column this low
HEAD_START = 2000  # nodes; backward elimination costs a small table about a fifth of that


class Shaker:
    def __init__(
        self, state: SearchState, time_left: float, first_seconds: float, owes_backward: bool
    ) -> None:
        """`first_seconds` went into the first incumbent, which tells what a shake will cost."""
        self._state, self._shakes, self._owes_backward = state, 0, owes_backward
        self._began, self._late = time.perf_counter(), LATE * time_left
        self._spent, self._failures, self._objective = first_seconds, 0, np.inf
        self._fitter = Fitter(state.problem.design, state.halt)
        self._search = LocalSearch(state.problem, self._fitter, state.halt.item)

    def shortened(self, budget: int) -> int:
        """A slice ends with the tree's head start, so that the clock has no say in what follows."""
        left = HEAD_START - self._state.counts.nodes
        return min(budget, left) if self._owes_backward and left > 0 else budget

    def shake_while_due(self) -> None:
        if self._owes_backward and self._state.counts.nodes >= HEAD_START:
            self._owes_backward = False
            self._offer(self._search.backward)
        while self._is_due():
            self._offer(self._attempt)
            self._failures += 1

    def _offer(self, attempt: Callable[[], Iterator[Candidate]]) -> None:
        incumbents, began, fits = self._state.incumbents, time.perf_counter(), self._fitter.fits
        for found in attempt():
            # Ties are left to the tree, so that the clock does not choose among them.
            if abs(found.objective - incumbents.objective) > TIE:
                incumbents.offer(found)
        self._state.count(Counts(fits=self._fitter.fits - fits))
        self._spent += time.perf_counter() - began

    def _attempt(self) -> Iterator[Candidate]:
        """The first attempt on an incumbent fits many single moves, and the later ones shake it."""
        best = self._state.incumbents.ranked[0]
        if self._failures:
            self._shakes += 1
            return self._search.shake(best, np.random.default_rng(self._shakes))
        problem = self._state.problem
        thorough = LocalSearch(problem, self._fitter, self._state.halt.item, THOROUGH_MOVES)
        return thorough.improve(problem.evaluate(self._fitter, best.selected, best.fit.beta))

    def _is_due(self) -> bool:
        if (objective := self._state.incumbents.objective) < self._objective - TIE:
            self._objective, self._failures = objective, 0
        elapsed = time.perf_counter() - self._began
        late = max(elapsed - self._late, 0.0) if self._failures < LATE_FAILURES else 0.0
        allowed = SHARE * elapsed + LATE_SHARE * late
        is_worthwhile = objective < np.inf and self._failures < MOST_FAILURES
        return is_worthwhile and self._spent < allowed and not self._state.halt[0]
