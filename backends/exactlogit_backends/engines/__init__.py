"""How to run each solver, written once for all the libraries that reach it.

A modelling library builds the solver's own model. The engine then takes over, because the
libraries lose starts, bounds, Ctrl-C and the reason for a stop on the way to the solver and back.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from exactlogit.plugin import Capability, Model, Settings, Solution, Solver, install_command
from exactlogit_backends.engines import cbc_library, cbc_program, cplex, gurobi, highs, scip

Run = Callable[[Any, Any, Model, Settings], Solution]
"""Takes the solver's own model, and its handle for each of the Model's columns."""

_EVERYTHING = frozenset(
    {
        Capability.DUAL_BOUND,
        Capability.NODE_COUNT,
        Capability.TIME_LIMIT,
        Capability.NODE_LIMIT,
        Capability.WARM_START,
        Capability.PROGRESS,
        Capability.INTERRUPT,
    }
)


@dataclass(frozen=True, kw_only=True)
class Engine(Solver):
    run: Run
    capabilities: frozenset[Capability] = _EVERYTHING


HIGHS = Engine("highs", run=highs.run)
SCIP = Engine("scip", ("pyscipopt",), install_command("pyscipopt"), run=scip.run)
GUROBI = Engine("gurobi", ("gurobipy",), install_command("gurobipy"), run=gurobi.run)
CPLEX = Engine("cplex", ("cplex",), install_command("cplex"), run=cplex.run)
CBC_LIBRARY = Engine("cbc", run=cbc_library.run)
CBC_PROGRAM = Engine("cbc", run=cbc_program.run, capabilities=_EVERYTHING - {Capability.PROGRESS})
