"""Looks for a better incumbent between the slices of a search, on a small share of its time."""

import time

import numpy as np

from exactlogit.numerics import TIE, Fitter, LocalSearch
from exactlogit_backends.native.proof.state import Counts, SearchState

SHARE = 0.03  # of the search's time
LATE, LATE_SHARE = 0.35, 0.9  # past this share of a time limit, the incumbent may be all there is
LATE_FAILURES, MOST_FAILURES = 100, 400  # in a row, after which each share ends


class Shaker:
    def __init__(self, state: SearchState, time_left: float, first_seconds: float) -> None:
        """`first_seconds` went into the first incumbent, which tells what a shake will cost."""
        self._state, self._shakes = state, 0
        self._began, self._late = time.perf_counter(), LATE * time_left
        self._spent, self._failures, self._objective = 0.5 * first_seconds, 0, np.inf
        self._fitter = Fitter(state.problem.design, state.halt)
        self._search = LocalSearch(state.problem, self._fitter, state.halt.item)

    def shake_while_due(self) -> None:
        incumbents = self._state.incumbents
        while self._is_due():
            began, fits = time.perf_counter(), self._fitter.fits
            random, self._shakes = np.random.default_rng(self._shakes), self._shakes + 1
            for found in self._search.shake(incumbents.ranked[0], random):
                # Ties are left to the tree, so that the clock does not choose among them.
                if abs(found.objective - incumbents.objective) > TIE:
                    incumbents.offer(found)
            self._state.count(Counts(fits=self._fitter.fits - fits))
            self._spent += time.perf_counter() - began
            self._failures += 1

    def _is_due(self) -> bool:
        if (objective := self._state.incumbents.objective) < self._objective - TIE:
            self._objective, self._failures = objective, 0
        elapsed = time.perf_counter() - self._began
        late = max(elapsed - self._late, 0.0) if self._failures < LATE_FAILURES else 0.0
        allowed = SHARE * elapsed + LATE_SHARE * late
        is_worthwhile = objective < np.inf and self._failures < MOST_FAILURES
        return is_worthwhile and self._spent < allowed and not self._state.halt[0]
