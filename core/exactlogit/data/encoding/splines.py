"""Restricted cubic splines, as in Harrell, Regression Modeling Strategies (2015), 2.4.5."""

from collections.abc import Sequence

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.encoding.expressions import Expression
from exactlogit.data.encoding.sources import weighted_quantiles


def place_knots(values: Floats, weights: Floats, count: int) -> list[float]:
    """At Harrell's quantiles. Where ties would merge knots, at those of the distinct values."""
    distinct = np.unique(values)
    count = min(count, len(distinct))
    knots = _distinct_quantiles(values, weights, count)
    if len(knots) == count:
        return knots
    return _distinct_quantiles(distinct, np.ones(len(distinct)), count)


def spline_columns(x: Expression, knots: Sequence[float]) -> list[Expression]:
    """x itself, and a curve in the units of x for each knot but the last two.

    Beyond the last knot a curve is written as the line that it is, for its cubes would cancel.
    """
    if len(knots) < 3:
        return [x]
    *others, before_last, last = knots
    span = last - knots[0]
    within, beyond = ("minimum", x, last), ("maximum", ("-", x, last), 0.0)

    def cube(knot: float) -> Expression:
        return ("**", ("/", ("maximum", ("-", within, knot), 0.0), span), 3.0)

    def curve(knot: float) -> Expression:
        bend = ("-", cube(knot), ("*", cube(before_last), (last - knot) / (last - before_last)))
        slope = 3 * ((last - knot) / span) * ((before_last - knot) / span)
        return ("+", ("*", bend, span), ("*", beyond, slope))

    return [x, *map(curve, others)]


def _distinct_quantiles(values: Floats, weights: Floats, count: int) -> list[float]:
    outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    shares = np.linspace(outer, 1 - outer, count).tolist()
    return sorted(set(weighted_quantiles(values, weights, shares)))
