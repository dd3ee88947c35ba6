"""The best subsets found so far, and the cutoff that they set for every thread."""

import threading
from bisect import bisect_left

import numpy as np

from exactlogit.numerics import TIE, Candidate, SubsetProblem
from exactlogit.plugin import Settings
from exactlogit_backends.native.proof.summary import CUTOFF, MOST_WIDTH, TIE_FLOOR

# Under separation or dependence, ties can be countless. Comparing them gets this many
# multiplications' worth of nodes, after which only a better objective is searched for.
TIE_WORK = 2e10
TIE_NODE_RANGE = (200, 20_000)


class Incumbents:
    """Keeps the best candidates in order, and writes what a node must beat into `cutoffs`."""

    def __init__(self, problem: SubsetProblem, settings: Settings) -> None:
        self.ranked: list[Candidate] = []
        self.cutoffs = np.full(3, np.inf)
        self.cutoff = np.inf  # on the objective; it only ever falls
        self.ties_cut_short = False
        self.passed_over = np.inf  # a lower bound on every subset that was pruned or let go
        self._problem, self._top = problem, settings.top
        self._gap, self._margin = settings.gap, settings.margin
        self._seen: dict[bytes, Candidate] = {}  # the ranked subsets, which may be found again
        self._always_fitted = np.count_nonzero(problem.owner < 0)
        columns, rows = problem.design.columns.shape
        self._tie_nodes_left = np.clip(TIE_WORK / (rows * columns**2), *TIE_NODE_RANGE)
        self._lock = threading.Lock()
        self._lower_cutoff(settings.cutoff)

    @property
    def objective(self) -> float:
        return self.ranked[0].objective if self.ranked else np.inf

    def offer(self, found: Candidate) -> bool:
        """Keep a candidate if it is good enough. True if it is the new best."""
        with self._lock:
            known = self._seen.get(found.selected.tobytes())
            if found.objective == np.inf or (known and not found.beats(known)):
                return False
            others = [each for each in self.ranked if each is not known]
            place = bisect_left(others, True, key=found.beats)
            self._seen[found.selected.tobytes()] = found
            self.ranked = self._trimmed([*others[:place], found, *others[place:]])
            self._publish()
            return place == 0

    def spend_on_ties(self, nodes: int) -> None:
        with self._lock:
            self._tie_nodes_left -= nodes
            if self._tie_nodes_left < 0 and not self.ties_cut_short:
                self.ties_cut_short = True
                self._publish()

    def _trimmed(self, ranked: list[Candidate]) -> list[Candidate]:
        while len(ranked) > self._top or ranked[-1].objective > self._reach_from(ranked[0]):
            dropped = ranked.pop()
            del self._seen[dropped.selected.tobytes()]
            self.passed_over = min(self.passed_over, dropped.bound)
        return ranked

    def _reach_from(self, best: Candidate) -> float:
        """The tie rule may rank a subset first that is up to TIE worse, so this leaves room."""
        return best.objective + self._margin + 2 * TIE

    def _publish(self) -> None:
        if self.ranked:
            self._lower_cutoff(self._reach_from(self.ranked[0]))
        if len(self.ranked) < self._top:
            return
        last = self.ranked[-1]
        reach = -TIE if self.ties_cut_short else TIE
        if self._gap > 0:
            reach = -0.999 * self._gap * max(last.objective, 1.0)
        self.passed_over = min(self.passed_over, last.objective - 2 * TIE)
        # A thread may read between these writes. In this order it never prunes too much.
        self.cutoffs[MOST_WIDTH] = np.inf
        self.cutoffs[TIE_FLOOR] = self._in_loss_units(last.objective - TIE)
        self._lower_cutoff(last.objective + reach)
        self.cutoffs[MOST_WIDTH] = last.coefficients - self._always_fitted

    def _lower_cutoff(self, objective: float) -> None:
        self.cutoff = min(self.cutoff, objective)
        self.passed_over = min(self.passed_over, self.cutoff)
        self.cutoffs[CUTOFF] = self._in_loss_units(self.cutoff)

    def _in_loss_units(self, objective: float) -> float:
        return (objective - self._problem.constant) / self._problem.multiplier
