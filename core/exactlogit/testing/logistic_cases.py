"""Seeded tables, and their best subsets by enumeration with a fit that is not the package's."""

from functools import cache
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from exactlogit.api.options import Options
from exactlogit.api.select import state_problem
from exactlogit.arrays import Bools, Floats
from exactlogit.data.prepare import prepare
from exactlogit.problem.criteria import Criterion
from exactlogit.problem.problem import Problem
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import solve
from exactlogit.testing.checks import PRECISION, require, require_close

_TWISTS = {
    "weights": "weights on the rows (`design.weight`)",
    "offset": "an offset (`design.offset`)",
    "separation": "a column that separates some rows, and so has no finite big-M",
    "twins": "two columns so alike that their coefficients are in the hundreds",
}


class Columns(NamedTuple):
    x: Floats
    y: Bools
    weights: Floats
    offset: Floats


class Question(NamedTuple):
    """A table, by its shape and seed, and what is asked of it."""

    k: int | None = None
    criterion: Criterion | None = None
    ridge: float = 0.0
    twist: Literal["weights", "offset", "separation", "twins", None] = None
    shape: tuple[int, int] = (40, 4)
    seed: int = 0

    def __str__(self) -> str:
        asked = {"k": self.k, "criterion": self.criterion, "ridge": self.ridge}
        words = [f"{name}={value}" for name, value in asked.items() if value]
        twist = [_TWISTS[self.twist]] if self.twist else []
        return ", ".join(["{} rows, {} columns".format(*self.shape), *words, *twist])

    def table(self) -> Columns:
        random, (n, p) = np.random.default_rng(self.seed), self.shape
        x = random.normal(size=(n, p)) + 0.5 * random.normal(size=(n, 1))
        # Weights under 1 on the whole, so that a loss that forgets them is too high.
        weights = random.integers(1, 4, n) / 3 if self.twist == "weights" else np.ones(n)
        offset = 2 * random.normal(size=n) if self.twist == "offset" else np.zeros(n)
        y = random.logistic(size=n) < offset + x[:, :3] @ [1.5, -1.0, 0.5]
        if self.twist == "separation":  # the last column is 1 on a few rows, all of one class
            x[:, -1] = y & (np.cumsum(y) <= n // 5)
        if self.twist == "twins":  # the signal is a small difference, beyond any guessed big-M
            x[:, 0] = x[:, -1] + (1.5 * x[:, 0] - x[:, 1]) / 300
        return Columns(x * np.arange(1, p + 1) + 3, y, weights, offset)

    def problem(self) -> Problem:
        x, y, weights, offset = self.table()
        goal = {"k": self.k, "criterion": self.criterion, "ridge": self.ridge}
        options = Options.parse(goal | {"weights": weights, "offset": offset})
        return state_problem(prepare(x, y, options), options)

    def answer(self, **options: Any) -> Outcome:
        return solve(self.problem(), Options.parse({"threads": 1, "progress": False, **options}))


QUESTIONS = {
    "k": Question(k=2),
    "aic_with_weights": Question(criterion="aic", twist="weights", seed=1),
    "bic_with_offset": Question(k=1, criterion="bic", twist="offset", seed=2),
    "ridge": Question(k=1, ridge=2.0, seed=2),
    "separation": Question(k=2, twist="separation", seed=3),
    "large_coefficients": Question(k=2, twist="twins", seed=4),
}


@cache
def enumerated(question: Question) -> dict[tuple[int, ...], float]:
    """The objective of every allowed subset."""
    table, p = question.table(), question.shape[1]
    penalty = {None: 0.0, "aic": 2.0, "bic": np.log(table.weights.sum())}[question.criterion]
    multiplier = 2 if question.criterion else 1
    return {
        subset: multiplier * _least_loss(table, subset, question.ridge) + penalty * (1 + size)
        for size in range(1 + (p if question.k is None else question.k))
        for subset in combinations(range(p), size)
    }


def _least_loss(table: Columns, subset: tuple[int, ...], ridge: float) -> float:
    from scipy.optimize import minimize
    from scipy.special import expit

    x, sign, weights = table.x[:, subset], 2 * table.y - 1, table.weights
    x = x - weights @ x / weights.sum()
    rows = np.c_[np.ones(len(x)), x / np.sqrt(weights @ x**2 / weights.sum())] * sign[:, None]
    ridges = ridge * (np.arange(rows.shape[1]) > 0)

    def loss(beta: Floats) -> tuple[float, Floats]:
        margin = sign * table.offset + rows @ beta
        value = weights @ np.logaddexp(0, -margin) + ridges @ beta**2
        return value, 2 * ridges * beta - (weights * expit(-margin)) @ rows

    return float(minimize(loss, np.zeros(rows.shape[1]), jac=True, tol=1e-9).fun)


def require_honest(result: Outcome, question: Question) -> None:
    """The subset is allowed, its objective is its own, and nothing false is claimed."""
    objectives, names = enumerated(question), question.problem().dataset.names
    subset = tuple(sorted(names.index(name) for name in result.selected))
    best = min(objectives.values())
    require(subset in objectives, f"the subset {result.selected} is larger than k")
    require_close("the objective of the subset", result.objective, objectives[subset])
    require(result.bound <= best + PRECISION, f"the bound {result.bound} is above {best}")
    if result.status == "optimal":
        require_close("the 'optimal' objective", result.objective, best)
