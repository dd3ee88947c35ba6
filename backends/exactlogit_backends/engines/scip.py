"""Runs a `pyscipopt.Model`."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    Floats,
    Model,
    Progress,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    stdout_to_stderr,
    typed_options,
)
from exactlogit_backends.engines.common import INFINITY, gave_up, set_options, unclipped

_TERMINATIONS = {
    "optimal": Termination.SOLVED,
    "gaplimit": Termination.SOLVED,
    "timelimit": Termination.TIME_LIMIT,
    "userinterrupt": Termination.INTERRUPTED,
    "infeasible": Termination.INFEASIBLE,
    "unbounded": Termination.UNBOUNDED,
    "inforunbd": Termination.UNBOUNDED,
}


def run(scip: Any, columns: Sequence[Any], model: Model, settings: Settings) -> Solution:
    _configure(scip, settings)
    if model.start is not None:
        _add_start(scip, columns, model.start, float(model.cost @ model.start))
    _report_progress(scip, settings)
    with stdout_to_stderr() if settings.log else nullcontext():
        try:
            run_stoppably(scip.optimizeNogil, lambda: _interrupt(scip))
        except Exception as error:  # PySCIPOpt raises nothing narrower
            return gave_up("SCIP", repr(str(error)))
    status = scip.getStatus()
    if status not in _TERMINATIONS and not status.endswith("limit"):
        return gave_up("SCIP", f"the status {status!r}")
    best = scip.getBestSol() if scip.getNSols() else None
    x = None if best is None else np.array([scip.getSolVal(best, column) for column in columns])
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


def _add_start(scip: Any, columns: Sequence[Any], values: Floats, objective: float) -> None:
    start = scip.createSol()
    # Pyomo adds a column of its own, which stands for the objective.
    known = {column.ptr(): value for column, value in zip(columns, values.tolist(), strict=True)}
    for column in scip.getVars():
        scip.setSolVal(start, column, known.get(column.ptr(), objective))
    scip.addSol(start)


def _report_progress(scip: Any, settings: Settings) -> None:
    from pyscipopt import SCIP_EVENTTYPE as EVENT

    def report(running: Any, _: Any) -> None:
        objective, bound = unclipped(running.getPrimalbound()), unclipped(running.getDualbound())
        settings.report(Progress(objective, bound, running.getNTotalNodes()))

    scip.attachEventHandlerCallback(report, [EVENT.BESTSOLFOUND, EVENT.NODESOLVED])


def _interrupt(scip: Any) -> None:
    with suppress(Exception):  # between two of its stages, SCIP refuses
        scip.interruptSolve()
