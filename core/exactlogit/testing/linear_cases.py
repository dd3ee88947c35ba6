"""Small linear models whose optimum is known by enumeration, and hard ones with a planted point."""

from functools import cache
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np

from exactlogit.arrays import Floats, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import SOS1, SOS2, Links
from exactlogit.ir.model import Model

CONSTANT = 12.5


class Case(NamedTuple):
    model: Model
    optimum: float  # for a hard case, only a value that some point reaches


def _builder() -> ModelBuilder:
    builder = ModelBuilder()
    builder.constant = CONSTANT
    return builder


@cache
def plain_lp() -> Case:
    """Buy 2.5 units, cheapest first, beside a free column and one that is in no row."""
    builder = _builder()
    bought = builder.add_columns("bought", 4, lower=0, upper=1, cost=[3, 1, 4, 2])
    debt = builder.add_columns("debt", 1, cost=1)
    builder.add_columns("idle", 2, lower=[2, -5], upper=[3, -4], cost=[0, -1])
    builder.add_rows("need", SparseRows.rectangular(bought, 1.0), lower=2.5, upper=2.5)
    builder.add_rows("floor", SparseRows.rectangular(debt, 2.0), lower=-6)
    return Case(builder.build(), CONSTANT + 4.5 - 3 + 4)


@cache
def integer_program() -> Case:
    """Integers of both signs, under ranges, a free row and an empty one."""
    random, builder = np.random.default_rng(0), _builder()
    cost, matrix = random.normal(size=6), random.integers(-4, 5, (4, 6)).astype(float)
    matrix[3] = 0
    lower, upper = np.array([-2.5, 1, -np.inf, -1]), np.array([3.5, 4, np.inf, 1])
    x = builder.add_columns("x", 6, lower=-2, upper=2, cost=cost, integer=True)
    builder.add_rows("rows", SparseRows.rectangular(x, matrix), lower=lower, upper=upper)
    points = np.array(list(product(range(-2, 3), repeat=6)))
    allowed = ((points @ matrix.T >= lower) & (points @ matrix.T <= upper)).all(axis=1)
    return Case(builder.build(), CONSTANT + (points[allowed] @ cost).min())


@cache
def knapsack(seed: int = 0) -> Case:
    """Many packings are within 0.01% of the best, so a solver's default gap would show."""
    random, builder = np.random.default_rng(seed), _builder()
    weights = random.integers(20, 60, 14).astype(float)
    values, room = weights + random.random(14) / 100, weights.sum() // 2 + 0.5
    x = builder.add_columns("x", 14, lower=0, upper=1, cost=-values, integer=True)
    builder.add_rows("room", SparseRows.rectangular(x, weights), upper=room)
    points = np.array(list(product((0, 1), repeat=14)))
    return Case(builder.build(), CONSTANT - (points[points @ weights <= room] @ values).max())


@cache
def sparse_regression(lower: float, upper: float) -> Case:
    """Least absolute deviations on two of five columns, each linked within [lower, upper]."""
    random, builder, (n, p) = np.random.default_rng(0), _builder(), (20, 5)
    x = random.normal(size=(n, p))
    y = x @ [2, -1.5, 1, 0, 0.5] + random.normal(size=n)
    beta = builder.add_columns("beta", p)
    z = builder.add_columns("z", p, lower=0, upper=1, integer=True)
    error = builder.add_columns("error", (n, 2), lower=0, cost=1)
    columns, values = np.c_[np.tile(beta, (n, 1)), error], np.c_[x, np.tile([1, -1], (n, 1))]
    builder.add_rows("fit", SparseRows.rectangular(columns, values), lower=y, upper=y)
    builder.add_rows("size", SparseRows.rectangular(z, 1.0), upper=2)
    builder.add(Links(beta, z, np.full(p, lower), np.full(p, upper)))
    subsets = (list(subset) for size in range(3) for subset in combinations(range(p), size))
    best = min(_least_deviation(x[:, subset], y, lower, upper) for subset in subsets)
    return Case(builder.build(), CONSTANT + best)


def _least_deviation(x: Floats, y: Floats, lower: float, upper: float) -> float:
    from scipy.optimize import linprog

    n, p = x.shape
    cost, bounds = np.r_[np.zeros(p), np.ones(2 * n)], [(lower, upper)] * p + [(0, None)] * 2 * n
    return float(linprog(cost, A_eq=np.c_[x, np.eye(n), -np.eye(n)], b_eq=y, bounds=bounds).fun)


@cache
def ordered_sets(kind: Literal[1, 2]) -> Case:
    """Three sets of members in [-1, 2], listed out of their order."""
    random, builder = np.random.default_rng(0), _builder()
    cost = random.normal(size=(3, 6))
    order = random.permuted(np.tile(np.arange(1.0, 7), (3, 1)), axis=1)
    x = builder.add_columns("x", (3, 6), lower=-1, upper=2, cost=cost)
    builder.add((SOS1 if kind == 1 else SOS2)("sets", SparseRows.rectangular(x, order)))
    gains = np.take_along_axis(np.minimum(-cost, 2 * cost), order.argsort(axis=1), axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(gains, kind, axis=1).sum(axis=2)
    return Case(builder.build(), CONSTANT + windows.min(axis=1).sum())


def infeasible() -> Model:
    """Only integrality rules it out."""
    builder = _builder()
    x = builder.add_columns("x", 3, lower=0, upper=1, cost=1, integer=True)
    pairs = SparseRows.rectangular(np.c_[x, np.roll(x, 1)], 1.0)
    builder.add_rows("pairs", pairs, lower=1, upper=1)
    return builder.build()


def unbounded() -> Model:
    builder = _builder()
    x = builder.add_columns("x", 2, lower=0, upper=1, cost=1, integer=True)
    free = builder.add_columns("free", 1, cost=1)
    builder.add_rows("cap", SparseRows.rectangular(np.r_[x, free], 1.0), upper=5)
    return builder.build()


def market_split(slack: bool, started: bool = False) -> Case:
    """Equations over binaries that defeat branch and bound (Cornuéjols and Dawande, 1999).

    With slack every point is feasible. Without it, no solver finds one unless it is given.
    """
    random, builder, (m, n) = np.random.default_rng(0), _builder(), (7, 60)
    shares, planted = random.integers(1, 100, (m, n)), random.integers(0, 2, n)
    x = builder.add_columns("x", n, lower=0, upper=1, integer=True)
    miss = builder.add_columns("miss", (m, 2), lower=0, upper=np.inf if slack else 0, cost=1)
    columns, values = np.c_[np.tile(x, (m, 1)), miss], np.c_[shares, np.tile([1, -1], (m, 1))]
    demand = shares @ planted
    builder.add_rows("split", SparseRows.rectangular(columns, values), lower=demand, upper=demand)
    start = np.r_[planted, np.zeros(2 * m)] if started else None
    return Case(builder.build(start), CONSTANT)
