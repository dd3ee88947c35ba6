"""The settings that the options call for, as a back end gets them."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from exactlogit.plugins.backend import Backend, Capability, Checkpoint, Progress, Settings
from exactlogit.plugins.formulation import Formulation
from exactlogit.problem.problem import Problem
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.startup import start_up


def settings_for(
    problem: Problem,
    options: SolveOptions,
    formulation: Formulation,
    cluster: Any,
    threads: Callable[[], int],
    report: Callable[[Progress], None],
) -> Settings:
    limits = options.time_limit, options.node_limit, options.checkpoint
    return Settings(
        solver=options.solver,
        time_limit=options.seconds_allowed,
        node_limit=options.node_limit,
        gap=options.gap,
        threads=threads(),
        threads_now=threads,
        forecast=options.progress,
        stop_if_hopeless=all(limit is None for limit in limits),
        seed=options.seed,
        top=options.most_listed,
        margin=np.inf if options.margin is None else options.margin,
        log=options.log,
        solver_options=options.solver_options,
        report=report,
        checkpoint=_checkpoint(problem, options, formulation),
        cluster=cluster,
    )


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
    start_workers(client, partial(start_up, backend, announce=False))
    return client
