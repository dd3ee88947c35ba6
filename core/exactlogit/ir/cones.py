"""Exponential and rotated second-order cones, and the tangent planes that can stand for them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import TOLERANCE, Construct
from exactlogit.ir.cuts import CUT_TOLERANCE, Cuts, LazyCuts
from exactlogit.ir.model import Model

FURTHEST_EXPONENT = 15.0  # beyond it, a plane's slope is lost in a solver's tolerances
DECIMALS = 5  # of a direction, so that a point which barely moves brings no new plane


@dataclass(frozen=True, eq=False)
class Cones(Construct):
    """One cone for each triple of different columns x[i], y[i] and z[i], with y and z >= 0.

    A cone is the intersection of its tangent planes, and one number, a direction, names a plane.
    """

    first_directions: ClassVar[tuple[float, ...]]  # they keep a first relaxation within reason

    x: Ints
    y: Ints
    z: Ints

    def __post_init__(self) -> None:
        for name, columns in zip("xyz", np.broadcast_arrays(self.x, self.y, self.z), strict=True):
            object.__setattr__(self, name, columns.ravel())

    @property
    def size(self) -> int:
        return len(self.x)

    @abstractmethod
    def facing(self, x: Floats, y: Floats, z: Floats) -> Floats:
        """The direction of a plane that cuts off these values, if they lie outside the cone."""

    @abstractmethod
    def normals(self, direction: Floats) -> Floats:
        """For each direction, the (a, b, c) for which a x + b y + c z >= 0 on the cone."""

    def planes(self, direction: Floats) -> Cuts:
        normals = self.normals(direction.round(DECIMALS))
        return Cuts(SparseRows.rectangular(np.c_[self.x, self.y, self.z], normals), lower=0)

    def first_planes(self, start: Floats | None) -> Cuts:
        """Those that touch at a start prove it at once, if no other point is better."""
        planes = [self.planes(np.full(self.size, each)) for each in self.first_directions]
        return Cuts.joined(planes if start is None else [*planes, self.planes_facing(start)])

    def separate(self, x: Floats) -> Cuts:
        planes = self.planes_facing(x)
        return planes.only(planes.violated(x))

    def broken(self, x: Floats) -> Bools:
        return self.planes_facing(x).broken(x) | self._is_negative(x)

    def _is_negative(self, x: Floats) -> Bools:
        return np.minimum(x[self.y], x[self.z]) < -TOLERANCE

    def planes_facing(self, point: Floats) -> Cuts:
        return self.planes(self.facing(point[self.x], point[self.y], point[self.z]))


class ExponentialCones(Cones):
    """y exp(x / y) <= z. With y a column fixed at 1, that is exp(x) <= z."""

    label = "exponential cone"
    first_directions = (-2.0, -1.0, 0.0)

    def facing(self, x: Floats, y: Floats, z: Floats) -> Floats:
        return np.clip(x / np.maximum(y, 1e-12), -FURTHEST_EXPONENT, FURTHEST_EXPONENT)

    def normals(self, direction: Floats) -> Floats:
        slope = np.exp(direction)
        normals = np.c_[-slope, slope * (direction - 1), np.ones(len(slope))]
        return normals / np.maximum(slope, 1)[:, None]


class RotatedCones(Cones):
    """x^2 <= y z. With z a column fixed at 1, that is the convex quadratic x^2 <= y."""

    label = "rotated cone"
    first_directions = (-2.5, -1.5, 1.5, 2.5)

    def broken(self, x: Floats) -> Bools:
        """Near the cone's tip, a solver that measures the square allows more than a plane does."""
        excess = x[self.x] ** 2 - x[self.y] * x[self.z]
        return super().broken(x) & ((excess > 10 * CUT_TOLERANCE) | self._is_negative(x))

    def facing(self, x: Floats, y: Floats, z: Floats) -> Floats:
        return np.arctan2(2 * x, y - z)  # the cone is also |(2 x, y - z)| <= y + z

    def normals(self, direction: Floats) -> Floats:
        return np.c_[-2 * np.sin(direction), 1 - np.cos(direction), 1 + np.cos(direction)]


def with_signs(model: Model, parts: Sequence[Cones]) -> Model:
    """The model with y >= 0 and z >= 0 of these cones among its bounds."""
    lower = model.lower.copy()
    for cones in parts:
        np.maximum.at(lower, np.r_[cones.y, cones.z], 0.0)
    return replace(model, lower=lower)


def cones_to_cuts(model: Model, parts: Sequence[Cones]) -> Model:
    """Put a few planes in the place of each of these cones, and lazy cuts for all the others."""
    others = tuple(part for part in model.parts if part not in parts)
    builder = ModelBuilder(replace(with_signs(model, parts), parts=others))
    for cones in parts:
        first = cones.first_planes(model.start)
        builder.add_rows(f"planes_{len(builder.rows)}", first.rows, lower=0)
        builder.add(LazyCuts(cones.separate))
    return builder.build(model.start)
