"""SCIP, through its own Python interface."""

from typing import Any

from exactlogit.plugin import Model, Settings, Solution, column_names, hookimpl, one_sided_rows
from exactlogit_backends import constructs
from exactlogit_backends.base import DrivenBackend
from exactlogit_backends.solvers import SCIP


class Scip(DrivenBackend):
    """SCIP through PySCIPOpt, with SOS and with links as indicator constraints."""

    name = "scip"
    own_driver = SCIP
    requires, install, capabilities = SCIP.requires, SCIP.install, SCIP.capabilities
    constructs = constructs.SETS_AND_LINKS

    def prepare(self) -> None:
        import pyscipopt  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import pyscipopt

        scip = pyscipopt.Model("exactlogit")
        lower, upper, cost, kinds = constructs.column_fields(model)
        # `data` is PySCIPOpt's slot for the caller's own things.
        columns = scip.data = list(map(scip.addVar, column_names(model), kinds, lower, upper, cost))
        scip.addObjoffset(model.constant)
        for row in one_sided_rows(model, columns):
            terms = pyscipopt.quicksum(map(lambda c, v: v * c, row.columns, row.values))
            sides = (None if row.sense == other else row.limit for other in ("<=", ">="))
            scip.addCons(pyscipopt.ExprCons(terms, *sides), row.name)
        for kind, members, weights in constructs.ordered_sets(model, columns):
            (scip.addConsSOS1 if kind == 1 else scip.addConsSOS2)(members, weights)
        for switch, value, sign, column, limit in constructs.indicators(model, columns):
            scip.addConsIndicator(sign * column <= limit, switch, activeone=value)
        return scip

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        settings = constructs.tight_enough_for_links(settings, model)
        return SCIP.run(loaded, loaded.data, model, settings)


@hookimpl
def register_backends() -> list[type[DrivenBackend]]:
    return [Scip]
