"""python-mip, with its own CBC or another solver that it reaches."""

import threading
import time
from contextlib import nullcontext
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    MilpBackend,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Solver,
    Termination,
    column_names,
    hookimpl,
    one_sided_rows,
    run_stoppably,
    stdout_to_stderr,
)
from exactlogit_backends import engines
from exactlogit_backends.engines.cbc import ALWAYS_SET, cutoff_increment, is_late
from exactlogit_backends.engines.common import set_options, unclipped
from exactlogit_backends.portable import in_columns_of, portable

_TERMINATIONS = {
    "OPTIMAL": Termination.SOLVED,
    "INFEASIBLE": Termination.INFEASIBLE,
    "INT_INFEASIBLE": Termination.INFEASIBLE,
    "UNBOUNDED": Termination.UNBOUNDED,
}
_LARGEST_INT = 2**31 - 1


class Mip(MilpBackend):
    """python-mip, with CBC by default."""

    name = "mip"
    requires = ("mip",)
    install = 'pip install ".[mip]" (in a clone of exactlogit)'
    capabilities = engines.ALWAYS
    # No SOS: CBC calls some feasible models with them infeasible, and SCIP is not given them.
    solvers = (Solver("cbc", capabilities=engines.LIVE), engines.SCIP)

    def prepare(self) -> None:
        import mip  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import mip

        model = portable(model)
        loaded = mip.Model("exactlogit", solver_name=self.solver(settings.solver).name.upper())
        loaded.verbose = 0
        kinds = np.where(model.integer, mip.INTEGER, mip.CONTINUOUS)
        fields = (array.tolist() for array in (model.lower, model.upper, model.cost, kinds))
        columns = list(map(loaded.add_var, column_names(model), *fields))
        for row in one_sided_rows(model, columns):
            terms = mip.LinExpr(row.columns, row.values, -row.limit, row.sense[0])
            loaded.add_constr(terms, row.name)
        return loaded

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        solver, written = self.solver(settings.solver).name, portable(model)
        if solver == "cbc":
            return in_columns_of(model, _run_cbc(loaded, written, settings))
        native = loaded.solver._scip, [column.native for column in loaded.solver._vars]
        return in_columns_of(model, engines.run_engine(solver, lambda: native, written, settings))


def _run_cbc(loaded: Any, model: Model, settings: Settings) -> Solution:
    _configure(loaded, model, settings)
    watch = loaded.cbc_progress_callback = _Watch(settings)
    nodes = _LARGEST_INT if settings.node_limit is None else min(settings.node_limit, _LARGEST_INT)
    with stdout_to_stderr() if settings.log else nullcontext():
        status = run_stoppably(
            lambda: loaded.optimize(max_seconds=settings.time_limit, max_nodes=nodes),
            watch.stopped.set,
        ).name
    termination = watch.termination(status)
    found = status in ("OPTIMAL", "FEASIBLE")
    x = np.array([column.x for column in loaded.vars]) if found else None
    cutoff = np.inf if x is None else model.cost @ x - cutoff_increment(settings.solver_options)
    proven = status in ("OPTIMAL", "FEASIBLE", "NO_SOLUTION_FOUND")
    bound = loaded.objective_bound if proven else None
    bound = -np.inf if bound is None else unclipped(bound)
    return Solution(termination, x, min(bound, cutoff) if bound < np.inf else -np.inf, watch.nodes)


def _configure(loaded: Any, model: Model, settings: Settings) -> None:
    loaded.verbose, loaded.threads = int(settings.log), settings.threads
    loaded.max_mip_gap, loaded.max_mip_gap_abs = settings.gap, ABSOLUTE_GAP
    loaded.integer_tol = settings.tolerance
    loaded.seed = settings.seed % _LARGEST_INT + 1  # 0 would mean the clock
    if model.start is not None and model.integer.any():
        integers = np.flatnonzero(model.integer).tolist()
        loaded.start = [(loaded.vars[j], float(model.start[j])) for j in integers]
    set_options("CBC", settings.solver_options, _try_option)
    options = {**ALWAYS_SET, **settings.solver_options}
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
        if is_late(self._began, self._settings):
            return Termination.TIME_LIMIT
        if status in _TERMINATIONS:
            return _TERMINATIONS[status]
        if status == "ERROR":
            raise PluginError("CBC gave up on numerical trouble. Try another back end or solver.")
        return Termination.NODE_LIMIT


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Mip]
