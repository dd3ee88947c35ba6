"""Constraints that are known by their cuts: rows that are written only once a point breaks them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Bools, Floats, SparseRows
from exactlogit.errors import PluginError
from exactlogit.ir.constructs import Construct, outside

CUT_TOLERANCE = 1e-8
"""A solver must hold cuts this closely, since a loss adds up the slack of one for each data row."""


class Cuts:
    """The inequalities rows.x >= lower, and perhaps a feasible point that was met on the way."""

    def __init__(self, rows: SparseRows, lower: ArrayLike, point: Floats | None = None) -> None:
        self.rows, self.point, lower = rows, point, np.asarray(lower, float).ravel()
        if len(lower) not in (1, self.size):
            raise PluginError(f"There are {self.size} cuts, but {len(lower)} values of `lower`.")
        if not (np.isfinite(lower).all() and np.isfinite(self.rows.data).all()):
            raise PluginError("A cut holds a number that is not finite.")
        self.lower: Floats = np.broadcast_to(lower, self.size)

    @classmethod
    def joined(cls, parts: Sequence[Cuts]) -> Cuts:
        """All their rows, and the first point that any has."""
        lower = np.concatenate([np.empty(0), *(part.lower for part in parts)])
        point = next((part.point for part in parts if part.point is not None), None)
        return cls(SparseRows.stack([part.rows for part in parts]), lower, point)

    @property
    def size(self) -> int:
        return self.rows.n_rows

    def only(self, kept: Bools) -> Cuts:
        return Cuts(self.rows.take(kept), self.lower[kept], self.point)

    def slack(self, x: Floats) -> Floats:
        """How far the point is on the right side of each cut, relative to the cut's size."""
        return (self.rows.times(x) - self.lower) / np.maximum(abs(self.lower), 1)

    def violated(self, x: Floats) -> Bools:
        return self.slack(x) < -2 * CUT_TOLERANCE

    def broken(self, x: Floats) -> Bools:
        """Violated by more than any solver's rounding."""
        sizes = self.rows._replace(data=abs(self.rows.data)).times(abs(x))
        return outside(self.rows.times(x), self.lower, np.full(self.size, np.inf), sizes)


@dataclass(frozen=True, eq=False)
class LazyCuts(Construct):
    """Rows too many to write. `separate(x)` finds some that a point breaks, if it breaks any."""

    label = "lazy cuts"

    separate: Callable[[Floats], Cuts | None]

    def cuts(self, x: Floats) -> Cuts:
        found = self.separate(x.copy())
        if not isinstance(found, Cuts | None):
            raise PluginError(f"`separate` must return Cuts or None, not {type(found).__name__}.")
        if found and (last := found.rows.indices.max(initial=0)) >= len(x):
            raise PluginError(f"A cut names column {last}, but the model has {len(x)} columns.")
        return found or Cuts.joined([])

    def broken(self, x: Floats) -> Bools:
        return np.array([self.cuts(x).broken(x).any()])

    def describe(self, position: int, column_name: Callable[[int], str]) -> str:
        return "a lazy cut"
