"""A convex piecewise-linear function of each row's margin."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, Ints, owners_of, starts_of
from exactlogit.plugins.piecewise import curve

if TYPE_CHECKING:
    from exactlogit.numerics import Design


def margins(design: Design, beta: Floats) -> Floats:
    """Each row's linear predictor, times the sign of its label."""
    return design.margins(beta)[: design.n_rows]


class Windows(NamedTuple):
    """The part of a shared list of knots that each row needs, and whether it reaches past them."""

    first: Ints
    last: Ints
    below: Bools
    above: Bools

    @classmethod
    def covering(cls, knots: Floats, lower: Floats, upper: Floats) -> Windows:
        first, last = np.searchsorted(knots, lower) - 1, np.searchsorted(knots, upper, "right")
        end = len(knots) - 1
        return cls(first.clip(0, end), last.clip(0, end), first < 0, last > end)

    @property
    def sizes(self) -> Ints:
        return self.last - self.first + 1


class Pieces(NamedTuple):
    """Each row's lines in order: a ray, the segments, and a ray. A closed end's ray is a point."""

    row: Ints
    low: Floats
    high: Floats
    slope: Floats


@dataclass(frozen=True, eq=False)
class Piecewise:
    """Row i has the rising knots starts[i] to starts[i + 1], with a value at each.

    Past an open end it goes on along the loss's asymptotic slope: -1 below and 0 above. A closed
    end confines the row's margin.
    """

    starts: Ints
    knots: Floats
    values: Floats
    open_below: Bools
    open_above: Bools

    @classmethod
    def cut_from(cls, knots: Floats, values: Floats, windows: Windows) -> Piecewise:
        starts = starts_of(windows.sizes)
        taken = np.arange(starts[-1]) + np.repeat(windows.first - starts[:-1], windows.sizes)
        return cls(starts, knots[taken], values[taken], windows.below, windows.above)

    @classmethod
    def of_tangents(
        cls, points: Floats, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf
    ) -> Piecewise:
        """For row i, the highest of the loss's asymptotes and its tangents at margins points[i].

        Those that are the highest only outside a row's range, lower to upper, are left out.
        """
        asymptotes = np.tile([-np.inf, np.inf], (len(points), 1))
        points = np.sort(curve.distinguishable(np.hstack([asymptotes, points])), axis=1)
        left, right = points[:, :-1], points[:, 1:]
        distinct = left < right
        knots, values = np.full((2, *left.shape), np.nan)
        knots[distinct], values[distinct] = curve.tangent_crossings(left[distinct], right[distinct])
        # The nearest knot on either side of the range stays, and closes that end.
        first = np.where(knots < np.reshape(lower, (-1, 1)), knots, -np.inf).max(axis=1)
        last = np.where(knots > np.reshape(upper, (-1, 1)), knots, np.inf).min(axis=1)
        kept = (knots >= first[:, None]) & (knots <= last[:, None])
        starts = starts_of(kept.sum(axis=1))
        return cls(starts, knots[kept], values[kept], np.isinf(first), np.isinf(last))

    @property
    def first(self) -> Ints:
        return self.starts[:-1]

    @property
    def last(self) -> Ints:
        return self.starts[1:] - 1

    @cached_property
    def row(self) -> Ints:
        """The row of each knot."""
        return owners_of(self.starts)

    @cached_property
    def left(self) -> Ints:
        """The knot at which each segment begins."""
        return np.flatnonzero(self.row[1:] == self.row[:-1])

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.knots)[self.left]

    @cached_property
    def slopes(self) -> Floats:
        return np.diff(self.values)[self.left] / self.widths

    @property
    def pieces(self) -> Pieces:
        lowest = np.where(self.open_below, -np.inf, self.knots[self.first])
        highest = np.where(self.open_above, np.inf, self.knots[self.last])
        slope_after = np.zeros(len(self.knots))
        slope_after[self.left] = self.slopes
        return Pieces(
            np.insert(self.row, self.first, self.row[self.first]),
            np.insert(self.knots, self.first, lowest),
            np.insert(self.knots, self.last + 1, highest),
            np.insert(slope_after, self.first, -1.0),
        )

    def covered(self, margin: Floats) -> Floats:
        """How much of each segment's width lies below its row's margin."""
        return np.clip(margin[self.row[self.left]] - self.knots[self.left], 0, self.widths)

    def overshoot(self, margin: Floats) -> tuple[Floats, Floats]:
        """How far each margin lies below the first knot, and above the last."""
        return (self.knots[self.first] - margin).clip(0), (margin - self.knots[self.last]).clip(0)

    def at(self, margin: Floats) -> Floats:
        descent = np.bincount(self.row[self.left], self.slopes * self.covered(margin), len(margin))
        return self.values[self.first] + descent + self.overshoot(margin)[0]
