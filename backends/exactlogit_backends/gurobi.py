"""Gurobi, through its own Python interface."""

from typing import Any

from exactlogit.plugin import Model, Settings, Solution, column_names, hookimpl, one_sided_rows
from exactlogit_backends import constructs
from exactlogit_backends.base import DrivenBackend
from exactlogit_backends.solvers import GUROBI, gurobi


class Gurobi(DrivenBackend):
    """Gurobi through gurobipy, with SOS, lazy cuts, and links as indicator constraints."""

    name = "gurobi"
    own_driver = GUROBI
    requires, install, capabilities = GUROBI.requires, GUROBI.install, GUROBI.capabilities
    constructs = constructs.SETS_LINKS_AND_CUTS

    def prepare(self) -> None:
        import gurobipy  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import gurobipy

        with gurobi.errors_explained(model):  # an environment of its own is quiet and thread-safe
            loaded = gurobipy.Model("exactlogit", gurobipy.Env(params={"OutputFlag": 0}))
        columns = list(map(loaded.addVar, *constructs.column_fields(model), column_names(model)))
        loaded.ObjCon = model.constant
        for row in one_sided_rows(model, columns):
            terms = gurobipy.LinExpr(row.values, row.columns)
            loaded.addLConstr(terms, row.sense[0], row.limit, row.name)
        for kind, members, weights in constructs.ordered_sets(model, columns):
            loaded.addSOS(kind, members, weights)
        for switch, value, sign, column, limit in constructs.indicators(model, columns):
            loaded.addGenConstrIndicator(switch, value, sign * column, "<", limit)
        loaded.update()
        return loaded

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        return list(loaded.X) if loaded.SolCount else None

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        settings = constructs.tight_enough_for_links(settings, model)
        return GUROBI.run(loaded, loaded.getVars(), model, settings)


@hookimpl
def register_backends() -> list[type[DrivenBackend]]:
    return [Gurobi]
