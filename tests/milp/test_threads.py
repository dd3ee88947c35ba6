"""Solves in several threads disturb neither each other nor stdout."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from exactlogit.lowering.linear import solve_linear
from exactlogit.plugin import Settings
from exactlogit.registry import registry, why_unavailable
from exactlogit.testing import linear_cases as cases


@pytest.mark.parametrize("name", ["highs", "pulp", "pyomo", "mip"])
def test_side_by_side(name, capfd):
    backend = registry().backends.create(name, {})
    if reason := why_unavailable(type(backend)):
        pytest.skip(reason)
    backend.prepare()
    models, optima = zip(*(cases.knapsack(seed) for seed in range(6)), strict=True)
    with ThreadPoolExecutor(2) as pool:
        solutions = list(pool.map(lambda m: solve_linear(m, backend, Settings(log=True)), models))
    assert [solution.bound for solution in solutions] == pytest.approx(optima, abs=1e-4)
    os.write(1, b"result")
    assert capfd.readouterr().out == "result"
