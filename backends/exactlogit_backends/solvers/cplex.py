"""Runs a `cplex.Cplex`."""

import sys
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    typed_options,
)
from exactlogit_backends.solvers.common import (
    INFINITY,
    gave_up,
    set_options,
    too_large_for_the_licence,
    unclipped,
)

_TERMINATIONS = {
    **dict.fromkeys((1, 101, 102), Termination.SOLVED),
    **dict.fromkeys((3, 103), Termination.INFEASIBLE),
    **dict.fromkeys((2, 4, 118, 119), Termination.UNBOUNDED),
    **dict.fromkeys((11, 25, 107, 108, 131, 132), Termination.TIME_LIMIT),
    **dict.fromkeys((10, 104, 105, 106, 111, 112), Termination.NODE_LIMIT),
    **dict.fromkeys((13, 113, 114), Termination.INTERRUPTED),
}
_LARGEST_SEED = 2_100_000_000
_FREE_SIZE, _OVER_FREE_SIZE = 1000, 1016  # and the code of that error


def version() -> str:
    import cplex

    return f"CPLEX {cplex.Cplex().get_version()}"


def show_log(cplex: Any, shown: bool) -> None:
    for stream in ("log", "results", "warning", "error"):
        getattr(cplex, f"set_{stream}_stream")(sys.stderr if shown else None)


def run(cplex: Any, columns: Sequence[int], model: Model, settings: Settings) -> Solution:
    from cplex import Aborter
    from cplex.exceptions import CplexError

    _configure(cplex, settings)
    is_mip = cplex.get_problem_type() != cplex.problem_type.LP
    if is_mip:
        _report_progress(cplex, settings)
        if model.start is not None:
            start = [list(columns), model.start.tolist()]
            cplex.MIP_starts.add(start, cplex.MIP_starts.effort_level.auto)
    try:
        run_stoppably(cplex.solve, cplex.use_aborter(Aborter()).abort)
    except CplexError as error:
        if _OVER_FREE_SIZE in error.args:
            raise too_large_for_the_licence("CPLEX", model, _FREE_SIZE) from None
        raise PluginError(f"CPLEX failed: {error}") from error
    return _read(cplex.solution, list(columns), is_mip)


def _read(answer: Any, columns: list[int], is_mip: bool) -> Solution:
    if answer.get_status() not in _TERMINATIONS:
        return gave_up("CPLEX", repr(answer.get_status_string()))
    termination = _TERMINATIONS[answer.get_status()]
    if termination in (Termination.INFEASIBLE, Termination.UNBOUNDED):
        return Solution(termination)
    x = np.array(answer.get_values(columns)) if answer.is_primal_feasible() else None
    if is_mip:
        bound = unclipped(answer.MIP.get_best_objective())
        return Solution(termination, x, bound, answer.progress.get_num_nodes_processed())
    solved = termination is Termination.SOLVED
    return Solution(termination, x, answer.get_objective_value() if solved else -np.inf, 0)


def _configure(cplex: Any, settings: Settings) -> None:
    show_log(cplex, settings.log)
    options = {
        "timelimit": min(settings.time_limit, INFINITY),
        "mip.limits.nodes": 2**62 if settings.node_limit is None else settings.node_limit,
        "mip.tolerances.mipgap": settings.gap,
        "mip.tolerances.absmipgap": ABSOLUTE_GAP,
        "mip.tolerances.integrality": settings.tolerance,
        "simplex.tolerances.optimality": DUAL_TOLERANCE,
        "threads": settings.threads,
        "randomseed": settings.seed % _LARGEST_SEED,
        **typed_options(settings.solver_options),
    }
    set_options("CPLEX", options, lambda name, to: attrgetter(name)(cplex.parameters).set(to))


def _report_progress(cplex: Any, settings: Settings) -> None:
    from cplex.callbacks import MIPInfoCallback

    class Reporter(MIPInfoCallback):
        def __call__(self) -> None:
            objective = self.get_incumbent_objective_value() if self.has_incumbent() else np.inf
            bound = unclipped(self.get_best_objective_value())
            settings.report(Progress(objective, bound, self.get_num_nodes()))

    cplex.register_callback(Reporter)
