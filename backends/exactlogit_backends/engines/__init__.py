"""How to run each solver, written once for all the libraries that reach it.

A modelling library builds the solver's own model object. The engine then takes over, because the
libraries lose starts, bounds, Ctrl-C and the reason for a stop on the way to the solver and back.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from exactlogit.plugin import (
    Capability,
    Model,
    Settings,
    Solution,
    Solver,
    collector_paused,
    stdout_to_stderr,
)
from exactlogit_backends.engines import cplex, gurobi, highs, scip

HandOver = Callable[[], tuple[Any, Sequence[Any]]]
"""Builds the solver's own model, and returns it with its handle for each of the Model's columns."""

ALWAYS = frozenset(
    {
        Capability.DUAL_BOUND,
        Capability.NODE_COUNT,
        Capability.TIME_LIMIT,
        Capability.NODE_LIMIT,
        Capability.WARM_START,
    }
)
LIVE = frozenset({Capability.PROGRESS, Capability.INTERRUPT})

HIGHS = Solver("highs", ("highspy",), "pip install highspy", capabilities=LIVE)
SCIP = Solver("scip", ("pyscipopt",), "pip install pyscipopt", capabilities=LIVE)
GUROBI = Solver("gurobi", ("gurobipy",), "pip install gurobipy", capabilities=LIVE)
CPLEX = Solver("cplex", ("cplex",), "pip install cplex", capabilities=LIVE)

_ENGINES = {"highs": highs.run, "scip": scip.run, "gurobi": gurobi.run, "cplex": cplex.run}


def run_engine(solver: str, hand_over: HandOver, model: Model, settings: Settings) -> Solution:
    began = time.perf_counter()
    # Gurobi prints its licence when it starts, whatever it is told.
    with collector_paused(), stdout_to_stderr() if solver == "gurobi" else nullcontext():
        native, columns = hand_over()
    loading = time.perf_counter() - began
    solution = _ENGINES[solver](native, columns, model, settings.after(loading))
    return replace(solution, load_seconds=loading)
