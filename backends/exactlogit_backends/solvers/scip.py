"""Runs a `pyscipopt.Model`."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    Floats,
    LazyCuts,
    Model,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    stdout_to_stderr,
    typed_options,
)
from exactlogit_backends.solvers.callbacks import Referee
from exactlogit_backends.solvers.common import INFINITY, Standing, gave_up, set_options, unclipped

_TERMINATIONS = {
    "optimal": Termination.SOLVED,
    "gaplimit": Termination.SOLVED,
    "timelimit": Termination.TIME_LIMIT,
    "userinterrupt": Termination.INTERRUPTED,
    "infeasible": Termination.INFEASIBLE,
    "unbounded": Termination.UNBOUNDED,
    "inforunbd": Termination.UNBOUNDED,
}


def version() -> str:
    import pyscipopt

    scip = pyscipopt.Model()
    return f"SCIP {scip.getMajorVersion()}.{scip.getMinorVersion()}.{scip.getTechVersion()}"


def run(scip: Any, columns: Sequence[Any], model: Model, settings: Settings) -> Solution:
    _configure(scip, settings)
    stopped, solution_of = _watch(scip, columns, settings), _solution_maker(scip, columns, model)
    if model.start is not None:
        scip.addSol(solution_of(model.start))
    if LazyCuts not in model.constructs:
        return _optimise(scip, columns, settings, stopped)
    from exactlogit_backends.solvers.scip_lazy import LazyHandler

    referee = Referee(model, columns, lambda: _interrupt(scip, stopped))
    LazyHandler(referee, columns, solution_of).include_in(scip)
    return referee.concluded(_optimise(scip, columns, settings, stopped))


def _optimise(
    scip: Any, columns: Sequence[Any], settings: Settings, stopped: threading.Event
) -> Solution:
    with stdout_to_stderr() if settings.log else nullcontext():
        try:
            run_stoppably(scip.optimizeNogil, lambda: _interrupt(scip, stopped))
        except Exception as error:  # PySCIPOpt raises nothing narrower
            return gave_up("SCIP", repr(str(error)))
    status = scip.getStatus()
    if status not in _TERMINATIONS and not status.endswith("limit"):
        return gave_up("SCIP", f"the status {status!r}")
    x = _best_point(scip, columns) if scip.getNSols() else None
    termination = _TERMINATIONS.get(status, Termination.NODE_LIMIT)
    return Solution(termination, x, unclipped(scip.getDualbound()), scip.getNTotalNodes())


def _configure(scip: Any, settings: Settings) -> None:
    options = {
        "limits/time": min(settings.time_limit, INFINITY),
        "limits/totalnodes": -1 if settings.node_limit is None else settings.node_limit,
        "limits/gap": settings.gap,
        "limits/absgap": ABSOLUTE_GAP,
        "numerics/feastol": settings.tolerance,
        "numerics/dualfeastol": DUAL_TOLERANCE,
        "randomization/randomseedshift": settings.seed,
        "misc/catchctrlc": False,  # SCIP's own handler writes to stdout
        **typed_options(settings.solver_options),
    }
    scip.hideOutput(not settings.log)
    set_options("SCIP", options, scip.setParam)


def _solution_maker(scip: Any, columns: Sequence[Any], model: Model) -> Callable[[Floats], Any]:
    """A function from a point to SCIP's solution, which also holds the columns that SCIP added."""
    everything, slacks = scip.getVars(), []
    for row in (row for row in scip.getConss() if row.getConshdlrName() == "indicator"):
        linear = scip.getLinearConsIndicator(row)
        terms = list(zip(scip.getConsVars(linear), scip.getConsVals(linear), strict=True))
        slacks.append((scip.getSlackVarIndicator(row).ptr(), terms, scip.getRhs(linear)))

    def solution_of(x: Floats) -> Any:
        solution, objective = scip.createOrigSol(), float(model.cost @ x)
        known = {column.ptr(): value for column, value in zip(columns, x.tolist(), strict=True)}
        for slack, terms, limit in slacks:
            activity = sum(known.get(column.ptr(), 0.0) * value for column, value in terms)
            known[slack] = max(activity - limit, 0.0)
        for column in everything:  # Pyomo adds a column of its own, which stands for the objective
            scip.setSolVal(solution, column, known.get(column.ptr(), objective))
        return solution

    return solution_of


def _best_point(scip: Any, columns: Sequence[Any]) -> Floats:
    best = scip.getBestSol()
    return np.array([scip.getSolVal(best, column) for column in columns])


def _watch(scip: Any, columns: Sequence[Any], settings: Settings) -> threading.Event:
    """Report progress, and stop the solve once the returned event is set."""
    from pyscipopt import SCIP_EVENTTYPE as EVENT

    stopped = threading.Event()

    def report(running: Any, event: Any) -> None:
        objective, bound = unclipped(running.getPrimalbound()), unclipped(running.getDualbound())
        x = _best_point(running, columns) if event.getType() == EVENT.BESTSOLFOUND else None
        settings.report(Standing(objective, bound, running.getNTotalNodes(), x=x))
        if stopped.is_set():
            _interrupt(running, stopped)

    scip.attachEventHandlerCallback(report, [EVENT.BESTSOLFOUND, EVENT.NODESOLVED])
    return stopped


def _interrupt(scip: Any, stopped: threading.Event) -> None:
    stopped.set()
    with suppress(Exception):  # between two of its stages, SCIP refuses
        scip.interruptSolve()
