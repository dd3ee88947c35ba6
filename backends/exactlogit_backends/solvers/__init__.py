"""How to run each solver, written once for all the libraries that reach it.

A back end builds the solver's own model, and the solver's driver then takes over. The modelling
libraries' own calls lose starts, bounds, Ctrl-C and the reason for a stop.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from exactlogit.plugin import Capability, Model, Settings, Solution, Solver, install_command
from exactlogit_backends.solvers import cbc_library, cbc_program, cplex, gurobi, highs, scip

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
class Driver(Solver):
    run: Run
    version: Callable[[], str]
    capabilities: frozenset[Capability] = _EVERYTHING


def _driver(name: str, module: ModuleType, *requires: str, **more: Any) -> Driver:
    install = install_command(*requires) if requires else ""
    return Driver(name, requires, install, run=module.run, version=module.version, **more)


HIGHS = _driver("highs", highs)
SCIP = _driver("scip", scip, "pyscipopt")
GUROBI = _driver("gurobi", gurobi, "gurobipy")
CPLEX = _driver("cplex", cplex, "cplex")
CBC_LIBRARY = _driver("cbc", cbc_library)
CBC_PROGRAM = _driver("cbc", cbc_program, capabilities=_EVERYTHING - {Capability.PROGRESS})
