"""The bound on a part of a lattice: the fit in which the undecided points are real numbers.

A fit's vector holds the intercept, the columns' coefficients and last the scale. A fixed scale
only pins the decided coefficients. With a free one, the decided columns give way to their total,
whose coefficient is the scale.
"""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.integer_scores.lattice import Lattice, Score
from exactlogit.numerics import Design, Fitter
from exactlogit.numerics.kernels.design import MASS, ORDINARY_SIZE, ordinary_size
from exactlogit.numerics.loss import curvature

SCALE = -1
CANCELLED = 1e-15  # of its terms: a total this small is only what rounding left of them
LEAST_SCALE = 1e-12  # stands for 0, where points that the rules demand can only do harm


class Node(NamedTuple):
    """All the scores that have `points` wherever they are `fixed`. None is below `bound`."""

    points: Floats
    fixed: Bools
    loss: float
    bound: float
    vector: Floats  # the fit that reaches `loss`, in the user's units
    margin: Floats


class Relaxation:
    def __init__(self, lattice: Lattice, halt: Bools | None) -> None:
        self._lattice, rows = lattice, lattice.rows
        self._origin = np.zeros(len(rows.x))  # a whole intercept is whole only at 0
        self._box = np.array([lattice.lower, lattice.upper])
        if lattice.scale is None:
            self._origin[1:] = np.median(rows.x[1:], axis=1)
        else:
            self._box = lattice.scale * np.array([lattice.fewest, lattice.most])
        self._x = (rows.x - self._origin[:, None]) * rows.sign
        self._sizes = np.abs(rows.x) + np.abs(self._origin)[:, None]
        columns = np.vstack([self._x, rows.sign])  # the last makes room for the total
        self._unit = self._typical_size(columns)
        columns /= self._unit[:, None]
        design = Design.of(columns, rows.weight, rows.sign * rows.offset, np.zeros(len(columns)))
        self._design, self._fitter = design, Fitter(design, halt)

    @property
    def fits(self) -> int:
        return self._fitter.fits

    def fit(self, points: Floats, fixed: Bools, start: Floats, cutoff: float) -> Node:
        """It ends early once its bound is above `cutoff`."""
        if (scales := self._lattice.scales(points)) is None:
            return Node(points, fixed, np.inf, np.inf, start, np.empty(0))
        box, wanted = np.column_stack([self._box, scales]), np.append(~fixed, False)
        if self._lattice.scale is None:
            wanted[SCALE] = self._load_total(points)
        else:
            box[:, :SCALE][:, fixed], wanted[:SCALE] = self._lattice.scale * points[fixed], True
        lower, upper = box * self._unit
        fit = self._fitter.fit(
            wanted, lower=lower, upper=upper, start=start * self._unit, cutoff=cutoff
        )
        vector = fit.beta / self._unit
        vector[SCALE] = min(max(vector[SCALE], scales[0]), scales[1])
        return Node(points, fixed, fit.loss, fit.bound, vector, fit.margin)

    def covariance(self, node: Node) -> Floats:
        """Of the node's vector, by the loss's curvature. It only steers."""
        is_free = np.append(~node.fixed, self._lattice.scale is None)
        if is_free[SCALE]:
            self._load_total(node.points)
        columns = self._design.columns[is_free]
        hessian = (columns * (self._design.weight * curvature(node.margin))) @ columns.T
        hessian += np.diag(1e-9 * hessian.diagonal() + 1e-12 * self._design.total_weight)
        covariance = np.zeros((len(is_free), len(is_free)))
        covariance[np.ix_(is_free, is_free)] = np.linalg.inv(hessian)
        return covariance / self._unit / self._unit[:, None]

    def score(self, node: Node) -> Score:
        """Of a node with nothing undecided. With a free scale, the points are in lowest terms."""
        points = node.points[1:].astype(np.int64)
        if (scale := self._lattice.scale) is not None:
            return Score(points, float(scale * node.points[0]), scale)
        if not points.any():
            return Score(points, float(node.vector[0]), 1.0)
        self._load_total(node.points)
        scale, common = node.vector[SCALE] or LEAST_SCALE / self._unit[SCALE], np.gcd.reduce(points)
        intercept = node.vector[0] - scale * (node.points @ self._origin)
        return Score(points // common, float(intercept), float(scale * common))

    def _load_total(self, points: Floats) -> bool:
        """Write the total of these points over the design's last column. False if it is all 0."""
        design, total, terms = self._design, points @ self._x, np.abs(points) @ self._sizes
        total[np.abs(total) <= CANCELLED * terms] = 0.0
        self._unit[SCALE] = unit = self._typical_size(total)
        design.columns[SCALE, : len(total)] = total / unit
        design.extent[MASS, SCALE] = self._lattice.rows.weight @ terms / unit
        design.extent[ORDINARY_SIZE, SCALE] = ordinary_size(np.abs(total) / unit, 1.0)
        return bool(total.any())

    def _typical_size(self, values: Floats) -> Floats:
        """Each column's root mean square, or 1 for zeros. Dividing first avoids overflow."""
        largest, weight = np.abs(values).max(axis=-1), self._lattice.rows.weight
        squares = (values.T / np.where(largest, largest, 1.0)).T ** 2
        return np.where(largest, largest * np.sqrt(squares @ weight / weight.sum()), 1.0)
