"""The best subsets in order, with a bound on all the others, and their weights of evidence."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cmp_to_key
from typing import Any

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.errors import PluginError
from exactlogit.numerics import TIE, Candidate, Fitter
from exactlogit.plugins.backend import Solution
from exactlogit.plugins.formulation import Formulated, subset_at
from exactlogit.presolve.incumbent import refitted
from exactlogit.problem.problem import Problem
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.verify import PROOF_TOLERANCE, Verdict

Subsets = Iterable[tuple[Bools, Floats | None]]  # each with coefficients that are near its fit

TOO_MANY = (
    "The list stops at the best {:,} subsets, and more may lie within the margin. "
    "Narrow the margin, or set the option `top` to a larger number."
)
UNPROVEN = (
    "The list of best subsets is not proven: {:,} of its {:,} places are, and a subset outside it "
    "may reach {:.4f}."
)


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
    least_bound: float = -math.inf  # on the listed subsets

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
    fitter: Fitter,
) -> tuple[Verdict, Ranking]:
    """Refit a back end's own list. If it was stopped in mid-fit, that may change the best."""
    points = (point for point in (solution.x, *solution.runners_up) if point is not None)
    others = [subset_at(formulated.model, point) for point in points]
    claimed = solution.outside_bound - formulated.excess if formulated.excess < np.inf else -np.inf
    outside = max(claimed, verdict.bound)
    first = verdict.best.selected, verdict.best.fit.beta
    best, ranking = rank(problem, [*others, first], outside, options, fitter)
    if not best.beats(verdict.best):  # the status speaks of the verdict's own fit
        return verdict, ranking
    return replace(verdict, best=best, bound=min(verdict.bound, best.bound)), ranking


def rank(
    problem: Problem, subsets: Subsets, outside: float, options: SolveOptions, fitter: Fitter
) -> tuple[Candidate, Ranking]:
    """The best of the subsets, and their list. `outside` is a lower bound on all other subsets."""
    best, found = _refitted(problem, subsets, fitter)
    reach = best.objective + (np.inf if options.margin is None else options.margin)
    listed = [each for each in found if each.objective <= reach + TIE][: options.most_listed]
    outside = float(min([outside, *(each.bound for each in set(found).difference(listed))]))
    models = [
        Ranked(
            [problem.dataset.names[v] for v in np.flatnonzero(each.selected)],
            each.objective,
            weight,
            proven=bool(each.objective <= min(outside, each.bound) + PROOF_TOLERANCE),
        )
        for each, weight in zip(listed, _akaike_weights(problem, listed), strict=True)
    ]
    notes = _why_incomplete(models, outside, reach, options)
    return best, Ranking(models, outside, not notes, notes, min(each.bound for each in listed))


def _refitted(
    problem: Problem, subsets: Subsets, fitter: Fitter
) -> tuple[Candidate, list[Candidate]]:
    """The best fit, and the distinct subsets in order, without their values for each row."""
    exact = problem.subsets
    found = []
    for selected, beta in {each[0].tobytes(): each for each in subsets}.values():
        if exact.violation(selected):
            raise PluginError("The back end listed a subset that breaks the rules.")
        each = refitted(exact, fitter, selected, beta)
        found.append(replace(each, fit=replace(each.fit, margin=np.empty(0))))
    found.sort(key=cmp_to_key(lambda first, second: -1 if first.beats(second) else 1))
    return refitted(exact, fitter, found[0].selected, found[0].fit.beta), found


def _akaike_weights(problem: Problem, listed: list[Candidate]) -> list[float]:
    """exp(-criterion / 2), summing to 1. Where the objective is -logL, the criterion is AIC."""
    halves = np.array(
        [c.objective / 2 if problem.criterion else c.objective + c.coefficients for c in listed]
    )
    evidence = np.exp(halves.min() - halves)
    return (evidence / evidence.sum()).tolist()


def _why_incomplete(
    models: list[Ranked], outside: float, reach: float, options: SolveOptions
) -> tuple[str, ...]:
    """A full list needs every place proven. A shorter one must also leave nothing within reach."""
    proven, full = sum(model.proven for model in models), len(models) == options.most_listed
    if proven < len(models) or (not full and outside + PROOF_TOLERANCE < reach):
        return (UNPROVEN.format(proven, len(models), outside),)
    if full and options.top is None and outside < reach:
        return (TOO_MANY.format(len(models)),)
    return ()
