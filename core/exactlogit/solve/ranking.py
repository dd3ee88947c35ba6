"""The best subsets in order, with a bound on all the others, and their weights of evidence."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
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
    candidates: tuple[Candidate, ...] = field(default=(), repr=False, compare=False)  # their fits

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
    listed = [_refitted(problem, *subset_at(formulated.model, x), fitter) for x in points]
    outside = max(formulated.true_bound(solution.outside_bound), verdict.bound)
    best, ranking = rank(problem, [*listed, verdict.best], outside, options)
    if not best.beats(verdict.best):  # the status speaks of the verdict's own fit
        return verdict, ranking
    return replace(verdict, best=best, bound=min(verdict.bound, best.bound)), ranking


def rank(
    problem: Problem, candidates: Iterable[Candidate], outside: float, options: SolveOptions
) -> tuple[Candidate, Ranking]:
    """The best of the candidates, and their list. `outside` is a lower bound on all other subsets.

    Of two fits of one subset, the later counts.
    """
    found = list({each.selected.tobytes(): each for each in candidates}.values())
    found.sort(key=cmp_to_key(lambda first, second: -1 if first.beats(second) else 1))
    best = _with_margins(found[0], problem.design.margins(found[0].fit.beta))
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
    return best, Ranking(models, outside, not notes, notes, tuple(listed))


def _refitted(problem: Problem, selected: Bools, near: Floats | None, fitter: Fitter) -> Candidate:
    """Without its margins, since a long list of them would outgrow the table."""
    if problem.subsets.violation(selected):
        raise PluginError("The back end listed a subset that breaks the rules.")
    return _with_margins(refitted(problem.subsets, fitter, selected, near), np.empty(0))


def _with_margins(candidate: Candidate, margin: Floats) -> Candidate:
    return replace(candidate, fit=replace(candidate.fit, margin=margin))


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
