"""Pyomo, with any of the solvers that it reaches in memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from exactlogit.plugin import (
    Model,
    Settings,
    Solution,
    hookimpl,
    install_command,
    one_sided_rows,
)
from exactlogit_backends import solvers
from exactlogit_backends.components import components
from exactlogit_backends.constructs import SETS, ordered_sets
from exactlogit_backends.libraries import Handed, LibraryBackend, finite_or_none
from exactlogit_backends.library_internals import pyomo_handles, pyomo_solver_model
from exactlogit_backends.solvers import highs

_LONGEST_SUM = 256
# Pyomo swaps the process's stdout and stderr as it starts a solver, and has one Gurobi environment.
_SHARED = threading.RLock()


class Pyomo(LibraryBackend):
    """Pyomo, with HiGHS by default."""

    name = "pyomo"
    requires = ("pyomo",)
    bytes_a_line, bytes_a_nonzero = 1200, 170
    install = install_command("pyomo>=6.11,<6.12", "packaging")
    solvers = (
        solvers.HIGHS,
        replace(solvers.SCIP, constructs=SETS),
        replace(solvers.GUROBI, constructs=SETS),
        replace(solvers.CPLEX, constructs=SETS),
    )

    def prepare(self) -> None:
        import pyomo.environ  # noqa: F401

    def state(self, model: Model, solver: str) -> Any:
        import pyomo.environ as pyo

        loaded = pyo.ConcreteModel("exactlogit")
        columns = _add_columns(loaded, model)
        _add_rows(loaded, model, columns)
        _add_sets(loaded, model, columns)
        return loaded

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        return [column.value for column in loaded.columns]

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        alone = settings.log or self.solver(settings.solver).name == "gurobi"
        with _SHARED if alone else nullcontext():
            return super().run(loaded, model, settings)

    @contextmanager
    def hand_over(self, loaded: Any, model: Model, solver: str) -> Iterator[Handed]:
        with _SHARED:
            interface = _interface(loaded, solver)  # Gurobi's model is released with it
        yield (
            pyomo_solver_model(interface),
            pyomo_handles(interface, loaded.columns, solver),
        )


def _add_columns(loaded: Any, model: Model) -> list[Any]:
    import pyomo.environ as pyo

    columns: list[Any] = [None] * model.n_columns
    for name, positions in components(model, loaded):
        loaded.add_component(name, block := pyo.Var(list(positions)))
        for position, column in zip(positions.values(), block.values(), strict=True):
            columns[position] = column
    loaded.columns = columns
    bounds = finite_or_none(model.lower), finite_or_none(model.upper)
    for column, lower, upper, integer in zip(columns, *bounds, model.integer.tolist(), strict=True):
        column.lower, column.upper = lower, upper
        if integer:
            column.domain = pyo.Integers
    paid = model.cost.nonzero()[0]
    loaded.objective = pyo.Objective(
        expr=_sum([columns[j] for j in paid], model.cost[paid].tolist())
    )
    return columns


def _add_rows(loaded: Any, model: Model, columns: list[Any]) -> None:
    import pyomo.environ as pyo

    loaded.rows = pyo.Constraint(pyo.Any)
    for row in one_sided_rows(model, columns):
        terms = _sum(row.columns, row.values)
        sides = {"<=": (None, terms, row.limit), ">=": (row.limit, terms, None)}
        loaded.rows[row.name] = sides.get(row.sense, (terms, row.limit))


def _add_sets(loaded: Any, model: Model, columns: list[Any]) -> None:
    import pyomo.environ as pyo

    for kind in (1, 2):
        if sets := [each[1:] for each in ordered_sets(model, columns) if each[0] == kind]:
            rule = lambda _, i, sets=sets: sets[i]  # noqa: E731
            constraint = pyo.SOSConstraint(range(len(sets)), rule=rule, sos=kind)
            loaded.add_component(f"sos{kind}", constraint)


def _sum(columns: list[Any], values: list[float]) -> Any:
    """A long sum is halved, since Pyomo hands a flat one to SCIP in quadratic time."""
    from pyomo.core.expr import LinearExpression, SumExpression

    if len(columns) <= _LONGEST_SUM:
        return LinearExpression(constant=0, linear_coefs=values, linear_vars=columns)
    halves = slice(len(columns) // 2), slice(len(columns) // 2, None)
    return SumExpression([_sum(columns[half], values[half]) for half in halves])


def _interface(loaded: Any, solver: str) -> Any:
    import pyomo.environ as pyo
    from pyomo.contrib.solver.common.factory import SolverFactory

    if solver == "highs":  # it starts empty, so that HiGHS is ready before the first row arrives
        interface = SolverFactory("highs")
        interface.set_instance(pyo.ConcreteModel())
        highs.make_ready(pyomo_solver_model(interface))
        interface.add_variables(loaded.columns)
        interface.add_block(loaded)
        return interface
    interface = (pyo.SolverFactory if solver == "cplex" else SolverFactory)(f"{solver}_persistent")
    interface.set_instance(loaded)
    return interface


@hookimpl
def register_backends() -> list[type[LibraryBackend]]:
    return [Pyomo]
