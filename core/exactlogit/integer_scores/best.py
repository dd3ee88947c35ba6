"""The best risk score of a problem: the one search, with each subset's best score as its fit."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.drift import with_baseline
from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.separation import certain_rows
from exactlogit.analysis.shippable import Shippable
from exactlogit.analysis.submodel import selected_columns
from exactlogit.arrays import Floats
from exactlogit.data.encoding.variables import Variable
from exactlogit.deploy.model import ScoringModel
from exactlogit.deploy.points import Points
from exactlogit.errors import ExactLogitError
from exactlogit.integer_scores.lattice import Lattice
from exactlogit.integer_scores.ranges import PointRanges
from exactlogit.integer_scores.risks import Risk, risk_table
from exactlogit.integer_scores.scorer import Scorer
from exactlogit.numerics import single_threaded_blas
from exactlogit.presolve.lookahead import search_backend
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.coefficients import Bounds
from exactlogit.problem.rules.selection import Include
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import solve
from exactlogit.solve.startup import start_up

MOST_FITS = 50_000  # for one subset's points, when the user has set no limit
TOTAL = "total"

GAVE_UP = (
    f"Some subset's points were still unsettled after {MOST_FITS:,} fits, and the bound allows for "
    "that. To go on, give a time limit (--time-limit inf has no end). Fewer levels, or a smaller "
    "k, would shorten the proof."
)
NO_SCORE = "The search was stopped before it found points that meet the rules. Allow more time."
FIRTH_USED = (
    "The totals separate the classes, so the likeliest scale is infinite. The intercept and the "
    "scale are therefore Firth's. The objective and the bound remain those of the likelihood."
)
SEPARATED = "The totals separate the classes, so the scale is arbitrary and the risks are extreme."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BestScore(Shippable):
    """log-odds = intercept + scale * total. `coef` holds the scale times each column's points."""

    points: dict[str, int]
    scale: float
    max_points: int
    scale_is_fixed: bool
    estimated_by: str = "likelihood"  # or "firth"

    @classmethod
    def of(
        cls, problem: Problem, max_points: int, scale: float | None, options: SolveOptions
    ) -> Self:
        outcome, scorer = _search(problem, max_points, scale, options)
        if (score := scorer.score_of(problem.subsets.columns_of(outcome.flags))) is None:
            raise ExactLogitError(NO_SCORE)
        if scorer.gave_up and outcome.status == "approximate":
            outcome = _stopped_short(outcome, options)
        points = dict(zip(outcome.coef, score.points.tolist(), strict=True))
        best = cls(
            **vars(replace(outcome, problem=problem)),
            points=points,
            scale=score.scale,
            max_points=max_points,
            scale_is_fixed=scale is not None,
        )
        return best._calibrated(score.intercept, score.scale)

    def checked_for_separation(self, firth: bool, deadline: Deadline) -> Self:
        """The total is refitted as `fit` would refit a variable."""
        if self.scale_is_fixed or not any(self.points.values()) or not certain_rows(self).any():
            return self
        options = SolveOptions.parse({"threads": 1, "progress": False})
        refit = FittedModel.of(solve(self._on_total(), options), firth, deadline)
        best = replace(self, refit_warnings=refit.refit_warnings)
        if refit.estimated_by == "firth" and refit.coef[TOTAL] > 0:
            best = replace(best, estimated_by="firth", notes=[*self.notes, FIRTH_USED])
            return best._calibrated(refit.intercept, refit.coef[TOTAL])
        return replace(best, notes=[*self.notes, SEPARATED]) if refit.separating else best

    @cached_property
    def risks(self) -> list[Risk]:
        """The risk at each total, beside what the training rows showed there."""
        return risk_table(self.problem.dataset, self._parts, self.intercept, self.scale)

    @property
    def lists_every_total(self) -> bool:
        """Whether `risks` has a line for the very total of each training row."""
        return bool(np.isin(self._parts.sum(axis=0), [line.total for line in self.risks]).all())

    @property
    def model(self) -> ScoringModel:
        """The score without its training table, ready to score rows, be saved or become SQL."""
        data = self.problem.dataset
        own = ("max_points", "scale", "status", "objective", "bound")
        origin = {"coefficients": self.estimated_by, "rows": len(data.y), "k": self.problem.k}
        origin |= {name: getattr(self, name) for name in own}
        fit = self.selected, self.intercept, self.coef
        model = ScoringModel.from_fit(data.encoder, *fit, origin)
        return with_baseline(replace(model, points=Points(0, dict(self.points))), data)

    @cached_property
    def _parts(self) -> Floats:
        """The points that each selected variable gives each training row."""
        columns = selected_columns(self)
        owns = np.flatnonzero(self.flags)[:, None] == self.problem.owner[columns]
        return (owns * list(self.points.values())) @ self.problem.dataset.x.T[columns]

    def _calibrated(self, intercept: float, scale: float) -> Self:
        coef = {name: scale * points for name, points in self.points.items()}
        return replace(self, intercept=intercept, scale=scale, coef=coef)

    def _on_total(self) -> Problem:
        lattice = Lattice.of(self.problem, selected_columns(self), self.max_points, None)
        scales = lattice.scales(np.array([0.0, *self.points.values()])) or (self.scale, self.scale)
        x, variables = self._parts.sum(axis=0)[:, None], (Variable(TOTAL, (TOTAL,)),)
        data = replace(self.problem.dataset, x=x, variables=variables, encoder=None)
        return Problem(data, k=1, rules=(Include(TOTAL), Bounds(TOTAL, *scales)))


def _search(
    problem: Problem, max_points: int, scale: float | None, options: SolveOptions
) -> tuple[Outcome, Scorer]:
    began = time.perf_counter()
    start_up(search_backend(), options.progress)
    started, deadline = time.perf_counter(), Deadline.after(options.time_limit)
    if scale is not None:
        with single_threaded_blas():
            ranges = PointRanges.of(problem, max_points, scale, deadline)
        problem = problem.varied(rules=(*problem.rules, ranges))
    scorer = Scorer(problem, max_points, scale, _most_fits(options))
    outcome = solve(problem.varied(refinement=scorer), deadline.limit(options))
    seconds = time.perf_counter() - started
    run = replace(outcome.run, seconds=seconds, startup_seconds=started - began)
    return replace(outcome, run=run), scorer


def _most_fits(options: SolveOptions) -> float:
    """A node limit also holds for each subset's own tree, whose nodes are fits."""
    if options.node_limit is not None:
        return options.node_limit
    return MOST_FITS if options.time_limit is None else math.inf


def _stopped_short(outcome: Outcome, options: SolveOptions) -> Outcome:
    if options.node_limit is not None:
        return replace(outcome, status="node_limit")
    return replace(outcome, notes=[*outcome.notes, GAVE_UP])
