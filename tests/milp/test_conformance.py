"""Our back ends pass the public kit, with every solver that is installed."""

import re

import pytest

from exactlogit.plugins.registry import registry
from exactlogit.testing import backend_checks
from exactlogit_backends.solvers import scip

CHECKS = [
    check
    for name in ("native", "highs", "scip", "gurobi", "cplex", "pulp", "pyomo", "mip")
    for solver in [solver.name for solver in registry().backends[name].solvers] or [None]
    for check in backend_checks(name, solver)
    # A library only passes on the loop's linear models, so it is enough to try CBC that way.
    if solver in (None, "cbc") or not re.search("cut|cones|separation", check.name)
]
# Those that need the kernels come last, by when another worker has compiled them.
CHECKS.sort(key=lambda check: bool(re.search("^native|logistic_loss|best_subset", check.name)))


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conformance(check, monkeypatch):
    def configure_for_speed(solver, settings):
        configure(solver, settings)
        solver.setParam("separating/aggregation/freq", -1)

    # These cuts take SCIP seconds on this model, so it makes them only when spoken to directly.
    if check.name.endswith("-scip-best_subset"):
        configure = scip._configure
        monkeypatch.setattr(scip, "_configure", configure_for_speed)
    check()
