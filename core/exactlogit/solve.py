"""The pipeline: Problem -> presolve -> formulation -> lowerings -> back end -> verify -> Result."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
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
from exactlogit.formulation import Formulated, Formulation
from exactlogit.ir.model import Construct, Model
from exactlogit.options import SolveOptions
from exactlogit.problem import Problem
from exactlogit.progress import ProgressDisplay
from exactlogit.registry import registry, require_available
from exactlogit.result import Result, Run
from exactlogit.rules.conflict import check_rules
from exactlogit.startup import start_up
from exactlogit.surrogate import Surrogate
from exactlogit.verify import Known, verify

if TYPE_CHECKING:
    from exactlogit.presolve.reduce import Presolved

NOT_SPREAD = "The back end {!r} cannot spread one solve over a cluster, so this one ran locally."


@dataclass(frozen=True, eq=False)
class _Prepared:
    """A model ready for its back end, and what is known before that runs."""

    formulated: Formulated
    known: Known
    presolved: Presolved | None
    build_seconds: float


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
        from exactlogit.analysis.top import rank_by_exclusion

        return rank_by_exclusion(problem, options, solve)
    start_up(backend, announce=options.progress)
    cluster = _cluster(options, backend)
    started = time.perf_counter()
    with ProgressDisplay(options.progress) as display, share_of_cores(options.threads) as threads:
        prepared = _prepare(problem, options, formulation, backend, start)
        formulated, presolved = prepared.formulated, prepared.presolved
        checkpoint = _checkpoint(problem, options, formulation)
        settings = replace(
            _settings(options, display, threads), checkpoint=checkpoint, cluster=cluster
        )
        settings = settings.after(time.perf_counter() - started)
        solution, solved_model = _run(prepared, backend, settings)
        if options.scheduler is not None and cluster is None:
            solution = replace(solution, notes=(*solution.notes, NOT_SPREAD.format(backend.name)))
        tidy = formulation.selects and not _takes_loss(backend, options.solver)
        verdict = verify(problem, formulated, solution, options.gap, prepared.known, tidy)
        ranking = None
        if options.ranks:
            from exactlogit.analysis.top import rank_solution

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
    return Result.of(problem, verdict, run, surrogate, report, ranking)


def formulate(problem: Problem, options: SolveOptions | None = None) -> Formulated:
    """Presolve and build the model that `solve` would start from, without solving it."""
    options = options or SolveOptions.parse({})
    return _prepare(problem, options, *choose_plugins(options)).formulated


def choose_plugins(options: SolveOptions) -> tuple[Formulation, Backend]:
    plugins = registry()
    formulation = plugins.formulations.create(options.formulation, options.formulation_options)
    choice = options.backend or formulation.default_backend
    backend = plugins.backends.create(choice, options.backend_options)
    require_available(backend, options.solver)
    needs = {
        Capability.TIME_LIMIT: options.time_limit,
        Capability.NODE_LIMIT: options.node_limit,
        Capability.CHECKPOINT: options.checkpoint,
    }
    for capability, value in needs.items():
        if value is not None and capability not in backend.solver(options.solver).capabilities:
            raise PluginError(f"The back end {backend.name!r} has no {capability.value}.")
    return formulation, backend


def _prepare(
    problem: Problem,
    options: SolveOptions,
    formulation: Formulation,
    backend: Backend,
    start: Bools | None = None,
) -> _Prepared:
    feasible = check_rules(problem, options.time_limit) if start is None else start
    if feasible is None:
        feasible = np.zeros(len(problem.dataset.variables), bool)
    formulation.check(problem)
    # A back end that takes the loss itself brings its own heuristics and bounds.
    linear = not _takes_loss(backend, options.solver)
    presolved = None
    if linear and options.presolve and formulation.selects:
        presolved = _presolve(problem, options, feasible)
    began = time.perf_counter()
    formulated = formulation.build(presolved.problem if presolved else problem)
    seconds = time.perf_counter() - began
    if linear and presolved is None and formulated.model.loss is not None:
        presolved = _presolve(problem, options, feasible)  # only for the proven big-M
        formulated = formulation.build(presolved.problem)
    if linear:
        formulated = _within_tolerances(formulated, presolved.problem if presolved else problem)
    elif start is not None:
        formulated = replace(formulated, model=_starting_at(formulated.model, start))
    known = presolved.known if presolved else Known(feasible, searched=start is not None)
    return _Prepared(formulated, known, presolved, seconds)


def _starting_at(model: Model, selected: Bools) -> Model:
    point = np.zeros(model.n_columns)
    model.values("z", point)[:] = selected
    return replace(model, start=point)


def _within_tolerances(formulated: Formulated, problem: Problem) -> Formulated:
    from exactlogit.presolve.conditioning import UNRESOLVED, is_beyond_solvers

    if formulated.excess == np.inf or not is_beyond_solvers(problem):
        return formulated
    return replace(formulated, excess=np.inf, notes=(*formulated.notes, UNRESOLVED))


def _presolve(problem: Problem, options: SolveOptions, feasible: Bools) -> Presolved:
    from exactlogit.presolve.reduce import presolve

    limit = _time_limit(options)
    return presolve(problem, feasible, limit, options.lookahead, only_big_m=not options.presolve)


def _run(prepared: _Prepared, backend: Backend, settings: Settings) -> tuple[Solution, Model]:
    """The back end's answer, and the model that it came from: for a cut loop, the last MILP."""
    model, presolved = prepared.formulated.model, prepared.presolved
    if model.loss is not None and _takes_loss(backend, settings.solver):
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


def _takes_loss(backend: Backend, solver: str | None) -> bool:
    return Construct.LOGISTIC_LOSS in backend.solver(solver).constructs


def _keeps_a_list(formulation: Formulation, backend: Backend, solver: str | None) -> bool:
    if not formulation.selects:
        raise PluginError(f"The formulation {formulation.name!r} has no subsets to list here.")
    return _takes_loss(backend, solver) and Capability.TOP_N in backend.solver(solver).capabilities


def _time_limit(options: SolveOptions) -> float:
    return np.inf if options.time_limit is None else options.time_limit


def _settings(
    options: SolveOptions, display: ProgressDisplay, threads: Callable[[], int]
) -> Settings:
    return Settings(
        solver=options.solver,
        time_limit=_time_limit(options),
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
