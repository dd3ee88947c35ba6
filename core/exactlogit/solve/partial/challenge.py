"""One question to the search: does this part of the problem hold a better model?"""

import math
import time
from collections.abc import Sequence

from exactlogit.numerics import Fitter
from exactlogit.plugins.backend import Settings, Solution
from exactlogit.plugins.formulation import exact_model, subset_at
from exactlogit.plugins.registry import registry
from exactlogit.presolve.effort import halt_after
from exactlogit.presolve.incumbent import refitted
from exactlogit.presolve.lookahead import SEARCH
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Row
from exactlogit.runtime.interrupts import stop_requested
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import LEAST_GRACE
from exactlogit.solve.rounds.ranges import Range, first_ranges, relaxation
from exactlogit.solve.verify import PROOF_TOLERANCE

NODE_SHARE = 0.25  # of the nodes that are left, for one question


class Challenger:
    """Searches restricted problems under the incumbent's objective, and adopts what it finds."""

    def __init__(self, outcome: Outcome, nodes: int | None) -> None:
        self.problem, self.best = outcome.problem, outcome.best
        self.bound = math.inf  # on every subset that has been ruled out
        self._search = registry().backends.create(SEARCH, {"heuristic": False})
        # On one thread, a node limit gives the same answers every time.
        self._threads, self._nodes_left = outcome.run.threads if nodes is None else 1, nodes
        self._setup_seconds = 2 * outcome.run.build_seconds

    def can_ask(self, deadline: float) -> bool:
        in_time = time.perf_counter() + self._setup_seconds < deadline
        return in_time and self._nodes_left != 0 and not stop_requested()

    def rules_out(self, rows: Sequence[Row], deadline: float, k: int | None = None) -> bool:
        """Whether it is proven that no subset within these rows and `k` beats `best`.

        `best` may improve meanwhile. What was ruled out before stays so, for the bar only rises.
        """
        whole = self.problem if k is None else self.problem.varied(k=k)
        with halt_after(deadline - time.perf_counter()) as halt:
            ranges = first_ranges(whole, self._size, Fitter(whole.design, halt))
        while ranges:
            sizes = ranges.pop()
            if sizes.bound >= self.best.objective - PROOF_TOLERANCE:
                self.bound = min(self.bound, sizes.bound)
            elif not self.can_ask(deadline):
                return False
            else:
                ranges += self._left_of(sizes, relaxation(whole, sizes, self._size, rows), deadline)
                if sizes in ranges:
                    return False
        return True

    @property
    def _size(self) -> int:
        surcharge = self.problem.surcharge
        return surcharge.size_of(self.best.selected) if surcharge else 0

    def _left_of(self, sizes: Range, part: Problem, deadline: float) -> list[Range]:
        """The ranges that stay open after a search. A curved penalty is closer on half of one."""
        solution = self._searched(part.varied(refinement=self.problem.subsets.refinement), deadline)
        if solution.bound >= self.best.objective - PROOF_TOLERANCE:
            return [sizes._replace(bound=solution.bound)]
        assert part.line is not None
        return [sizes] if part.line.exact else sizes.halves((sizes.low + sizes.high) // 2)

    def _searched(self, part: Problem, deadline: float) -> Solution:
        began, model = time.perf_counter(), exact_model(part)
        self._setup_seconds = 2 * (time.perf_counter() - began)
        settings = Settings(
            threads=self._threads,
            node_limit=self._nodes_left and math.ceil(NODE_SHARE * self._nodes_left),
            time_limit=max(deadline - time.perf_counter(), 0.0),
            cutoff=self.best.objective - PROOF_TOLERANCE / 2,
        )
        solution = self._search.solve(model, settings)
        if self._nodes_left:
            self._nodes_left = max(self._nodes_left - (solution.nodes or 1), 0)
        if solution.x is not None:
            with halt_after(max(deadline - time.perf_counter(), 0.0) + LEAST_GRACE) as halt:
                fitter = Fitter(self.problem.design, halt)
                found = refitted(self.problem.subsets, fitter, *subset_at(model, solution.x))
            if found.objective < settings.cutoff:
                self.best = found
        return solution
