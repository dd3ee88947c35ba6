"""Small models with lazy cuts or cones, whose optimum is known in closed form or by enumeration."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from exactlogit.arrays import Floats, Ints, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.cones import ExponentialCones, RotatedCones
from exactlogit.ir.constructs import Links
from exactlogit.ir.cuts import Cuts, LazyCuts
from exactlogit.ir.model import Model
from exactlogit.testing.linear_cases import CONSTANT, Case


def _two_of(count: int) -> tuple[ModelBuilder, Ints]:
    builder = ModelBuilder()
    builder.constant = CONSTANT
    z = builder.add_columns("z", count, lower=0, upper=1, integer=True)
    builder.add_rows("size", SparseRows.rectangular(z, 1.0), upper=2)
    return builder, z


@cache
def hidden_knapsack(integer: bool) -> Case:
    """No row holds the columns back, so a dual reduction would set them all to 1."""
    from scipy.optimize import linprog

    random, builder = np.random.default_rng(0), ModelBuilder()
    values, weights = random.random(8), random.random((3, 8))
    x = builder.add_columns("x", 8, lower=0, upper=1, cost=-values, integer=integer)

    def separate(point: Floats) -> Cuts:
        return Cuts(SparseRows.rectangular(x, -weights[(weights @ point[x]).argmax()]), lower=-1)

    builder.add(LazyCuts(separate))
    points = np.array(list(product((0, 1), repeat=8)))
    whole = -(points[(points @ weights.T <= 1).all(axis=1)] @ values).max()
    fractional = linprog(-values, weights, np.ones(3), bounds=(0, 1)).fun
    return Case(builder.build(), whole if integer else fractional)


@cache
def hidden_costs() -> Case:
    """Only the cuts tell the columns apart, so symmetry handling would lose the best pair."""
    (builder, z), gains = _two_of(6), np.array([1.0, 2.0, 6.0, 3.0, 5.0, 4.0])
    t = builder.add_columns("t", 1, lower=0, cost=1)

    def separate(x: Floats) -> Cuts:
        """This pair's own cost, for this pair alone."""
        cost = 20 - gains @ x[z].clip(0, 1) if x[z].sum() <= 2 else 0.0
        return Cuts(SparseRows.rectangular(np.r_[t, z], np.r_[1, cost * (1 - x[z])]), cost)

    builder.add(LazyCuts(separate))
    return Case(builder.build(), CONSTANT + 20 - 6 - 5)


def faulty_separation() -> Model:
    def separate(x: Floats) -> None:
        raise ZeroDivisionError

    return replace(hidden_costs().model, parts=(LazyCuts(separate),))


@cache
def exponentials(perspective: bool) -> Case:
    """Two of four columns may leave 0, and exp(x) - a x then falls from 1 to a - a log a.

    With the perspective, z exp(x / z) - a x falls from 0.
    """
    (builder, z), a = _two_of(4), np.array([4.0, 6.0, 3.0, 5.0])
    x = builder.add_columns("x", 4, lower=0, upper=3, cost=-a)
    above = builder.add_columns("above", 4, lower=0, cost=1)
    one = builder.add_columns("one", 1, lower=1, upper=1)
    builder.add_rows("off", SparseRows.rectangular(np.c_[x, z], [1, -3]), upper=0)
    builder.add(ExponentialCones(x, z if perspective else one, above))
    least = np.sort(a - a * np.log(a))[:2].sum()
    return Case(builder.build(), CONSTANT + least + (0 if perspective else 2))


@cache
def squares() -> Case:
    """Two of four columns may leave 0, and x^2 - a x then falls to -a^2 / 4."""
    (builder, z), a = _two_of(4), np.array([1.0, -3.0, 2.0, 0.5])
    x = builder.add_columns("x", 4, lower=-5, upper=5, cost=-a)
    square = builder.add_columns("square", 4, lower=0, upper=25, cost=1)
    builder.add(Links(x, z, np.full(4, -5.0), np.full(4, 5.0)))
    builder.add(RotatedCones(x, square, z))
    return Case(builder.build(), CONSTANT - (3**2 + 2**2) / 4)
