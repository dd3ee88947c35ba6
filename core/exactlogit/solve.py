"""The pipeline: Problem -> formulation -> back end -> verify -> Result."""

import os
import time

import numpy as np

from exactlogit.backend import Backend, Capability, Settings
from exactlogit.errors import PluginError
from exactlogit.formulation import Formulation
from exactlogit.options import SolveOptions
from exactlogit.problem import Problem
from exactlogit.progress import ProgressDisplay
from exactlogit.registry import registry, why_unavailable
from exactlogit.result import Result, Run
from exactlogit.startup import start_up
from exactlogit.verify import verify


def solve(problem: Problem, options: SolveOptions | None = None) -> Result:
    """Solve a problem with the formulation and back end that the options name."""
    options = options or SolveOptions()
    began = time.perf_counter()
    formulation, backend = choose_plugins(options)
    start_up(backend, announce=options.progress)
    started = time.perf_counter()
    with ProgressDisplay(shown=options.progress) as display:
        formulated = formulation.build(problem)
        for construct in formulated.model.constructs - backend.constructs:
            raise PluginError(f"The back end {backend.name!r} does not take a {construct.value}.")
        settings = _settings(options, time.perf_counter() - started, display)
        solution = backend.solve(formulated.model, settings)
        verdict = verify(problem, formulated, solution, options.gap)
    run = Run(
        formulation=formulation.name,
        backend=backend.name,
        solver=options.solver,
        threads=settings.threads,
        nodes=solution.nodes,
        fits=solution.fits,
        seconds=time.perf_counter() - started,
        startup_seconds=started - began,
        history=tuple(display.history),
    )
    return Result.of(problem, verdict, run)


def choose_plugins(options: SolveOptions) -> tuple[Formulation, Backend]:
    plugins = registry()
    formulation = plugins.formulations.create(options.formulation, options.formulation_options)
    choice = options.backend or formulation.default_backend
    backend = plugins.backends.create(choice, options.backend_options)
    if reason := why_unavailable(type(backend)):
        raise PluginError(f"The back end {backend.name!r} is unavailable: {reason}")
    limits = {Capability.TIME_LIMIT: options.time_limit, Capability.NODE_LIMIT: options.node_limit}
    for capability, value in limits.items():
        if value is not None and capability not in backend.capabilities:
            raise PluginError(f"The back end {backend.name!r} has no {capability.value}.")
    return formulation, backend


def _settings(options: SolveOptions, spent: float, display: ProgressDisplay) -> Settings:
    return Settings(
        solver=options.solver,
        time_limit=np.inf if options.time_limit is None else max(options.time_limit - spent, 0),
        node_limit=options.node_limit,
        gap=options.gap,
        threads=options.threads or _usable_cores(),
        seed=options.seed,
        log=options.log,
        solver_options=options.solver_options,
        report=display.update,
    )


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
