"""The best subsets in order, with a bound on all the others, and their weights of evidence."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cmp_to_key
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.backend import Solution
from exactlogit.data.dataset import Dataset
from exactlogit.errors import PluginError, RuleConflict
from exactlogit.formulation import Formulated, exact_model
from exactlogit.numerics import TIE, Candidate, Fitter, SubsetProblem
from exactlogit.options import SolveOptions
from exactlogit.problem import Problem
from exactlogit.rules.base import Row, Rule
from exactlogit.verify import PROOF_TOLERANCE, Verdict

if TYPE_CHECKING:
    from exactlogit.result import Result


@dataclass(frozen=True)
class Ranked:
    """One subset of the list."""

    selected: list[str]
    objective: float
    weight: float  # its Akaike weight among the listed subsets
    proven: bool  # no subset outside the list is better


@dataclass(frozen=True)
class Ranking:
    """`bound` is a lower bound on every subset that is not listed: infinite if there is none."""

    models: list[Ranked]
    bound: float
    complete: bool  # the list is proven to be the one that was asked for
    notes: tuple[str, ...] = ()

    @property
    def shares(self) -> dict[str, float]:
        """For each variable, the summed weight of the subsets that hold it, largest first."""
        total: dict[str, float] = defaultdict(float)
        for model in self.models:
            for name in model.selected:
                total[name] += model.weight
        return {name: min(total[name], 1.0) for name in sorted(total, key=lambda n: -total[n])}

    def to_dict(self) -> dict[str, Any]:
        return {
            "top": [asdict(model) for model in self.models],
            "top_bound": self.bound if math.isfinite(self.bound) else None,
            "top_complete": self.complete,
            "shares": self.shares,
        }


def rank_solution(
    problem: Problem,
    formulated: Formulated,
    solution: Solution,
    verdict: Verdict,
    options: SolveOptions,
) -> tuple[Verdict, Ranking]:
    """Refit a back end's own list. If it was stopped in mid-fit, that may change the best."""
    points = (point for point in (solution.x, *solution.runners_up) if point is not None)
    others = [formulated.model.values("z", point) > 0.5 for point in points]
    found = _refitted(problem, [verdict.best.selected, *others])
    claimed = solution.outside_bound - formulated.excess if formulated.excess < np.inf else -np.inf
    verdict = replace(verdict, best=found[0], bound=min(verdict.bound, found[0].objective))
    return verdict, _ranking(problem, found, max(claimed, verdict.bound), options)


def rank_by_exclusion(
    problem: Problem, options: SolveOptions, solve: Callable[[Problem, SolveOptions], Result]
) -> Result:
    """For a back end that keeps no list: solve again and again, ruling out each answer."""
    began = time.perf_counter()
    results, outside = _successive_bests(problem, options, solve)
    found = _refitted(problem, [flags_of(result) for result in results])
    ranking = _ranking(problem, found, outside, options)
    # A later solve of a surrogate can beat the first. Only the first's bound covers every subset.
    first = results[0]
    best = next(result for result in results if result.selected == ranking.models[0].selected)
    seconds = time.perf_counter() - began - first.run.startup_seconds
    return replace(
        best,
        status=first.status,
        bound=min(first.bound, best.objective),
        notes=[*best.notes, *ranking.notes],
        run=replace(first.run, seconds=seconds),
        problem=problem,
        presolve=first.presolve,
        ranking=ranking,
    )


def flags_of(result: Result) -> Bools:
    """A result's subset, as a flag for each variable."""
    chosen = set(result.selected)
    return np.array([name in chosen for name in result.problem.dataset.names])


@dataclass(frozen=True, eq=False)
class _OtherThan(Rule):
    """A no-good row: it rules out one subset, and no other."""

    selected: Bools

    def restrictions(self, dataset: Dataset) -> Iterator[Row]:
        signs = np.where(self.selected, 1.0, -1.0).tolist()
        yield Row(dict(enumerate(signs)), upper=float(self.selected.sum() - 1))

    def __str__(self) -> str:
        return "the subset is not one that is already listed"


def _successive_bests(
    problem: Problem, options: SolveOptions, solve: Callable[[Problem, SolveOptions], Result]
) -> tuple[list[Result], float]:
    """The answers, and a bound on the rest: each solve's bound covers all that it could choose."""
    single = options.model_copy(update={"top": None, "margin": None})
    results = [solve(problem, single)]
    outside, reach = results[0].bound, results[0].objective + _margin(options) + TIE
    while len(results) < options.most_listed and results[-1].objective <= reach:
        left = options.time_limit and options.time_limit - sum(r.seconds for r in results)
        if results[-1].status == "interrupted" or (left is not None and left <= 0):
            break
        problem = replace(problem, rules=(*problem.rules, _OtherThan(flags_of(results[-1]))))
        try:
            results.append(solve(problem, single.model_copy(update={"time_limit": left})))
        except RuleConflict:
            return results, np.inf
        outside = max(outside, results[-1].bound)
    return results, outside


def _refitted(problem: Problem, subsets: Sequence[Bools]) -> list[Candidate]:
    """The distinct subsets on the true likelihood, best first."""
    exact, fitter = SubsetProblem.from_model(exact_model(problem)), Fitter(problem.design)
    distinct = {selected.tobytes(): selected for selected in subsets}.values()
    if any(exact.violation(selected) for selected in distinct):
        raise PluginError("The back end listed a subset that breaks the rules.")
    found = [exact.evaluate(fitter, selected) for selected in distinct]
    return sorted(found, key=cmp_to_key(_order))


def _order(first: Candidate, second: Candidate) -> int:
    return -1 if first.beats(second) else 1


def _ranking(
    problem: Problem, found: list[Candidate], outside: float, options: SolveOptions
) -> Ranking:
    reach = found[0].objective + _margin(options)
    listed = [each for each in found if each.objective <= reach + TIE][: options.most_listed]
    outside = min([outside, *(each.bound for each in found if each not in listed)])
    models = [
        Ranked(
            [problem.dataset.names[v] for v in np.flatnonzero(each.selected)],
            each.objective,
            weight,
            proven=bool(each.objective <= outside + PROOF_TOLERANCE),
        )
        for each, weight in zip(listed, _weights(problem, listed), strict=True)
    ]
    full = len(models) == options.most_listed
    ordered = all(model.proven for model in models)
    covered = outside + (0 if full else PROOF_TOLERANCE) >= reach
    if ordered and (covered or (full and options.top is not None)):
        return Ranking(models, float(outside), complete=True)
    note = _too_many(models) if ordered and full else _unproven(models, outside)
    return Ranking(models, float(outside), complete=False, notes=(note,))


def _weights(problem: Problem, listed: list[Candidate]) -> list[float]:
    """exp(-criterion / 2), summing to 1. Where the objective is -logL, the criterion is AIC."""
    halves = np.array(
        [c.objective / 2 if problem.criterion else c.objective + c.coefficients for c in listed]
    )
    evidence = np.exp(halves.min() - halves)
    return (evidence / evidence.sum()).tolist()


def _margin(options: SolveOptions) -> float:
    return np.inf if options.margin is None else options.margin


def _too_many(models: list[Ranked]) -> str:
    return (
        f"The list stops at the best {len(models):,} subsets, and more may lie within the margin. "
        "Narrow the margin, or set the option `top` to a larger number."
    )


def _unproven(models: list[Ranked], outside: float) -> str:
    return (
        f"The list of best subsets is not proven: {sum(m.proven for m in models):,} of its "
        f"{len(models):,} places are, and a subset outside it may reach {outside:.4f}."
    )
