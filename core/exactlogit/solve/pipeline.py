"""The one pipeline: presolve -> formulation -> lowerings -> back end -> verify."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from exactlogit.arrays import Bools
from exactlogit.errors import InputError, PluginError
from exactlogit.lowering.chain import solve_model
from exactlogit.plugins.backend import Backend, Capability, Settings, Solution, Termination
from exactlogit.plugins.formulation import Formulation
from exactlogit.presolve.effort import halt_after
from exactlogit.problem.problem import Problem
from exactlogit.runtime.cores import share_of_cores
from exactlogit.runtime.interrupts import interruptible, signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.runtime.progress import Progress, ProgressDisplay
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, Run, outcome_of
from exactlogit.solve.preparation import Prepared, aids_for, choose_plugins, prepare_model
from exactlogit.solve.record import finished, with_history, with_own_choice
from exactlogit.solve.settings import cluster_for, settings_for
from exactlogit.solve.startup import start_up, version_of
from exactlogit.solve.surrogate import Surrogate
from exactlogit.solve.verify import verify

if TYPE_CHECKING:
    from exactlogit.numerics import Fitter

GRACE, LEAST_GRACE = 0.05, 0.4  # for the last refits: a share of the time limit, and seconds
NOT_SPREAD = "The back end {!r} cannot spread one solve over a cluster, so this one ran locally."


@memory_errors_explained()
def solve(
    problem: Problem,
    options: SolveOptions | None = None,
    start: Bools | None = None,
    spare: float = 0.0,
) -> Outcome:
    """Solve a problem with the formulation and back end that the options name.

    `start` is a subset that meets the rules and is near the best. The answer is no worse.
    A search whose proof is out of reach leaves the last `spare` seconds of its time limit unused.
    """
    options = options or SolveOptions.parse({})
    began = time.perf_counter()
    formulation, backend = choose_plugins(options)
    _require_suitable(problem, options, formulation)
    aids = aids_for(options, formulation, backend)
    start_up(backend, options.progress, aids)
    version = version_of(backend, options.solver)
    cluster = cluster_for(options, backend)
    started = time.perf_counter()
    with (
        signals_held(),
        ProgressDisplay(options.progress) as display,
        share_of_cores(options.threads) as threads,
    ):
        settings = settings_for(problem, options, formulation, cluster, threads, display.update)
        settings = replace(settings, spare=spare)
        pipeline = _Pipeline(options, formulation, backend, settings, display, started)
        outcome = pipeline.solve(problem, start)
    run = finished(outcome, time.perf_counter() - started)
    run = replace(run, startup_seconds=started - began, solver_version=version, aids=aids.names)
    return replace(outcome, run=run)


def _require_suitable(problem: Problem, options: SolveOptions, formulation: Formulation) -> None:
    if not formulation.selects and (options.ranks or not problem.fits_one_model):
        task = "list" if options.ranks else "choose from"
        raise PluginError(f"The formulation {formulation.name!r} has no subsets to {task} here.")
    if problem.surcharge and options.checkpoint is not None:
        raise InputError("AICc and EBIC take several searches, and a checkpoint holds only one.")


@dataclass(frozen=True)
class _Pipeline:
    """The plugins and limits of one call. `Rounds` may take several runs through it."""

    options: SolveOptions
    formulation: Formulation
    backend: Backend
    settings: Settings
    display: ProgressDisplay
    started: float

    @property
    def deadline(self) -> float:
        return self.started + self.settings.time_limit

    def solve(self, problem: Problem, start: Bools | None) -> Outcome:
        if problem.fits_one_model and (self._keeps_a_list or not self.options.ranks):
            return self.run(problem, start)
        from exactlogit.solve.rounds.search import Rounds

        return Rounds(problem, self).solve(start)

    def run_with(self, settings: Settings, problem: Problem, start: Bools | None) -> Outcome:
        return replace(self, settings=settings).run(problem, start)

    def run(self, problem: Problem, start: Bools | None = None) -> Outcome:
        options, backend = self.options, self.backend
        prepared = prepare_model(problem, options, self.formulation, backend, start, self.deadline)
        if prepared.report:
            self.settings.report(Progress(prepared.incumbent, prepared.report.bound))
        earlier = len(self.display.history)
        formulated, solution = prepared.formulated, self._solve(prepared)
        if options.scheduler is not None and self.settings.cluster is None:
            solution = replace(solution, notes=(*solution.notes, NOT_SPREAD.format(backend.name)))
        tidy = self.formulation.selects and not backend.subsets_only
        with self.refitting(problem) as fitter:
            known, ranking = prepared.known_beside(solution), None
            verdict = verify(problem, formulated, solution, options.gap, known, fitter, tidy)
            if options.ranks and self._keeps_a_list and verdict.best.objective < float("inf"):
                from exactlogit.solve.ranking import rank_solution

                verdict, ranking = rank_solution(
                    problem, formulated, solution, verdict, options, fitter
                )
        surrogate = (
            None if formulated.exact else Surrogate.of(problem, formulated, solution, verdict.best)
        )
        run = with_history(self._record(prepared, solution), prepared, self.display, earlier)
        run = with_own_choice(run, problem, formulated, solution, verdict)
        report = prepared.report if options.presolve or options.aids else None
        return outcome_of(problem, verdict, run, surrogate, report, ranking)

    @contextmanager
    def refitting(self, problem: Problem) -> Iterator[Fitter]:
        """The last refits may run a little past the time limit, however late they begin."""
        from exactlogit.numerics import Fitter

        left = max(self.deadline - time.perf_counter(), 0.0)
        with halt_after(left + max(LEAST_GRACE, GRACE * self.settings.time_limit)) as halt:
            yield Fitter(problem.design, halt)

    @property
    def _keeps_a_list(self) -> bool:
        """Presolve would discard the runners-up, so only a search of its own can list them."""
        declared = self.backend.solver(self.options.solver).capabilities
        return self.backend.subsets_only and Capability.TOP_N in declared

    def _solve(self, prepared: Prepared) -> Solution:
        if prepared.stopped:
            return Solution(prepared.stopped)
        settings = self.settings.after(time.perf_counter() - self.started)
        if not self._keeps_a_list:
            settings = replace(settings, top=1, margin=float("inf"))
        solution = Solution(Termination.INTERRUPTED)
        with suppress(KeyboardInterrupt), interruptible():
            solution = solve_model(prepared.formulated.model, self.backend, settings)
        return solution

    def _record(self, prepared: Prepared, solution: Solution) -> Run:
        backend, model = self.backend, solution.relaxation or prepared.formulated.model
        return Run(
            formulation=self.formulation.name,
            backend=backend.name,
            solver=backend.solver(self.options.solver).name if backend.solvers else None,
            threads=self.settings.threads,
            nodes=solution.nodes,
            fits=solution.fits,
            rows=model.n_rows,
            columns=model.n_columns,
            nonzeros=model.n_nonzeros,
            build_seconds=prepared.build_seconds,
            load_seconds=solution.load_seconds,
            solve_seconds=solution.solve_seconds,
            lowerings=prepared.formulated.lowerings + solution.lowerings,
            workers=solution.workers,
            root_bound=solution.root_bound if math.isfinite(solution.root_bound) else None,
            cuts=solution.cuts,
        )
