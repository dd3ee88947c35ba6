"""A SCIP back end for exactlogit, written with nothing but its public names."""

from contextlib import nullcontext
from typing import Any

import numpy as np

from exactlogit.plugin import (
    DUAL_TOLERANCE,
    Capability,
    Construct,
    InputError,
    Links,
    MilpBackend,
    Model,
    PluginError,
    Settings,
    Solution,
    Termination,
    column_names,
    entries,
    hookimpl,
    install_command,
    run_stoppably,
    stdout_to_stderr,
    typed_options,
)

ENDINGS = {
    Termination.SOLVED: ("optimal", "gaplimit"),
    Termination.TIME_LIMIT: ("timelimit",),
    Termination.NODE_LIMIT: ("totalnodelimit", "nodelimit"),
    Termination.INTERRUPTED: ("userinterrupt",),
    Termination.INFEASIBLE: ("infeasible",),
    Termination.UNBOUNDED: ("unbounded", "inforunbd"),
}
HUGE = 1e20  # SCIP's infinity


class Scip(MilpBackend):
    """SCIP through PySCIPOpt. Links are indicator constraints, so they need no big-M."""

    name = "scip"
    requires = ("pyscipopt",)
    install = install_command("pyscipopt")
    constructs = frozenset({Construct.LINK, Construct.SOS1, Construct.SOS2})
    capabilities = frozenset(
        {
            Capability.DUAL_BOUND,
            Capability.NODE_COUNT,
            Capability.TIME_LIMIT,
            Capability.NODE_LIMIT,
            Capability.INTERRUPT,
        }
    )

    def load(self, model: Model, settings: Settings) -> Any:
        import pyscipopt

        scip = pyscipopt.Model()
        kinds = np.where(model.integer, "I", "C").astype(object)
        kinds[model.integer & (model.lower >= 0) & (model.upper <= 1)] = "B"
        bounds = model.lower.clip(-HUGE), model.upper.clip(max=HUGE)
        # `data` is PySCIPOpt's slot for the caller's own things.
        x = scip.data = list(map(scip.addVar, column_names(model), kinds, *bounds, model.cost))
        scip.addObjoffset(model.constant)
        sides = zip(model.row_lower.clip(-HUGE), model.row_upper.clip(max=HUGE), strict=True)
        for (columns, values), (low, high) in zip(entries(model.matrix, x), sides, strict=True):
            terms = pyscipopt.quicksum(map(lambda c, v: v * c, columns, values))
            scip.addCons(pyscipopt.ExprCons(terms, low, high))
        for family in model.sos:
            for members, weights in entries(family.sets, x):
                (scip.addConsSOS1 if family.kind == 1 else scip.addConsSOS2)(members, weights)
        if model.links is not None:
            add_indicators(scip, x, model.links)
        return scip

    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        scip = loaded
        set_parameters(scip, settings)
        with stdout_to_stderr() if settings.log else nullcontext():
            run_stoppably(scip.optimizeNogil, scip.interruptSolve)
        ending = next((end for end, words in ENDINGS.items() if scip.getStatus() in words), None)
        if ending is None:
            raise PluginError(f"SCIP stopped with the status {scip.getStatus()!r}.")
        best = scip.getBestSol() if scip.getNSols() else None
        x = None if best is None else np.array([best[column] for column in scip.data])
        bound = scip.getDualbound()
        return Solution(ending, x, bound if abs(bound) < HUGE else -np.inf, scip.getNTotalNodes())


def add_indicators(scip: Any, x: list[Any], links: Links) -> None:
    """An indicator takes a one-sided row, so each link has up to four."""
    for j, switch, lower, upper in zip(links.beta, links.z, links.lower, links.upper, strict=True):
        for side, limit in ((x[j], upper), (-x[j], -lower)):
            scip.addConsIndicator(side <= 0, x[switch], activeone=False)
            if np.isfinite(limit):
                scip.addConsIndicator(side <= float(limit), x[switch])


def set_parameters(scip: Any, settings: Settings) -> None:
    scip.hideOutput(not settings.log)
    scip.setParam("misc/catchctrlc", False)  # run_stoppably listens instead
    scip.setParam("limits/time", min(settings.time_limit, HUGE))
    scip.setParam("limits/gap", settings.gap)
    scip.setParam("numerics/feastol", settings.tolerance)
    scip.setParam("numerics/dualfeastol", DUAL_TOLERANCE)
    scip.setParam("randomization/randomseedshift", settings.seed)
    if settings.node_limit is not None:
        scip.setParam("limits/totalnodes", settings.node_limit)
    for name, value in typed_options(settings.solver_options).items():
        try:
            scip.setParam(name, value)
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(f"SCIP refused {name}={value}: {error}") from None


@hookimpl
def register_backends() -> list[type[MilpBackend]]:
    return [Scip]
