"""Runs a `mip.Model` on python-mip's own CBC."""

import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    Model,
    Progress,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    stdout_to_stderr,
)
from exactlogit_backends.solvers import cbc
from exactlogit_backends.solvers.common import gave_up, most_nodes, set_options, unclipped

_TERMINATIONS = {"INFEASIBLE": Termination.INFEASIBLE, "UNBOUNDED": Termination.UNBOUNDED}


def version() -> str:
    import cbcbox

    return cbc.version(cbcbox.cbc_bin_path())  # the program that is built with the library


def run(loaded: Any, columns: Sequence[Any], model: Model, settings: Settings) -> Solution:
    _configure(loaded, settings)
    if model.start is not None and model.integer.any():
        integers = np.flatnonzero(model.integer).tolist()
        loaded.start = [(columns[j], float(model.start[j])) for j in integers]
    watch = loaded.cbc_progress_callback = _Watch(settings)
    with stdout_to_stderr() if settings.log else nullcontext():
        status = run_stoppably(
            lambda: loaded.optimize(settings.time_limit, most_nodes(settings)), watch.stopped.set
        ).name
    termination = watch.termination(status)
    if termination is Termination.FAILED:
        return gave_up("CBC", "numerical trouble")
    bound = loaded.objective_bound
    bound = -np.inf if bound is None or unclipped(bound) == np.inf else unclipped(bound)
    if status not in ("OPTIMAL", "FEASIBLE"):
        return Solution(termination, None, bound, watch.nodes)
    x = np.array([column.x for column in columns])
    cutoff = model.cost @ x - cbc.cutoff_increment(settings)
    return Solution(termination, x, min(bound, cutoff), watch.nodes)


def _configure(loaded: Any, settings: Settings) -> None:
    loaded.verbose, loaded.threads = int(settings.log), settings.threads
    loaded.max_mip_gap, loaded.max_mip_gap_abs = settings.gap, ABSOLUTE_GAP
    loaded.integer_tol, loaded.seed = settings.tolerance, cbc.seed(settings)
    set_options("CBC", settings.solver_options, _try_option)
    options = {**cbc.ALWAYS_SET, **settings.solver_options}
    set_options("CBC", options, lambda name, to: loaded.solver.set_cbc_parameter(name, str(to)))


def _try_option(name: str, value: Any) -> None:
    """CBC reads an option only as it solves, and one it refuses passes for a search cut short."""
    import mip

    trial = mip.Model(solver_name="CBC")
    trial.verbose = 0
    trial.add_constr(trial.add_var(var_type=mip.BINARY, obj=1) >= 1)
    trial.solver.set_cbc_parameter(name, str(value))
    with stdout_to_stderr():
        if trial.optimize().name != "OPTIMAL":
            raise ValueError("CBC did not solve a trivial model with this option")


class _Watch:
    """Follows CBC's progress, which is the only way to count its nodes or to stop it."""

    def __init__(self, settings: Settings) -> None:
        self.stopped = threading.Event()
        self.nodes = 0
        self._settings = settings
        self._began = time.perf_counter()

    def __call__(self, event: Any) -> bool:
        self.nodes = max(self.nodes, event.nodes)
        objective = np.inf if event.primal is None else event.primal
        bound = -np.inf if event.dual is None else event.dual
        self._settings.report(Progress(objective, bound, self.nodes))
        return self.stopped.is_set()

    def termination(self, status: str) -> Termination:
        """python-mip does not say which limit it met, and one met early can pass for infeasible."""
        if status == "OPTIMAL":
            return Termination.SOLVED
        if self.stopped.is_set():
            return Termination.INTERRUPTED
        if cbc.is_late(self._began, self._settings):
            return Termination.TIME_LIMIT
        if status == "ERROR":
            return Termination.FAILED
        return _TERMINATIONS.get(status, Termination.NODE_LIMIT)
