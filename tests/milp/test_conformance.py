"""Our back ends pass the public kit, with every solver that is installed."""

import pytest

from exactlogit.plugins.registry import registry
from exactlogit.testing import backend_checks

CHECKS = [
    check
    for name in ("native", "highs", "scip", "gurobi", "cplex", "pulp", "pyomo", "mip")
    for solver in [solver.name for solver in registry().backends[name].solvers] or [None]
    for check in backend_checks(name, solver)
]


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conformance(check):
    check()
