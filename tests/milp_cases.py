"""Small seeded problems, each with the keywords that state it to `select` and to the oracle."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
import pytest

from exactlogit import Options, select
from exactlogit.api.select import state_problem
from exactlogit.data.prepare import prepare
from exactlogit.plugins.registry import registry, why_unavailable
from exactlogit.simulate import simulate
from oracle import enumerate_subsets

BACKENDS = ("highs", "pulp", "pyomo", "mip")
NAMES = list("abcde")


def require(backend):
    if reason := why_unavailable(registry().backends[backend]):
        pytest.skip(f"{backend}: {reason}")


@dataclass
class Case:
    x: np.ndarray
    y: np.ndarray
    options: dict
    oracle: dict = field(default_factory=dict)
    table: pd.DataFrame | None = None

    @property
    def frame(self):
        return pd.DataFrame(self.x, columns=NAMES) if self.table is None else self.table

    def select(self, **options):
        return select(self.frame, self.y, threads=1, progress=False, **(self.options | options))

    def problem(self):
        options = Options.parse(self.options)
        return state_problem(prepare(self.frame, self.y, options), options)

    def enumerate(self):
        goal = {key: self.options.get(key) for key in ("k", "criterion")}
        return enumerate_subsets(self.x, self.y, **goal, **self.oracle)


def _with(x, y, options, **shared):
    return Case(x, y, options | shared, shared)


def make_case(kind, seed=0, n=50):
    data, random = simulate(n, 5, 2, rho=0.5, seed=seed), np.random.default_rng(seed)
    x, y = data.x * [1, 100, 0.01, 1, 1] + [0, 500, 0, 0, -3], data.y
    match kind:
        case "k":
            return Case(x, y, {"k": 2})
        case "aic" | "bic":
            return Case(x, y, {"criterion": kind})
        case "weights and offset":
            weights, offset = random.integers(1, 4, n), random.normal(size=n)
            return _with(x, y, {"criterion": "aic", "k": 3}, weights=weights, offset=offset)
        case "ridge":
            return _with(x, y, {"k": 2}, ridge=1.5)
        case "categorical":
            level = np.digitize(x[:, 0], [-0.5, 0.5])
            table = pd.DataFrame(x, columns=NAMES).assign(a=np.array(list("uvw"))[level])
            wide = np.column_stack([level == 1, level == 2, x[:, 1:]])
            groups = [[0, 1], [2], [3], [4], [5]]
            return Case(wide, y, {"criterion": "aic"}, {"groups": groups}, table)
        case "rules":
            rules = {"k": 3, "include": ["e"], "at_most_one": [["a", "c"]]}
            return Case(x, y, rules, {"allowed": lambda s: 4 in s and not {0, 2} <= s})
        case "bounds":
            bounds = [(1.5, 3), (-np.inf, 0), (0, 40), (-np.inf, np.inf), (-2, -0.5)]
            named = {name: ends for name, ends in zip(NAMES, bounds, strict=True) if name != "d"}
            return Case(x, y, {"k": 3, "bounds": named}, {"bounds": bounds})
        case "partly separated":
            x[:, 3] = y * (random.random(n) < 0.4)
            return Case(x, y, {"k": 2})
        case "separated":
            return Case(x, (x[:, 0] + x[:, 3] > 0).astype(int), {"criterion": "bic"})
        case "dependent":
            x[:, 4] = x[:, 0] - x[:, 3]
            return Case(x, y, {"k": 3})
        case "repeated rows":
            return Case((data.x > 0).astype(float), y, {"k": 2})


KINDS = (
    *("k", "aic", "bic", "weights and offset", "ridge", "categorical", "rules", "bounds"),
    *("partly separated", "separated", "dependent", "repeated rows"),
)


def close_race():
    """A table on which single probes leave variables undecided."""
    random = np.random.default_rng(0)
    x = random.normal(size=(50, 5))
    return Case(x, random.logistic(size=50) < x.sum(axis=1), {"k": 2})


@cache
def optimum(kind, seed=0):
    return make_case(kind, seed).enumerate()[0][0]
