"""Hands a prepared model to its back end, with the settings that the options call for."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.errors import PluginError
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import (
    Backend,
    Capability,
    Checkpoint,
    Progress,
    Settings,
    Solution,
    Termination,
)
from exactlogit.plugins.formulation import Formulation
from exactlogit.problem.problem import Problem
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.preparation import Prepared


def settings_for(
    problem: Problem,
    options: SolveOptions,
    formulation: Formulation,
    cluster: Any,
    threads: Callable[[], int],
    report: Callable[[Progress], None],
) -> Settings:
    return Settings(
        solver=options.solver,
        time_limit=options.seconds_allowed,
        node_limit=options.node_limit,
        gap=options.gap,
        threads=threads(),
        threads_now=threads,
        forecast=options.progress,
        stop_if_hopeless=(options.time_limit, options.node_limit, options.checkpoint)
        == (None,) * 3,
        seed=options.seed,
        top=options.most_listed,
        margin=np.inf if options.margin is None else options.margin,
        log=options.log,
        solver_options=options.solver_options,
        report=report,
        checkpoint=_checkpoint(problem, options, formulation),
        cluster=cluster,
    )


def run_model(prepared: Prepared, backend: Backend, settings: Settings) -> tuple[Solution, Model]:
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


def _checkpoint(
    problem: Problem, options: SolveOptions, formulation: Formulation
) -> Checkpoint | None:
    if options.checkpoint is None:
        return None
    from exactlogit.solve.fingerprint import data_fingerprint, problem_fingerprint

    fingerprints = data_fingerprint(problem.dataset), problem_fingerprint(problem, formulation)
    return Checkpoint(os.fspath(options.checkpoint), *fingerprints)


def cluster_for(options: SolveOptions, backend: Backend) -> Any:
    """A client with its workers ready, if a cluster is asked for and the back end can use one."""
    capable = Capability.CLUSTER in backend.solver(options.solver).capabilities
    if options.scheduler is None or not capable:
        return None
    from exactlogit.runtime.cluster import connect, start_workers

    client = connect(options.scheduler, options.threads)
    start_workers(client, backend)
    return client
