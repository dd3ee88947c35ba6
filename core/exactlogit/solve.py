"""The pipeline: Problem -> presolve -> formulation -> lowerings -> back end -> verify -> Result."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.backend import (
    Backend,
    Capability,
    Checkpoint,
    Progress,
    Settings,
    Solution,
    Termination,
)
from exactlogit.cores import share_of_cores
from exactlogit.errors import PluginError
from exactlogit.formulation import Formulation
from exactlogit.ir.model import Model
from exactlogit.options import SolveOptions
from exactlogit.preparation import Prepared, choose_plugins, prepare_model
from exactlogit.problem import Problem
from exactlogit.progress import ProgressDisplay
from exactlogit.result import Result, Run
from exactlogit.startup import start_up
from exactlogit.surrogate import Surrogate
from exactlogit.verify import verify

if TYPE_CHECKING:
    pass

NOT_SPREAD = "The back end {!r} cannot spread one solve over a cluster, so this one ran locally."


def solve(
    problem: Problem, options: SolveOptions | None = None, start: Bools | None = None
) -> Result:
    """Solve a problem with the formulation and back end that the options name.

    `start` is a subset that meets the rules and is near the best. The answer is no worse.
    """
    options = options or SolveOptions.parse({})
    began = time.perf_counter()
    formulation, backend = choose_plugins(options)
    if options.ranks and not _keeps_a_list(formulation, backend, options.solver):
        return _solve_for_each_place(problem, options)
    start_up(backend, announce=options.progress)
    cluster = _cluster(options, backend)
    started = time.perf_counter()
    with ProgressDisplay(options.progress) as display, share_of_cores(options.threads) as threads:
        prepared = prepare_model(problem, options, formulation, backend, start)
        formulated, presolved = prepared.formulated, prepared.presolved
        checkpoint = _checkpoint(problem, options, formulation)
        settings = replace(
            _settings(options, display, threads), checkpoint=checkpoint, cluster=cluster
        )
        settings = settings.after(time.perf_counter() - started)
        solution, solved_model = _run(prepared, backend, settings)
        if options.scheduler is not None and cluster is None:
            solution = replace(solution, notes=(*solution.notes, NOT_SPREAD.format(backend.name)))
        tidy = formulation.selects and not backend.takes_loss(options.solver)
        verdict = verify(problem, formulated, solution, options.gap, prepared.known, tidy)
        ranking = None
        if options.ranks:
            from exactlogit.ranking import rank_solution

            verdict, ranking = rank_solution(problem, formulated, solution, verdict, options)
        surrogate = None if formulated.exact else Surrogate.of(problem, formulated, solution)
    run = Run(
        formulation=formulation.name,
        backend=backend.name,
        solver=backend.solver(options.solver).name if backend.solvers else None,
        threads=settings.threads,
        nodes=solution.nodes,
        fits=solution.fits,
        seconds=time.perf_counter() - started,
        startup_seconds=started - began,
        rows=solved_model.n_rows,
        columns=solved_model.n_columns,
        nonzeros=solved_model.n_nonzeros,
        build_seconds=prepared.build_seconds,
        load_seconds=solution.load_seconds,
        solve_seconds=solution.solve_seconds,
        lowerings=formulated.lowerings + solution.lowerings,
        history=tuple(display.history),
        workers=solution.workers,
    )
    report = presolved.report if presolved and options.presolve else None
    result = Result.of(problem, verdict, run, surrogate, report, ranking)
    return replace(result, run=replace(run, seconds=time.perf_counter() - started))


def _solve_for_each_place(problem: Problem, options: SolveOptions) -> Result:
    from exactlogit.exclusion import merged, next_place

    results: list[Result] = []
    while place := next_place(problem, options, results):
        results.append(solve(*place))
    return merged(problem, options, results)


def _run(prepared: Prepared, backend: Backend, settings: Settings) -> tuple[Solution, Model]:
    """The back end's answer, and the model that it came from: for a cut loop, the last MILP."""
    model, presolved = prepared.formulated.model, prepared.presolved
    if model.loss is not None and backend.takes_loss(settings.solver):
        for construct in model.constructs - backend.solver(settings.solver).constructs:
            raise PluginError(f"The back end {backend.name!r} does not take a {construct.value}.")
        began = time.perf_counter()
        solution = backend.solve(model, settings)
        return replace(solution, solve_seconds=time.perf_counter() - began), model
    from exactlogit.lowering.cuts import CutLoop
    from exactlogit.lowering.linear import solve_linear

    if presolved is None:
        return solve_linear(model, backend, settings), model
    if presolved.interrupted:
        return Solution(Termination.INTERRUPTED), model
    settings.report(Progress(presolved.report.incumbent, presolved.report.bound))
    if model.loss is None:
        return solve_linear(model, backend, settings), model
    region = presolved.problem.region
    loop = CutLoop(model, model.loss, (region.margin_lower, region.margin_upper))
    return loop.solve(backend, settings), loop.master or model


def _keeps_a_list(formulation: Formulation, backend: Backend, solver: str | None) -> bool:
    if not formulation.selects:
        raise PluginError(f"The formulation {formulation.name!r} has no subsets to list here.")
    return backend.takes_loss(solver) and Capability.TOP_N in backend.solver(solver).capabilities


def _settings(
    options: SolveOptions, display: ProgressDisplay, threads: Callable[[], int]
) -> Settings:
    return Settings(
        solver=options.solver,
        time_limit=options.seconds_allowed,
        node_limit=options.node_limit,
        gap=options.gap,
        threads=threads(),
        threads_now=threads,
        forecast=options.progress,
        seed=options.seed,
        top=options.most_listed,
        margin=np.inf if options.margin is None else options.margin,
        log=options.log,
        solver_options=options.solver_options,
        report=display.update,
    )


def _checkpoint(
    problem: Problem, options: SolveOptions, formulation: Formulation
) -> Checkpoint | None:
    if options.checkpoint is None:
        return None
    from exactlogit.fingerprint import data_fingerprint, problem_fingerprint

    fingerprints = data_fingerprint(problem.dataset), problem_fingerprint(problem, formulation)
    return Checkpoint(os.fspath(options.checkpoint), *fingerprints)


def _cluster(options: SolveOptions, backend: Backend) -> Any:
    capable = Capability.CLUSTER in backend.solver(options.solver).capabilities
    if options.scheduler is None or not capable:
        return None
    from exactlogit.cluster import connect, start_workers

    client = connect(options.scheduler, options.threads)
    start_workers(client, backend)
    return client
