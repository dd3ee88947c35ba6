"""The pipeline: presolve -> formulation -> lowerings -> back end -> verify."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from exactlogit.arrays import Bools
from exactlogit.errors import PluginError
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import (
    Backend,
    Capability,
    Solution,
)
from exactlogit.plugins.formulation import Formulation
from exactlogit.problem.problem import Problem
from exactlogit.runtime.cores import share_of_cores
from exactlogit.runtime.progress import ProgressDisplay
from exactlogit.runtime.startup import start_up
from exactlogit.solve.dispatch import cluster_for, run_model, settings_for
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome, Run, outcome_of
from exactlogit.solve.preparation import Prepared, choose_plugins, prepare_model
from exactlogit.solve.surrogate import Surrogate
from exactlogit.solve.verify import Verdict, verify

if TYPE_CHECKING:
    from exactlogit.solve.ranking import Ranking

NOT_SPREAD = "The back end {!r} cannot spread one solve over a cluster, so this one ran locally."


def solve(
    problem: Problem, options: SolveOptions | None = None, start: Bools | None = None
) -> Outcome:
    """Solve a problem with the formulation and back end that the options name.

    `start` is a subset that meets the rules and is near the best. The answer is no worse.
    """
    options = options or SolveOptions.parse({})
    began = time.perf_counter()
    formulation, backend = choose_plugins(options)
    if options.ranks and not _keeps_a_list(formulation, backend, options.solver):
        return _solve_for_each_place(problem, options)
    start_up(backend, announce=options.progress)
    cluster = cluster_for(options, backend)
    started = time.perf_counter()
    with ProgressDisplay(options.progress) as display, share_of_cores(options.threads) as threads:
        prepared = prepare_model(problem, options, formulation, backend, start)
        settings = settings_for(problem, options, formulation, cluster, threads, display.update)
        solution, model = run_model(
            prepared, backend, settings.after(time.perf_counter() - started)
        )
        if options.scheduler is not None and cluster is None:
            solution = replace(solution, notes=(*solution.notes, NOT_SPREAD.format(backend.name)))
        tidy = formulation.selects and not backend.takes_loss(options.solver)
        verdict, ranking = _judged(problem, options, prepared, solution, tidy)
    formulated, presolved = prepared.formulated, prepared.presolved
    run = Run(
        formulation=formulation.name,
        backend=backend.name,
        solver=backend.solver(options.solver).name if backend.solvers else None,
        threads=settings.threads,
        seconds=0.0,
        startup_seconds=started - began,
        history=tuple(display.history),
        **_work_done(prepared, solution, model),
    )
    surrogate = None if formulated.exact else Surrogate.of(problem, formulated, solution)
    report = presolved.report if presolved and options.presolve else None
    result = outcome_of(problem, verdict, run, surrogate, report, ranking)
    return replace(result, run=replace(run, seconds=time.perf_counter() - started))


def _judged(
    problem: Problem, options: SolveOptions, prepared: Prepared, solution: Solution, tidy: bool
) -> tuple[Verdict, Ranking | None]:
    verdict = verify(problem, prepared.formulated, solution, options.gap, prepared.known, tidy)
    if not options.ranks:
        return verdict, None
    from exactlogit.solve.ranking import rank_solution

    return rank_solution(problem, prepared.formulated, solution, verdict, options)


def _work_done(prepared: Prepared, solution: Solution, model: Model) -> dict[str, Any]:
    return {
        "rows": model.n_rows,
        "columns": model.n_columns,
        "nonzeros": model.n_nonzeros,
        "lowerings": prepared.formulated.lowerings + solution.lowerings,
        "nodes": solution.nodes,
        "fits": solution.fits,
        "workers": solution.workers,
        "build_seconds": prepared.build_seconds,
        "load_seconds": solution.load_seconds,
        "solve_seconds": solution.solve_seconds,
    }


def _keeps_a_list(formulation: Formulation, backend: Backend, solver: str | None) -> bool:
    if not formulation.selects:
        raise PluginError(f"The formulation {formulation.name!r} has no subsets to list here.")
    return backend.takes_loss(solver) and Capability.TOP_N in backend.solver(solver).capabilities


def _solve_for_each_place(problem: Problem, options: SolveOptions) -> Outcome:
    from exactlogit.solve.runners_up import merged, next_place

    results: list[Outcome] = []
    while place := next_place(problem, options, results):
        results.append(solve(*place))
    return merged(problem, options, results)
