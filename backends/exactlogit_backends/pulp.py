"""PuLP, with the CBC that it bundles or another solver that it reaches."""

import shutil
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from exactlogit.plugin import (
    Capability,
    MilpBackend,
    Model,
    PluginError,
    Settings,
    Solution,
    Solver,
    collector_paused,
    column_names,
    hookimpl,
    one_sided_rows,
)
from exactlogit_backends import engines
from exactlogit_backends.engines import cbc, highs
from exactlogit_backends.portable import finite_or_none, in_columns_of, portable

_SENSES = {"<=": -1, "=": 0, ">=": 1}


class Pulp(MilpBackend):
    """PuLP, with CBC by default."""

    name = "pulp"
    requires = ("pulp",)
    install = 'pip install ".[pulp]" (in a clone of exactlogit)'
    # No SOS: PuLP drops them without a word on the way to most solvers.
    capabilities = engines.ALWAYS
    solvers = (
        Solver("cbc", capabilities=frozenset({Capability.INTERRUPT})),
        engines.HIGHS,
        engines.SCIP,
        engines.GUROBI,
        engines.CPLEX,
    )

    def prepare(self) -> None:
        import pulp

        if not pulp.__version__.startswith("3.") or not hasattr(pulp.LpProblem, "add_variable"):
            raise PluginError(
                f"The back end 'pulp' needs PuLP 3.3.2 or a later 3.x, not {pulp.__version__}. "
                f"Install it with: {self.install}"
            )

    def load(self, model: Model, settings: Settings) -> Any:
        import pulp

        model, problem = portable(model), pulp.LpProblem("exactlogit")
        kinds = ["Integer" if integer else "Continuous" for integer in model.integer.tolist()]
        bounds = finite_or_none(model.lower), finite_or_none(model.upper)
        columns = list(map(problem.add_variable, column_names(model), *bounds, kinds))
        costs = zip(columns, model.cost.tolist(), strict=True)
        problem.setObjective(pulp.LpAffineExpression([term for term in costs if term[1]]))
        for row in one_sided_rows(model, columns):
            terms = pulp.LpAffineExpression(zip(row.columns, row.values, strict=True))
            problem.addConstraint(pulp.LpConstraint(terms, _SENSES[row.sense], row.name, row.limit))
        problem.columns = columns  # in the Model's order; PuLP sorts its own list by name
        return problem

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        solver, written = self.solver(settings.solver).name, portable(model)
        if solver == "cbc":
            return in_columns_of(model, _run_cbc(loaded, written, settings))
        solution = engines.run_engine(solver, lambda: _hand_over(loaded, solver), written, settings)
        return in_columns_of(model, solution)


def _hand_over(problem: Any, solver: str) -> tuple[Any, list[Any]]:
    import pulp

    if solver == "highs":
        interface = pulp.HiGHS(msg=False)
        interface.createAndConfigureSolver(problem)
        highs.silence(problem.solverModel)
        interface.buildSolverModel(problem)
        return problem.solverModel, [column.index for column in problem.columns]
    kind = {"scip": pulp.SCIP_PY, "gurobi": pulp.GUROBI, "cplex": pulp.CPLEX_PY}[solver]
    problem.solver = kind(msg=False)  # it must live on, or it disposes of Gurobi's model
    problem.solver.buildSolverModel(problem)
    if solver == "cplex":
        names = [column.name for column in problem.columns]
        return problem.solverModel, problem.solverModel.variables.get_indices(names)
    return problem.solverModel, [column.solverVar for column in problem.columns]


def _run_cbc(problem: Any, model: Model, settings: Settings) -> Solution:
    began, inputs = time.perf_counter(), ["model.mps"]
    with TemporaryDirectory(prefix="exactlogit-") as directory:
        folder = Path(directory)
        with collector_paused():
            _, renamed, _, _ = problem.writeMPS(folder / "model.mps", rename=1)
        names = [renamed[column.name] for column in problem.columns]
        if model.start is not None and model.integer.any():
            values = enumerate(zip(names, model.start.tolist(), strict=True))
            lines = [f"{j} {name} {value!r}\n" for j, (name, value) in values]
            (folder / "start.txt").write_text("".join(["Start\n", *lines]))
            inputs += ["-mips", "start.txt"]
        writing = time.perf_counter() - began
        solution = cbc.run(_cbc_program(), folder, inputs, names, settings.after(writing))
    return replace(solution, load_seconds=writing)


def _cbc_program() -> str:
    import pulp

    program = shutil.which(pulp.apis.coin_api.pulp_cbc_path) or shutil.which("cbc")
    if program is None:
        raise PluginError(
            "PuLP has no CBC for this platform. Put `cbc` on the PATH, or use the solver 'highs'."
        )
    return program


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Pulp]
