"""What every solver's callback for lazy cuts has to do."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.plugin import Cuts, Floats, Model, Separator, Solution, Termination, entries

Cut = tuple[list[Any], list[float], float]  # columns, values, and the least that they sum to


class Referee:
    """Judges the points that a solver proposes.

    A solver swallows an error in a callback and takes the point. So the error is kept, the solve
    is stopped, and `concluded` raises it.
    """

    def __init__(self, model: Model, columns: Sequence[Any], stop: Callable[[], object]) -> None:
        self._separator, self._columns, self._stop = Separator(model), columns, stop
        self._lock, self._posted = threading.RLock(), np.inf
        self._error: Exception | None = None

    def against(self, values: Sequence[float]) -> Cuts | None:
        """The cuts that reject a point, or None if it stands."""
        with self._lock:
            try:
                return None if self._error else self._separator.against(np.array(values))
            except Exception as error:
                self._error = error
                self._stop()
                return None

    def rows(self, cuts: Cuts, again_at: Sequence[float] | None = None) -> Iterator[Cut]:
        """The cuts that the solver has not had, and any that it let the point `again_at` break."""
        with self._lock:
            wanted = self._separator.mark_new(cuts)
        cuts = cuts.only(wanted if again_at is None else wanted | cuts.violated(np.array(again_at)))
        for row, lower in zip(entries(cuts.rows, self._columns), cuts.lower.tolist(), strict=True):
            yield *row, lower

    def better_point(self) -> Floats | None:
        """A feasible point that came with the cuts, if it is the best so far and not yet given."""
        with self._lock:
            if self._separator.objective >= self._posted:
                return None
            self._posted = self._separator.objective
            return self._separator.best

    def concluded(self, solution: Solution) -> Solution:
        """The solver's answer with its count of cuts, and a point that it may not have taken."""
        if self._error:
            raise self._error
        if solution.x is not None:
            self._separator.offer(solution.x)
        best = solution.x if self._separator.best is None else self._separator.best
        if notes := self._separator.notes:
            ended = solution.termination
            ended = Termination.FAILED if ended is Termination.INFEASIBLE else ended
            solution = Solution(ended, nodes=solution.nodes, notes=notes)
        return replace(solution, x=best, cuts=self._separator.count)
