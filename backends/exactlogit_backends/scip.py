"""SCIP, through its own Python interface."""

from typing import Any

from exactlogit.plugin import (
    ExponentialCones,
    Model,
    ModelBuilder,
    PluginError,
    RotatedCones,
    Settings,
    Solution,
    column_names,
    cones_to_cuts,
    hookimpl,
    one_sided_rows,
)
from exactlogit_backends import constructs
from exactlogit_backends.base import DrivenBackend
from exactlogit_backends.solvers import SCIP


class Scip(DrivenBackend):
    """SCIP through PySCIPOpt, with SOS, lazy cuts, cones, and links as indicator constraints."""

    name = "scip"
    own_driver = SCIP
    requires, install, capabilities = SCIP.requires, SCIP.install, SCIP.capabilities
    constructs = constructs.SETS_LINKS_AND_CUTS | {ExponentialCones, RotatedCones}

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
        _add_cones(scip, columns, model)
        return scip

    def solve(self, model: Model, settings: Settings) -> Solution:
        """SCIP sees that y exp(x / y) is convex only if y is a constant."""
        fixed = (model.lower == model.upper) & (model.lower > 0)
        general = [cones for cones in model.all(ExponentialCones) if not fixed[cones.y].all()]
        model = cones_to_cuts(model, general) if general else model
        return super().solve(_with_planes_at_start(model), settings)

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        return list(map(loaded.getVal, loaded.data)) if loaded.getNSols() else None

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        settings = constructs.tight_enough_for_links(settings, model)
        return SCIP.run(loaded, loaded.data, model, settings)


def _with_planes_at_start(model: Model) -> Model:
    """SCIP would take many rounds to find the planes that prove a good start."""
    if model.start is None:
        return model
    builder = ModelBuilder(model)
    for cones in (*model.all(ExponentialCones), *model.all(RotatedCones)):
        planes = cones.planes_facing(model.start)
        builder.add_rows(f"planes_{len(builder.rows)}", planes.rows, lower=0)
    return builder.build(model.start)


def _add_cones(scip: Any, columns: list[Any], model: Model) -> None:
    from pyscipopt import exp

    for cones in (*model.all(ExponentialCones), *model.all(RotatedCones)):
        for triple in zip(cones.x, cones.y, cones.z, strict=True):
            x, y, z = (columns[j] for j in triple)
            for column in (y, z):
                scip.chgVarLb(column, max(column.getLbOriginal(), 0.0))
            if isinstance(cones, RotatedCones):
                scip.addCons(x * x <= y * z)
            elif (scale := y.getLbOriginal()) == y.getUbOriginal() > 0:
                scip.addCons(scale * exp(x / scale) <= z)
            else:
                raise PluginError("SCIP's own model holds an exponential cone only if y is fixed.")


@hookimpl
def register_backends() -> list[type[DrivenBackend]]:
    return [Scip]
