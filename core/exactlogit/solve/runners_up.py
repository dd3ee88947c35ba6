"""The list of best subsets from a back end that keeps none: each solve rules out one answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.data.dataset import Dataset
from exactlogit.numerics import TIE
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Row, Rule
from exactlogit.problem.rules.conflict import rules_can_hold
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


def next_place(
    problem: Problem, options: SolveOptions, results: Sequence[Outcome]
) -> tuple[Problem, SolveOptions] | None:
    """What to solve after these results, or None if the list ends with them."""
    spent = sum(result.seconds for result in results)
    single = options.share(spent, 1).model_copy(update={"top": None, "margin": None})
    if not results:
        return problem, single
    behind = results[-1].objective - results[0].objective
    beyond = options.margin is not None and behind > options.margin + TIE
    stopped = results[-1].status == "interrupted" or single.time_limit == 0
    if beyond or stopped or len(results) == options.most_listed:
        return None
    rest = _without(problem, results)
    return (rest, single) if rules_can_hold(rest, options.time_limit) else None


def merged(problem: Problem, options: SolveOptions, results: Sequence[Outcome]) -> Outcome:
    """One result with the list. Each solve's bound covers all the subsets that it could choose."""
    more = rules_can_hold(_without(problem, results), options.time_limit)
    outside = max(result.bound for result in results) if more else np.inf
    _, ranking = rank(problem, [result.flags for result in results], outside, options)
    # A later solve of a surrogate can beat the first. Only the first's bound covers every subset.
    first = results[0]
    best = next(result for result in results if result.selected == ranking.models[0].selected)
    return replace(
        best,
        status=first.status,
        bound=min(first.bound, best.objective),
        notes=[*best.notes, *ranking.notes],
        run=replace(first.run, seconds=sum(result.seconds for result in results)),
        problem=problem,
        presolve=first.presolve,
        ranking=ranking,
    )


def _without(problem: Problem, results: Sequence[Outcome]) -> Problem:
    return problem.varied(rules=(*problem.rules, *(_OtherThan(r.flags) for r in results)))
