"""The scores that one subset allows: its rows, and the points that each column may have.

Position 0 of every vector is the intercept, and the subset's columns follow.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.problem.problem import Problem

ROUNDING = 1e-12  # relative: 3 x 0.1 is within a bound of 0.3


class Score(NamedTuple):
    """log-odds = intercept + scale * (points @ row), with the points of the subset's columns."""

    points: Ints
    intercept: float
    scale: float


class Rows(NamedTuple):
    x: Floats  # one array row a column
    sign: Floats
    weight: Floats
    offset: Floats


@dataclass(frozen=True, eq=False)
class Lattice:
    """With a fixed `scale`, the intercept is a whole number of points too."""

    rows: Rows
    variable: Ints  # each position's variable, which must have some points; -1 for the intercept
    lower: Floats  # the rules' bounds on each coefficient, in the user's units
    upper: Floats
    fewest: Floats  # the range of each position's points
    most: Floats
    scale: float | None

    @classmethod
    def of(cls, problem: Problem, columns: Ints, max_points: int, scale: float | None) -> Lattice:
        rows = _merged_rows(problem, columns)
        reach = 0.0 if scale is None else _intercept_reach(rows, max_points, scale)
        lower, upper = np.column_stack([(-np.inf, np.inf), _bounds(problem)[:, columns]])
        ranges = point_ranges(problem, max_points, scale)[:, columns]
        fewest, most = np.column_stack([(-reach, reach), ranges])
        return cls(rows, np.append(-1, problem.owner[columns]), lower, upper, fewest, most, scale)

    def undecided(self, fixed: Bools) -> Ints:
        first = int(self.scale is None)
        return first + np.flatnonzero(~fixed[first:])

    def needs_points(self, points: Floats, fixed: Bools) -> Bools:
        """The positions that are the last chance for their variable to get any points."""
        chances = np.bincount(self.variable + 1, ~fixed | (points != 0))
        return (chances[self.variable + 1] == 1) & (self.variable >= 0)

    def scales(self, points: Floats) -> tuple[float, float] | None:
        """The range of scales at which these points keep the rules, or None if there is none."""
        if self.scale is not None:
            return self.scale, self.scale
        given = points != 0
        ends = np.array([self.lower[given], self.upper[given]]) / points[given]
        least, most = ends.min(axis=0).max(initial=0.0), ends.max(axis=0).min(initial=np.inf)
        return (least, max(least, most)) if least <= most * (1 + ROUNDING) else None


def point_ranges(problem: Problem, max_points: int, scale: float | None) -> Floats:
    """The fewest and the most points that the rules leave each column of a selected variable."""
    lower, upper = _bounds(problem)
    if scale is None:
        fewest = np.where(lower >= 0, np.sign(lower), -np.inf)
        most = np.where(upper <= 0, np.sign(upper), np.inf)
    else:
        fewest = np.ceil((lower - ROUNDING * abs(lower)) / scale)
        most = np.floor((upper + ROUNDING * abs(upper)) / scale)
    return np.array([np.maximum(fewest, -max_points), np.minimum(most, max_points)])


def _bounds(problem: Problem) -> Floats:
    limits = problem.restrictions
    return np.array([limits.beta_lower, limits.beta_upper]) / problem.scaling.scale


def _merged_rows(problem: Problem, columns: Ints) -> Rows:
    """On a few yes/no columns, a table of any length has only a handful of different rows."""
    data = problem.dataset
    table = np.vstack([np.ones(len(data.y)), data.x.T[columns], data.y, data.offset])
    # Any order is correct, and this one brings equal rows together faster than an exact sort.
    order = np.argsort(np.sin(np.arange(len(table))) / len(table) @ table)
    table = table.take(order, axis=1)
    firsts = np.flatnonzero(np.append(True, (table[:, 1:] != table[:, :-1]).any(axis=0)))
    table, weight = table.take(firsts, axis=1), np.add.reduceat(data.weights[order], firsts)
    return Rows(table[:-2], 2 * table[-2] - 1, weight, table[-1])


def _intercept_reach(rows: Rows, max_points: int, scale: float) -> float:
    """Beyond this, every row's risk lies on one side of the observed rate, whatever the points."""
    log_odds = np.log(rows.weight @ (rows.sign > 0) / (rows.weight @ (rows.sign < 0)))
    points = max_points * np.abs(rows.x[1:]).sum(axis=0).max()
    return float(np.ceil(points + (abs(log_odds) + np.abs(rows.offset).max()) / scale))
