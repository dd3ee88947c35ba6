"""PuLP, with the CBC that it bundles or another solver that it reaches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from exactlogit.plugin import (
    Model,
    PluginError,
    column_names,
    hookimpl,
    install_command,
    one_sided_rows,
)
from exactlogit_backends import solvers
from exactlogit_backends.components import components
from exactlogit_backends.libraries import Handed, LibraryBackend, finite_or_none
from exactlogit_backends.solvers import highs

_SENSES = {"<=": -1, "=": 0, ">=": 1}
_HAS_A_POINT = (1, 2)  # optimal, or feasible


class Pulp(LibraryBackend):
    """PuLP, with CBC by default."""

    name = "pulp"
    requires = ("pulp",)
    bytes_a_line, bytes_a_nonzero = 1200, 250
    install = install_command("pulp>=3.3.2,<4")
    # No SOS: PuLP drops them without a word on the way to most solvers.
    solvers = (solvers.CBC_PROGRAM, solvers.HIGHS, solvers.SCIP, solvers.GUROBI, solvers.CPLEX)

    def prepare(self) -> None:
        import pulp

        if not pulp.__version__.startswith("3.") or not hasattr(pulp.LpProblem, "add_variable"):
            raise PluginError(
                f"The back end 'pulp' needs PuLP 3.3.2 or a later 3.x, not {pulp.__version__}. "
                f"Install it with: {self.install}"
            )

    def state(self, model: Model, solver: str) -> Any:
        import pulp

        problem = pulp.LpProblem("exactlogit")
        kinds = ["Integer" if integer else "Continuous" for integer in model.integer.tolist()]
        bounds = finite_or_none(model.lower), finite_or_none(model.upper)
        columns = list(map(problem.add_variable, column_names(model), *bounds, kinds))
        for name, positions in components(model, problem):
            setattr(problem, name, {key: columns[j] for key, j in positions.items()})
        costs = zip(columns, model.cost.tolist(), strict=True)
        problem.setObjective(pulp.LpAffineExpression([term for term in costs if term[1]]))
        for row in one_sided_rows(model, columns):
            terms = pulp.LpAffineExpression(zip(row.columns, row.values, strict=True))
            problem.addConstraint(pulp.LpConstraint(terms, _SENSES[row.sense], row.name, row.limit))
        return problem

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        if loaded.sol_status not in _HAS_A_POINT:  # the values are then left over from an LP
            return None
        columns = loaded.variablesDict()
        return [columns[name].varValue for name in column_names(model)]

    @contextmanager
    def hand_over(self, loaded: Any, model: Model, solver: str) -> Iterator[Handed]:
        if solver == "cbc":
            with TemporaryDirectory(prefix="exactlogit-") as folder:
                loaded.writeMPS(file := Path(folder, "model.mps"))
                yield file, column_names(model)
        else:
            interface = _interface(loaded, solver)  # Gurobi's model is disposed of with it
            interface.buildSolverModel(loaded)
            handles = _handles(loaded, column_names(model), solver)
            if solver == "highs":  # PuLP would mark integers one by one, in quadratic time
                loaded.solverModel.changeColsIntegrality(len(handles), handles, model.integer)
            yield loaded.solverModel, handles


def _interface(problem: Any, solver: str) -> Any:
    import pulp

    if solver == "highs":
        interface = pulp.HiGHS(mip=False, msg=False)
        interface.createAndConfigureSolver(problem)
        highs.make_ready(problem.solverModel)
        return interface
    if solver == "gurobi":  # its default environment prints the licence, and is not thread-safe
        return pulp.GUROBI(msg=False, manageEnv=True)
    return pulp.SCIP_PY(msg=False) if solver == "scip" else pulp.CPLEX_PY(msg=False)


def _handles(problem: Any, names: list[str], solver: str) -> list[Any]:
    if solver == "cplex":
        return problem.solverModel.variables.get_indices(names)
    columns = map(problem.variablesDict().__getitem__, names)
    return [column.index if solver == "highs" else column.solverVar for column in columns]


@hookimpl
def register_backends() -> list[type[LibraryBackend]]:
    return [Pulp]
