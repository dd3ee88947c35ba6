"""Pyomo, with any of the solvers that it reaches in memory."""

import threading
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from exactlogit.plugin import (
    Construct,
    MilpBackend,
    Model,
    Settings,
    Solution,
    column_names,
    entries,
    hookimpl,
    one_sided_rows,
)
from exactlogit_backends import engines
from exactlogit_backends.portable import finite_or_none, in_columns_of, portable

_SOS = frozenset({Construct.SOS1, Construct.SOS2})
_STREAMS = threading.RLock()  # Pyomo swaps the whole process's stdout and stderr as it hands over


class Pyomo(MilpBackend):
    """Pyomo, with HiGHS by default."""

    name = "pyomo"
    requires = ("pyomo",)
    install = 'pip install ".[pyomo]" (in a clone of exactlogit)'
    capabilities = engines.ALWAYS
    solvers = (
        engines.HIGHS,
        replace(engines.SCIP, constructs=_SOS),
        replace(engines.GUROBI, constructs=_SOS),
        replace(engines.CPLEX, constructs=_SOS),
    )

    def prepare(self) -> None:
        import pyomo.environ  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import pyomo.environ as pyo

        model, loaded = portable(model), pyo.ConcreteModel("exactlogit")
        columns = _add_columns(loaded, model)
        _add_rows(loaded, model, columns)
        _add_sets(loaded, model, columns)
        return loaded

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        solver, written = self.solver(settings.solver).name, portable(model)
        with _STREAMS if settings.log else nullcontext():
            solution = engines.run_engine(
                solver, lambda: _hand_over(loaded, solver), written, settings
            )
        return in_columns_of(model, solution)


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
            [members[i] for i in sorted(range(len(members)), key=weights.__getitem__)]
            for members, weights in entries(family.sets, columns)
            if len(members) > family.kind
        ]
        rule = lambda _, i, sets=sets: (sets[i], list(range(1, len(sets[i]) + 1)))  # noqa: E731
        constraint = pyo.SOSConstraint(range(len(sets)), rule=rule, sos=family.kind)
        loaded.add_component(f"sos_{number}", constraint)


def _sum(columns: list[Any], values: list[float]) -> Any:
    from pyomo.core.expr import LinearExpression

    return LinearExpression(constant=0, linear_coefs=values, linear_vars=columns)


def _hand_over(loaded: Any, solver: str) -> tuple[Any, list[Any]]:
    """Pyomo has no public way to the solver's model, so this reads its interfaces' attributes."""
    import pyomo.environ as pyo
    from pyomo.contrib.solver.common.factory import SolverFactory

    if solver == "cplex":
        interface = pyo.SolverFactory("cplex_persistent")
    else:
        interface = SolverFactory("highs" if solver == "highs" else f"{solver}_persistent")
    with _STREAMS:
        interface.set_instance(loaded)
    loaded.interface = [interface]  # it must live on, or it releases Gurobi's model
    keys = map(id, loaded.x.values()) if solver == "highs" else loaded.x.values()
    handles = interface._pyomo_var_to_solver_var_map
    if solver == "cplex":
        handles = interface._pyomo_var_to_ndx_map
    return interface._solver_model, [handles[key] for key in keys]


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Pyomo]
