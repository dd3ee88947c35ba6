"""python-mip, with its own CBC or another solver that it reaches."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from exactlogit.plugin import Model, column_names, hookimpl, install_command, one_sided_rows
from exactlogit_backends import library_internals, solvers
from exactlogit_backends.libraries import Handed, LibraryBackend


class Mip(LibraryBackend):
    """python-mip, with CBC by default."""

    name = "mip"
    requires = ("mip",)
    install = install_command("mip>=3.0,<3.1")
    # No SOS: CBC calls some feasible models with them infeasible, and SCIP is not given them.
    solvers = (solvers.CBC_LIBRARY, solvers.SCIP)

    def prepare(self) -> None:
        library_internals.resolve_mip_destructor()

    def state(self, model: Model, solver: str) -> Any:
        import mip

        loaded = mip.Model("exactlogit", solver_name=solver.upper())
        loaded.verbose = 0
        kinds = np.where(model.integer, mip.INTEGER, mip.CONTINUOUS)
        fields = (array.tolist() for array in (model.lower, model.upper, model.cost, kinds))
        columns = list(map(loaded.add_var, column_names(model), *fields))
        for row in one_sided_rows(model, columns):
            terms = mip.LinExpr(row.columns, row.values, -row.limit, row.sense[0])
            loaded.add_constr(terms, row.name)
        return loaded

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        return [column.x for column in loaded.vars] if loaded.num_solutions else None

    @contextmanager
    def hand_over(self, loaded: Any, model: Model, solver: str) -> Iterator[Handed]:
        if solver == "cbc":
            yield loaded, list(loaded.vars)
        else:
            yield library_internals.mip_scip_model(loaded)


@hookimpl
def register_backends() -> list[type[LibraryBackend]]:
    return [Mip]
