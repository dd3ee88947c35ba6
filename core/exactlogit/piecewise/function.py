"""A convex piecewise-linear function of each row's margin."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, owners_of, starts_of

if TYPE_CHECKING:
    from exactlogit.numerics import Design


def margins(design: Design, beta: Floats) -> Floats:
    """Each row's linear predictor, times the sign of its label."""
    return (design.offset + beta @ design.columns)[: design.n_rows]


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

    def covered(self, margin: Floats) -> Floats:
        """How much of each segment's width lies below its row's margin."""
        return np.clip(margin[self.row[self.left]] - self.knots[self.left], 0, self.widths)

    def overshoot(self, margin: Floats) -> tuple[Floats, Floats]:
        """How far each margin lies below the first knot, and above the last."""
        return (self.knots[self.first] - margin).clip(0), (margin - self.knots[self.last]).clip(0)

    def at(self, margin: Floats) -> Floats:
        descent = np.bincount(self.row[self.left], self.slopes * self.covered(margin), len(margin))
        return self.values[self.first] + descent + self.overshoot(margin)[0]
