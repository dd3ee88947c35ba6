"""Pyomo, with any of the solvers that it reaches in memory."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.plugin import (
    Construct,
    Model,
    Settings,
    Solution,
    column_names,
    entries,
    hookimpl,
    install_command,
    one_sided_rows,
)
from exactlogit_backends import engines
from exactlogit_backends.engines import highs
from exactlogit_backends.portable import Handed, LibraryBackend, finite_or_none

_SOS = frozenset({Construct.SOS1, Construct.SOS2})
_LONGEST_SUM = 256
# Pyomo swaps the process's stdout and stderr as it starts a solver, and has one Gurobi environment.
_SHARED = threading.RLock()


class Pyomo(LibraryBackend):
    """Pyomo, with HiGHS by default."""

    name = "pyomo"
    requires = ("pyomo",)
    install = install_command("pyomo>=6.11,<7", "packaging")
    solvers = (
        engines.HIGHS,
        replace(engines.SCIP, constructs=_SOS),
        replace(engines.GUROBI, constructs=_SOS),
        replace(engines.CPLEX, constructs=_SOS),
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

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        alone = settings.log or self.solver(settings.solver).name == "gurobi"
        with _SHARED if alone else nullcontext():
            return super().run(loaded, model, settings)

    @contextmanager
    def hand_over(self, loaded: Any, solver: str) -> Iterator[Handed]:
        """Pyomo has no public way to the solver's model, so this reads its interfaces' own."""
        with _SHARED:
            interface = _interface(loaded, solver)  # Gurobi's model is released with it
        yield interface._solver_model, _handles(interface, list(loaded.x.values()), solver)


def _add_columns(loaded: Any, model: Model) -> list[Any]:
    import pyomo.environ as pyo

    loaded.x = pyo.Var(column_names(model))
    columns = list(loaded.x.values())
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

    for number, family in enumerate(model.sos):
        # Pyomo wants positive weights, and only their order matters.
        sets = [
            [members[i] for i in np.argsort(weights)]
            for members, weights in entries(family.sets, columns)
            if len(members) > family.kind
        ]
        rule = lambda _, i, sets=sets: (sets[i], list(range(1, len(sets[i]) + 1)))  # noqa: E731
        constraint = pyo.SOSConstraint(range(len(sets)), rule=rule, sos=family.kind)
        loaded.add_component(f"sos_{number}", constraint)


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
        highs.make_ready(interface._solver_model)
        interface.add_variables(list(loaded.x.values()))
        interface.add_block(loaded)
        return interface
    interface = (pyo.SolverFactory if solver == "cplex" else SolverFactory)(f"{solver}_persistent")
    interface.set_instance(loaded)
    return interface


def _handles(interface: Any, columns: list[Any], solver: str) -> Sequence[Any]:
    if solver == "highs":
        return range(len(columns))
    if solver == "cplex":
        return [interface._pyomo_var_to_ndx_map[column] for column in columns]
    return [interface._pyomo_var_to_solver_var_map[column] for column in columns]


@hookimpl
def register_backends() -> list[type[LibraryBackend]]:
    return [Pyomo]
