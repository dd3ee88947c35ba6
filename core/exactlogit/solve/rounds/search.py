"""The loop over the ranges, and the verdict on all its runs."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.errors import ExactLogitError, RuleConflict
from exactlogit.numerics import Candidate, Fitter
from exactlogit.plugins.backend import Backend, Settings, Termination
from exactlogit.presolve.conflict import check_rules, rules_can_hold
from exactlogit.presolve.effort import halt_after
from exactlogit.presolve.incumbent import refitted
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.base import Row
from exactlogit.runtime.interrupts import stop_requested
from exactlogit.runtime.progress import Progress
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, outcome_of
from exactlogit.solve.ranking import rank
from exactlogit.solve.rounds.found import Found, first_guesses
from exactlogit.solve.rounds.ranges import Range, first_ranges, relaxation
from exactlogit.solve.verify import NO_POINT, Verdict, status_of

SLACK = 1e-5  # more than two fits of one subset differ by, and less than a proof allows
GUESSING_SHARE = 0.5  # of a time limit
STOPS = ("time_limit", "node_limit", "interrupted")


class Pipeline(Protocol):
    @property
    def options(self) -> SolveOptions: ...
    @property
    def backend(self) -> Backend: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def deadline(self) -> float: ...
    def run_with(self, settings: Settings, problem: Problem, start: Bools | None) -> Outcome: ...
    def refitting(self, problem: Problem) -> AbstractContextManager[Fitter]: ...


class Rounds:
    def __init__(self, problem: Problem, pipeline: Pipeline) -> None:
        self._problem, self._pipeline = problem, pipeline
        self._found = Found(pipeline.options)
        self._open: list[Range] = []
        self._closed_bound = math.inf
        self._cuts: list[Row] = []  # each rules out subsets that fail a rule, or one that is found
        self._runs: list[Outcome] = []
        self._stop: Termination | None = None

    def solve(self, start: Bools | None) -> Outcome:
        self._begin(start)
        while self._open and not self._stop:
            sizes = self._open.pop(0)
            if self._runs and sizes.bound >= self._found.cutoff - SLACK:
                self._close(sizes.bound)
                continue
            try:
                self._visit(sizes)
            except KeyboardInterrupt:
                self._close(sizes.bound)
                self._stop = Termination.INTERRUPTED
            self._stop = self._stop or self._limit_reached()
        return self._outcome()

    def _begin(self, start: Bools | None) -> None:
        problem, pipeline = self._problem, self._pipeline
        feasible = check_rules(problem, pipeline.options.time_limit)
        guesses = [] if start is None else [start]
        if problem.surcharge or (problem.check and not pipeline.backend.subsets_only):
            guesses.append(np.zeros(len(problem.costs), bool) if feasible is None else feasible)
            with halt_after(GUESSING_SHARE * pipeline.settings.time_limit) as halt:
                guesses += first_guesses(problem, halt)
        with pipeline.refitting(problem) as fitter:
            for selected in guesses:
                self._found.add(refitted(problem.subsets, fitter, selected, None))
            self._open = first_ranges(problem, self._best_size, fitter)

    @property
    def _best_size(self) -> int:
        best, surcharge = self._found.best, self._problem.surcharge
        return surcharge.size_of(best.selected) if best and surcharge else 0

    def _visit(self, sizes: Range) -> None:
        part = relaxation(self._problem, sizes, self._best_size, self._cuts)
        if not rules_can_hold(part, self._pipeline.options.time_limit):
            return
        if self._pipeline.backend.subsets_only:  # it checks each subset as it meets it
            part = part.varied(refinement=self._problem.subsets.refinement)
        settings, best = self._settings(sizes, part), self._found.best
        start = best.selected if best and not part.subsets.violation(best.selected) else None
        try:
            outcome = self._pipeline.run_with(settings, part, start)
        except RuleConflict:  # no subset here both passes and is under the cutoff
            self._close(settings.cutoff)
            return
        self._runs.append(outcome)
        self._record(outcome)
        self._follow_up(sizes, outcome)

    def _settings(self, sizes: Range, part: Problem) -> Settings:
        """A checkpoint holds the first run's search alone."""
        nodes = sum(outcome.run.nodes or 0 for outcome in self._runs)
        settings = self._pipeline.settings.after(0.0, nodes)
        return replace(
            settings,
            cutoff=self._found.cutoff + SLACK if self._problem.surcharge else math.inf,
            checkpoint=None if self._runs else settings.checkpoint,
            report=partial(self._report, settings.report, sizes, part),
        )

    def _report(
        self, report: Callable[[Progress], None], sizes: Range, part: Problem, now: Progress
    ) -> None:
        is_true = _is_exact(part) and (part.refinement or not self._problem.check)
        objective = min(self._found.objective, now.objective if is_true else math.inf)
        bound = min(max(now.bound, sizes.bound), self._outside_bound(), objective)
        report(replace(now, objective=objective, bound=bound))

    def _record(self, outcome: Outcome) -> None:
        """Keep the run's subsets that pass, and cut off one that fails."""
        best, check = outcome.best, self._problem.check
        for listed in outcome.ranking.candidates if outcome.ranking else ():
            self._found.add(self._unrelaxed(listed, outcome))
        if check and (cut := check.cut(best.selected, best.fit)):
            self._cuts.append(cut)
        else:
            self._found.add(self._unrelaxed(best, outcome))

    def _unrelaxed(self, found: Candidate, run: Outcome) -> Candidate:
        """With the surcharge in place of the run's line. The run's bound holds for it too."""
        rise = self._problem.subsets.paid(found.selected) - run.problem.subsets.paid(found.selected)
        bound = max(found.bound, min(run.bound, found.objective))
        return replace(found, objective=found.objective + rise, bound=bound + rise)

    def _follow_up(self, sizes: Range, outcome: Outcome) -> None:
        """A surrogate proves too little to close a range, so its answer decides that."""
        rest = outcome.ranking.bound if outcome.ranking else outcome.bound
        sizes = sizes._replace(bound=max(sizes.bound, rest))
        if outcome.status in STOPS:
            self._stop = Termination(outcome.status)
        if self._stop or max(sizes.bound, self._reached(outcome)) >= self._found.cutoff - SLACK:
            self._close(sizes.bound)
        elif not _is_exact(outcome.problem) and (surcharge := self._problem.surcharge):
            self._open[:0] = sizes.halves(surcharge.size_of(outcome.flags))
        else:
            given = outcome.ranking.candidates if outcome.ranking else [outcome.best]
            self._cuts += (Row.ruling_out(each.selected) for each in given)
            self._open.insert(0, sizes)

    def _reached(self, outcome: Outcome) -> float:
        """The relaxed objective up to which the run has given every subset that it could."""
        if outcome.ranking is None:
            return outcome.objective if outcome.objective < math.inf else -math.inf
        listed = outcome.ranking.models
        is_full = len(listed) == self._pipeline.options.most_listed
        return listed[-1].objective if is_full else -math.inf

    def _close(self, bound: float) -> None:
        self._closed_bound = min(self._closed_bound, bound)

    def _outside_bound(self) -> float:
        return min([self._closed_bound, *(sizes.bound for sizes in self._open)])

    def _limit_reached(self) -> Termination | None:
        if stop_requested():
            return Termination.INTERRUPTED
        return Termination.TIME_LIMIT if time.perf_counter() >= self._pipeline.deadline else None

    def _outcome(self) -> Outcome:
        problem, options, best = self._problem, self._pipeline.options, self._found.best
        if best is None or not self._runs:
            raise self._nothing_found()
        ranking, outside = None, self._outside_bound()
        bound = min(outside, *(each.bound for each in self._found.candidates))
        if options.ranks:
            best, ranking = rank(problem, self._found.candidates, outside, options)
        status = status_of(best.objective, bound, options.gap, self._stop)
        own = self._run_of(best)
        told = own or self._runs[0]
        counts = {name: self._total(name) for name in ("nodes", "fits", "cuts", "solve_seconds")}
        run = replace(told.run, history=self._runs[-1].run.history, **counts)
        if not problem.fits_one_model:  # each run chose by a relaxation's objective
            chose = own is not None and own.run.own_selected == own.selected
            run = replace(
                run,
                own_selected=run.own_selected if chose else None,
                own_objective=best.objective if chose else None,
                root_bound=None,
            )
        verdict = Verdict(best, bound, status, self._notes(told))
        surrogate = own.surrogate if own else None
        return outcome_of(problem, verdict, run, surrogate, told.presolve, ranking)

    def _run_of(self, best: Candidate) -> Outcome | None:
        return next((run for run in self._runs if (run.flags == best.selected).all()), None)

    def _total(self, name: str) -> Any:
        counts = [count for each in self._runs if (count := getattr(each.run, name)) is not None]
        return sum(counts) if counts else None

    def _notes(self, told: Outcome) -> tuple[str, ...]:
        """Those of the back end and of `verify`. The others are made anew."""
        runs = [told, self._runs[-1]] if self._stop else [told]
        stale = {NO_POINT, *self._problem.dataset.notes}
        for each in runs:
            stale.update(each.ranking.notes if each.ranking else ())
            stale.update(each.surrogate.notes() if each.surrogate else ())
        return tuple(dict.fromkeys(n for each in runs for n in each.notes if n not in stale))

    def _nothing_found(self) -> ExactLogitError:
        if self._stop:
            return ExactLogitError(
                "The search was stopped before it found a subset that meets every rule. Allow "
                "more time, or loosen the rules."
            )
        demands = [str(rule) for rule in self._problem.checked]
        if self._problem.criterion == "aicc":
            demands.append("there are two rows more than coefficients, as AICc needs")
        return RuleConflict(
            f"In no subset that the other rules allow is it true that {' and '.join(demands)}."
        )


def _is_exact(part: Problem) -> bool:
    return part.line is None or part.line.exact
