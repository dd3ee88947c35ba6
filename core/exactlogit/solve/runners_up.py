"""The list of best subsets from a back end that keeps none: each solve rules out one answer."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.data.dataset import Dataset
from exactlogit.numerics import TIE, Fitter
from exactlogit.presolve.conflict import rules_can_hold
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Row, Rule
from exactlogit.runtime.interrupts import stop_requested
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.ranking import rank


@dataclass(frozen=True, eq=False)
class _OtherThan(Rule):
    selected: Bools

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        yield Row.ruling_out(self.selected)

    def __str__(self) -> str:
        return "the subset is not one that is already listed"


def find_runners_up(
    first: Outcome, options: SolveOptions, run: Callable[[Problem], Outcome], deadline: float
) -> tuple[list[Outcome], float]:
    """The outcomes, and a bound on all other subsets: each run's covers those it could choose."""
    problem, found, more = first.problem, [first], True
    with suppress(KeyboardInterrupt):
        while more := rules_can_hold(rest := _without(problem, found), options.time_limit):
            if _is_enough(found, options) or time.perf_counter() >= deadline:
                break
            found.append(run(rest))
    return found, max(each.bound for each in found) if more else np.inf


def merged(found: list[Outcome], outside: float, options: SolveOptions, fitter: Fitter) -> Outcome:
    first, problem = found[0], found[0].problem
    subsets = [(each.flags, each.best.fit.beta) for each in found]
    fit, ranking = rank(problem, subsets, outside, options, fitter)
    # A later run of a surrogate can beat the first. Only the first's bound covers every subset.
    best = next(each for each in found if (each.flags == fit.selected).all())
    return replace(
        best,
        status=first.status,
        bound=min(first.bound, best.objective),
        notes=[*best.notes, *ranking.notes],
        run=first.run,
        problem=problem,
        presolve=first.presolve,
        ranking=ranking,
    )


def _is_enough(found: Sequence[Outcome], options: SolveOptions) -> bool:
    behind = found[-1].objective - found[0].objective
    beyond = options.margin is not None and behind > options.margin + TIE
    stopped = found[-1].status == "interrupted" or stop_requested()
    return beyond or stopped or len(found) == options.most_listed


def _without(problem: Problem, results: Sequence[Outcome]) -> Problem:
    return problem.varied(rules=(*problem.rules, *(_OtherThan(r.flags) for r in results)))
