"""Runs a `gurobipy.Model`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from exactlogit.plugin import (
    ABSOLUTE_GAP,
    DUAL_TOLERANCE,
    LazyCuts,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
    run_stoppably,
    stdout_to_stderr,
    typed_options,
)
from exactlogit_backends.constructs import LEAK
from exactlogit_backends.solvers.callbacks import Referee
from exactlogit_backends.solvers.common import (
    gave_up,
    set_options,
    too_large_for_the_licence,
    unclipped,
)

_TERMINATIONS = {
    2: Termination.SOLVED,
    3: Termination.INFEASIBLE,
    4: Termination.UNBOUNDED,
    5: Termination.UNBOUNDED,
    9: Termination.TIME_LIMIT,
    11: Termination.INTERRUPTED,
    **dict.fromkeys((7, 8, 10, 15, 16, 17), Termination.NODE_LIMIT),  # limits on other work
}
_LARGEST_SEED = 2_000_000_000
_FREE_SIZE = 2000


def version() -> str:
    import gurobipy

    return "Gurobi {}.{}.{}".format(*gurobipy.gurobi.version())


@contextmanager
def errors_explained(model: Model) -> Iterator[None]:
    from gurobipy import GRB, GurobiError

    try:
        yield
    except GurobiError as error:
        if error.errno == GRB.Error.SIZE_LIMIT_EXCEEDED:
            raise too_large_for_the_licence("Gurobi", model, _FREE_SIZE) from None
        raise PluginError(f"Gurobi failed: {error}") from error


def run(gurobi: Any, columns: Sequence[Any], model: Model, settings: Settings) -> Solution:
    gurobi.update()
    with stdout_to_stderr():
        _configure(gurobi, settings)
    if model.start is not None:
        gurobi.setAttr("Start", columns, model.start.tolist())
    referee = _referee(gurobi, columns, model, settings) if LazyCuts in model.constructs else None
    watch = _watcher(settings, columns, referee)
    with errors_explained(model):
        run_stoppably(lambda: gurobi.optimize(watch), gurobi.terminate)
    return referee.concluded(_read(gurobi, columns)) if referee else _read(gurobi, columns)


def _read(gurobi: Any, columns: Sequence[Any]) -> Solution:
    if gurobi.Status not in _TERMINATIONS:
        return gave_up("Gurobi", f"the status {gurobi.Status}")
    termination = _TERMINATIONS[gurobi.Status]
    x = np.array(gurobi.getAttr("X", columns)) if gurobi.SolCount else None
    if gurobi.IsMIP:
        bound = unclipped(getattr(gurobi, "ObjBound", -np.inf))
        return Solution(termination, x, bound, int(gurobi.NodeCount))
    solved = termination is Termination.SOLVED
    return Solution(termination, x, gurobi.ObjVal if solved else -np.inf, 0)


def _configure(gurobi: Any, settings: Settings) -> None:
    options = {
        "OutputFlag": 0,
        "LogToConsole": 0,
        "TimeLimit": settings.time_limit,
        "NodeLimit": np.inf if settings.node_limit is None else settings.node_limit,
        "MIPGap": settings.gap,
        "MIPGapAbs": ABSOLUTE_GAP,
        "IntFeasTol": settings.tolerance,
        "OptimalityTol": DUAL_TOLERANCE,
        # It writes sets and indicators as big-M rows, by default with an M that leaks.
        **dict.fromkeys(("PreSOS1BigM", "PreSOS2BigM"), LEAK / settings.tolerance),
        "Threads": settings.threads,
        "Seed": settings.seed % _LARGEST_SEED,
        **typed_options(settings.solver_options),
    }
    set_options("Gurobi", options, partial(setattr, gurobi.Params))
    gurobi.Params.OutputFlag = int(settings.log)


def _referee(gurobi: Any, columns: Sequence[Any], model: Model, settings: Settings) -> Referee:
    with stdout_to_stderr():
        gurobi.Params.LazyConstraints, gurobi.Params.FeasibilityTol = 1, settings.tolerance
    if not gurobi.IsMIP:  # an LP has no callback for its points
        gurobi.addVar(vtype="B")
    return Referee(model, columns, gurobi.terminate)


def _judge(running: Any, columns: Sequence[Any], referee: Referee) -> None:
    from gurobipy import LinExpr

    x = running.cbGetSolution(columns)
    if cuts := referee.against(x):
        for members, values, lower in referee.rows(cuts, again_at=x):
            running.cbLazy(LinExpr(values, members), ">", lower)


def _watcher(settings: Settings, columns: Sequence[Any], referee: Referee | None) -> Any:
    from gurobipy import GRB

    ask = GRB.Callback

    def watch(running: Any, where: int) -> None:
        if where == ask.MESSAGE and settings.log:
            print(running.cbGet(ask.MSG_STRING), end="", file=sys.stderr)
        elif where == ask.MIP:
            objective, bound = (
                unclipped(running.cbGet(of)) for of in (ask.MIP_OBJBST, ask.MIP_OBJBND)
            )
            settings.report(Progress(objective, bound, int(running.cbGet(ask.MIP_NODCNT))))
        elif referee and where == ask.MIPSOL:
            _judge(running, columns, referee)
        elif referee and where == ask.MIPNODE and (point := referee.better_point()) is not None:
            running.cbSetSolution(columns, point.tolist())

    return watch
