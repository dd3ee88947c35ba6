"""The best subsets found so far, and the cutoff that they set for every thread."""

import threading

import numpy as np

from exactlogit.numerics import TIE, Candidate, SubsetProblem
from exactlogit_backends.native.kernels.survey import CUTOFF, MOST_WIDTH, TIE_FLOOR

# Under separation or dependence, ties can be countless. Comparing them gets this many
# multiplications' worth of nodes, after which only a better objective is searched for.
TIE_WORK = 2e10
TIE_NODE_RANGE = (200, 20_000)


class Incumbents:
    """Keeps the `top` best candidates in order, and writes what a node must beat into `goal`."""

    def __init__(self, problem: SubsetProblem, top: int, gap: float) -> None:
        self.ranked: list[Candidate] = []
        self.goal = np.full(3, np.inf)
        self.cutoff = np.inf  # on the objective; it only ever falls
        self.ties_cut_short = False
        self._problem, self._top, self._gap = problem, top, gap
        self._always_fitted = np.count_nonzero(problem.owner < 0)
        columns, rows = problem.design.columns.shape
        self._tie_nodes_left = np.clip(TIE_WORK / (rows * columns**2), *TIE_NODE_RANGE)
        self._lock = threading.Lock()

    @property
    def objective(self) -> float:
        return self.ranked[0].objective if self.ranked else np.inf

    def offer(self, found: Candidate) -> bool:
        """Keep a candidate if it is good enough. True if it is the new best."""
        with self._lock:
            others = [kept for kept in self.ranked if kept.tie_rank != found.tie_rank]
            if len(others) < len(self.ranked):
                return False
            place = next((i for i, kept in enumerate(others) if found.beats(kept)), len(others))
            self.ranked = [*others[:place], found, *others[place:]][: self._top]
            self._publish()
            return place == 0

    def spend_on_ties(self, nodes: int) -> None:
        with self._lock:
            self._tie_nodes_left -= nodes
            if self._tie_nodes_left < 0 and not self.ties_cut_short:
                self.ties_cut_short = True
                self._publish()

    def _publish(self) -> None:
        if len(self.ranked) < self._top:
            return
        last = self.ranked[-1]
        reach = -TIE if self.ties_cut_short else TIE
        if self._gap > 0:
            reach = -0.999 * self._gap * max(last.objective, 1.0)
        self.cutoff = min(self.cutoff, last.objective + reach)
        # A thread may read between these writes. In this order it never prunes too much.
        self.goal[MOST_WIDTH] = np.inf
        self.goal[TIE_FLOOR] = self._in_loss_units(last.objective - TIE)
        self.goal[CUTOFF] = self._in_loss_units(self.cutoff)
        self.goal[MOST_WIDTH] = last.coefficients - self._always_fitted

    def _in_loss_units(self, objective: float) -> float:
        return (objective - self._problem.constant) / self._problem.multiplier
