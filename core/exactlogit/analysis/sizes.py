"""Solves one problem at every size, from 0 up to its k."""

import time
from collections.abc import Iterator
from dataclasses import replace

from exactlogit.api.result import Result, solve
from exactlogit.numerics import TIE
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.conflict import check_rules, rules_can_hold
from exactlogit.solve.options import SolveOptions

KEPT_SHARE = 0.5  # of a time limit, divided among the sizes; a hard size may use all the rest


def largest_size(problem: Problem) -> int:
    assert problem.k is not None
    return min(problem.k, len(problem.dataset.variables))


def solve_sizes(whole: Problem, options: SolveOptions) -> Iterator[tuple[int, Result]]:
    """Each size that the rules allow, started from the best model of the one before."""
    largest, began = largest_size(whole), time.perf_counter()
    check_rules(whole, options.time_limit)
    kept_for_each = KEPT_SHARE * (options.time_limit or 0) / (largest + 1)
    last = None
    for k in range(largest + 1):
        problem = whole.varied(k=k)
        share = options.share(time.perf_counter() - began + kept_for_each * (largest - k), 1)
        if last and _cannot_be_beaten(last, k):
            idle = replace(last.run, nodes=0, fits=0, seconds=0.0, solve_seconds=0.0)
            last = replace(last, problem=problem, run=idle)
        elif last or rules_can_hold(problem, share.time_limit):
            last = solve(problem, share, last.flags if last else None)
        else:
            continue
        yield k, last
        if last.status == "interrupted":
            return


def _cannot_be_beaten(smaller: Result, k: int) -> bool:
    """Whether even a perfect fit with k variables would at best tie, and lose on its size."""
    perfect = smaller.problem.penalty * (1 + k)
    settled = smaller.status == "optimal" and len(smaller.coef) < k
    return settled and smaller.bound <= perfect and smaller.objective <= perfect + TIE
