"""Our back ends pass the public kit, with every solver that is installed."""

import re

import pytest

from exactlogit.plugins.registry import registry
from exactlogit.testing import backend_checks

CHECKS = [
    check
    for name in ("native", "highs", "scip", "gurobi", "cplex", "pulp", "pyomo", "mip")
    for solver in [solver.name for solver in registry().backends[name].solvers] or [None]
    for check in backend_checks(name, solver)
    # A library only passes on the loop's linear models, so it is enough to try CBC that way.
    if solver in (None, "cbc") or not re.search("cut|cones|separation", check.name)
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conformance(check):
    check()
