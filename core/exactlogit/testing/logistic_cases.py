"""Seeded tables, and their best subsets by enumeration with a fit that is not the package's."""

from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from exactlogit.api import state_problem
from exactlogit.arrays import Bools, Floats
from exactlogit.data.prepare import prepare
from exactlogit.options import Options
from exactlogit.problem import Criterion, Problem
from exactlogit.result import Result
from exactlogit.testing.checks import PRECISION, require, require_close


class Question(NamedTuple):
    """A table, by its shape and seed, and what is asked of it."""

    k: int | None = None
    criterion: Criterion | None = None
    weighted: bool = False
    separated: bool = False
    shape: tuple[int, int] = (40, 4)
    seed: int = 0

    def table(self) -> tuple[Floats, Bools, Floats]:
        random, (n, p) = np.random.default_rng(self.seed), self.shape
        x = random.normal(size=(n, p)) + 0.5 * random.normal(size=(n, 1))
        y = random.logistic(size=n) < x[:, :3] @ [1.5, -1.0, 0.5]
        if self.separated:  # the last column is 1 on a few rows, all of one class
            x[:, -1] = y & (np.cumsum(y) <= n // 5)
        weights = random.integers(1, 4, n) if self.weighted else np.ones(n)
        return x * np.arange(1, p + 1) + 3, y, weights.astype(float)

    def problem(self) -> Problem:
        x, y, weights = self.table()
        options = Options.parse({"k": self.k, "criterion": self.criterion, "weights": weights})
        return state_problem(prepare(x, y, options), options)

    def answer(self, **options: Any) -> Result:
        from exactlogit.solve import solve

        return solve(self.problem(), Options.parse({"threads": 1, "progress": False, **options}))


QUESTIONS = {
    "k": Question(k=2),
    "aic_with_weights": Question(criterion="aic", weighted=True, seed=1),
    "bic_with_k": Question(k=1, criterion="bic", seed=2),
    "separation": Question(k=2, separated=True, seed=3),
}


@cache
def enumerated(question: Question) -> dict[tuple[int, ...], float]:
    """The objective of every allowed subset."""
    x, y, weights = question.table()
    penalty = {None: 0.0, "aic": 2.0, "bic": np.log(weights.sum())}[question.criterion]
    multiplier, p = 2 if question.criterion else 1, x.shape[1]
    sizes = range(1 + (p if question.k is None else question.k))
    return {
        subset: multiplier * _least_loss(x[:, subset], y, weights) + penalty * (1 + size)
        for size in sizes
        for subset in combinations(range(p), size)
    }


def _least_loss(x: Floats, y: Bools, weights: Floats) -> float:
    from scipy.optimize import minimize
    from scipy.special import expit

    rows = np.c_[np.ones(len(y)), (x - x.mean(axis=0)) / x.std(axis=0)] * (2 * y - 1)[:, None]

    def loss(beta: Floats) -> tuple[float, Floats]:
        margin = rows @ beta
        return weights @ np.logaddexp(0, -margin), -(weights * expit(-margin)) @ rows

    return float(minimize(loss, np.zeros(rows.shape[1]), jac=True, tol=1e-9).fun)


def require_honest(result: Result, question: Question) -> None:
    """The subset is allowed, its objective is its own, and nothing false is claimed."""
    objectives, names = enumerated(question), question.problem().dataset.names
    subset = tuple(sorted(names.index(name) for name in result.selected))
    best = min(objectives.values())
    require(subset in objectives, f"the subset {result.selected} is larger than k")
    require_close("the objective of the subset", result.objective, objectives[subset])
    require(result.bound <= best + PRECISION, f"the bound {result.bound} is above {best}")
    if result.status == "optimal":
        require_close("the 'optimal' objective", result.objective, best)
