"""The subsets that are known to meet every rule, and a first guess at them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from exactlogit.arrays import Bools
from exactlogit.numerics import Candidate, Fitter, LocalSearch
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import stop_requested
from exactlogit.solve.options import SolveOptions

MOST_TANGENTS = 4


class Found:
    """All objectives here are the problem's own, and not a relaxation's."""

    def __init__(self, options: SolveOptions) -> None:
        self.best: Candidate | None = None
        self._options, self._by_subset = options, dict[bytes, Candidate]()

    @property
    def objective(self) -> float:
        return self.best.objective if self.best else math.inf

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._by_subset.values())

    def add(self, candidate: Candidate) -> None:
        """A subset's later fit replaces its earlier one, unless a time limit has left it worse."""
        earlier = self._by_subset.get(candidate.selected.tobytes())
        if candidate.objective == math.inf or (earlier and earlier.beats(candidate)):
            return
        self._by_subset[candidate.selected.tobytes()] = candidate
        if self.best is None or self.best is earlier or candidate.beats(self.best):
            self.best = candidate

    @property
    def cutoff(self) -> float:
        """The objective above which no further subset is wanted."""
        options, objectives = self._options, sorted(each.objective for each in self.candidates)
        reach = math.inf if options.margin is None else self.objective + options.margin
        if len(objectives) < options.most_listed:
            return reach
        last = objectives[options.most_listed - 1]
        return min(reach, last - 0.999 * options.gap * max(last, 1.0))


def first_guesses(problem: Problem, halt: Bools) -> Iterator[Bools]:
    """Local search under the surcharge's tangent, again and again at the size of its answer."""
    surcharge, subsets, size = problem.surcharge, problem.subsets.for_search(halt), 0
    fitter = Fitter(subsets.design, halt)
    for _ in range(MOST_TANGENTS):
        if surcharge:
            low = min(size, surcharge.largest)
            line = surcharge.under(low, min(low + 1, surcharge.largest), low, -problem.penalty)
            subsets = replace(subsets, cost=problem.costs + line.costs, surcharge=None)
        search = LocalSearch(subsets, fitter, lambda: bool(halt[0]) or stop_requested())
        best = min(search.from_scratch(), key=lambda found: found.objective, default=None)
        if best is None:
            return
        yield best.selected
        if surcharge is None or surcharge.size_of(best.selected) == size:
            return
        size = surcharge.size_of(best.selected)
