"""CPLEX, through its own Python interface."""

from typing import Any

import numpy as np

from exactlogit.plugin import (
    LazyCuts,
    Model,
    Settings,
    Solution,
    column_names,
    hookimpl,
    one_sided_rows,
)
from exactlogit_backends import constructs
from exactlogit_backends.base import DrivenBackend
from exactlogit_backends.solvers import CPLEX, cplex
from exactlogit_backends.solvers.common import INFINITY

_SENSES = {"<=": "L", "=": "E", ">=": "G"}


class Cplex(DrivenBackend):
    """CPLEX through its `cplex` package, with SOS, lazy cuts, and links as indicators."""

    name = "cplex"
    own_driver = CPLEX
    requires, install, capabilities = CPLEX.requires, CPLEX.install, CPLEX.capabilities
    constructs = constructs.SETS_LINKS_AND_CUTS

    def prepare(self) -> None:
        import cplex  # noqa: F401

    def load(self, model: Model, settings: Settings) -> Any:
        import cplex as library

        loaded, columns = library.Cplex(), range(model.n_columns)
        cplex.show_log(loaded, False)
        *bounds, cost, kinds = constructs.column_fields(model)
        lower, upper = np.clip(bounds, -INFINITY, INFINITY).tolist()
        is_mip = model.integer.any() or LazyCuts in model.constructs  # an LP has no callback
        types = "".join(kinds) if is_mip else ""  # any types make it a MIP
        loaded.variables.add(cost, lower, upper, types, column_names(model))
        loaded.objective.set_offset(model.constant)
        rows = list(one_sided_rows(model, columns))
        loaded.linear_constraints.add(
            lin_expr=[[row.columns, row.values] for row in rows],
            senses=[_SENSES[row.sense] for row in rows],
            rhs=[row.limit for row in rows],
            names=[row.name for row in rows],
        )
        for kind, members, weights in constructs.ordered_sets(model, columns):
            loaded.SOS.add(str(kind), [members, weights])
        for switch, value, sign, column, limit in constructs.indicators(model, columns):
            loaded.indicator_constraints.add([[column], [sign]], "L", limit, switch, int(not value))
        return loaded

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        found = loaded.solution.get_status() and loaded.solution.is_primal_feasible()
        return list(loaded.solution.get_values()) if found else None

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        settings = constructs.tight_enough_for_links(settings, model)
        return CPLEX.run(loaded, range(model.n_columns), model, settings)


@hookimpl
def register_backends() -> list[type[DrivenBackend]]:
    return [Cplex]
