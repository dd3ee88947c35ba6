"""An ellipsoid around every point whose loss is under a level, and a quadratic below the loss.

If row i's margin moves by at most r_i from a fit, the loss lies above a quadratic in which the row
has its least secant curvature within r_i. If that quadratic's own level set, an ellipsoid, keeps
every row within its r_i, convexity puts the loss's whole level set inside it. Radii and curvatures
depend on each other, so they are grown until they agree.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.blas import ROW_BLOCK, weighted_gram_of
from exactlogit.numerics.fitter import Fit
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.loss import miss, row_loss

FLAT = 1e-11  # of the largest eigenvalue: a Gram matrix has too few digits for a smaller one
FLAT_SLOPE = 1e-10
LONGEST = 1e100  # a row with this radius keeps only its tangent
ROUNDING = 1e-13  # of a loss, or of a row's length


class Growth(NamedTuple):
    """How to look for the radii. Any choice is correct."""

    least_tightness: float  # give up with less than this share of the loss's curvature
    most_rounds: int
    overshoot: tuple[float, float]  # a radius r that falls short becomes r * (first + second * r)
    negligible_pull: float  # such a row is separated, and leaving it out only lowers the loss


class Anchor(NamedTuple):
    """The loss and its negated gradient at a point, without the rows that are separated there."""

    weight: Floats
    ridge: Floats
    beta: Floats
    loss: float
    gradient: Floats
    free_gradient: Floats  # less what presses on a bound, which within the box only adds loss


@dataclass(frozen=True, eq=False)
class LevelSet:
    """Within it, a step d from the anchor has a loss of at least loss - gradient.d + d'Md / 2."""

    anchor: Anchor
    matrix: Floats
    whitening: Floats  # W, with W'W the pseudo-inverse of the matrix
    flat: Floats  # a basis of the directions that it leaves out
    radius: float

    def reach(self, forms: Floats) -> Floats:
        """How far each column of `forms` times beta can move: without limit along a flat way."""
        reach = np.empty(forms.shape[1])
        for first in range(0, len(reach), ROW_BLOCK):
            block = forms[:, first : first + ROW_BLOCK]
            lengths = _lengths(self.whitening @ block)
            if len(self.flat):
                lengths[_lengths(self.flat @ block) > ROUNDING * _lengths(block)] = np.inf
            reach[first : first + ROW_BLOCK] = lengths
        return 1.001 * self.radius * reach


def enclose_level_set(
    design: Design,
    columns: Bools,
    fit: Fit,
    box: tuple[Floats, Floats],
    level: float,
    growth: Growth,
    stopped: Callable[[], bool],
) -> LevelSet | None:
    """Enclose the points on these columns, within the box, whose loss is at most `level`.

    `fit` is one of them. None if no radii are found that agree, or if the caller has stopped.
    """
    anchor = _anchor(design, columns, fit, box, growth.negligible_pull)
    room = max(level - anchor.loss, 0.0) + ROUNDING * max(level, fit.loss)

    def grow(x: Floats, weight: Floats, margin: Floats) -> LevelSet | None:
        allowed, true_variances = np.zeros(len(weight)), None
        for _ in range(growth.most_rounds):
            if stopped():
                break
            curvature = weight * _least_secant_curvature(margin, allowed)
            found = _ellipsoid(x, curvature, anchor, room)
            variances = (found.whitening**2).sum(axis=0) + 1e-300
            true_variances = variances if true_variances is None else true_variances
            tightness = np.mean(np.minimum(true_variances, variances) / variances)
            if tightness < growth.least_tightness or _slopes_along(found.flat, anchor):
                return None
            needed = found.reach(x)
            if np.isinf(needed[weight > 0]).any():  # a faint direction passes for flat
                return None
            if (needed <= allowed)[weight > 0].all():
                return found
            # Radii grow as curvatures shrink, and fastest for the rows that the fit leans on.
            needed = np.minimum(needed, LONGEST)
            grown = needed * (growth.overshoot[0] + growth.overshoot[1] * needed)
            allowed = np.where(1.05 * needed <= allowed, allowed, grown)
        return None

    sampled, rows, boost = design.sample
    if len(rows):  # a rehearsal on the sample spares most attempts that would fail
        x = sampled.dense[columns, : len(rows)]
        if grow(x, anchor.weight[rows] * boost, fit.margin[rows]) is None:
            return None
    x = design.columns if columns.all() else design.columns[columns]
    return grow(x, anchor.weight, fit.margin)


def _anchor(
    design: Design, columns: Bools, fit: Fit, box: tuple[Floats, Floats], negligible: float
) -> Anchor:
    ridge, beta = design.ridge[columns], fit.beta[columns]
    pull = design.weight * miss(fit.margin)
    kept = pull > negligible
    loss = fit.loss - float(design.weight[~kept] @ row_loss(fit.margin[~kept]))
    gradient = (design.columns @ (pull * kept))[columns] - 2 * ridge * beta
    pressed = np.where(gradient > 0, beta >= box[1][columns], beta <= box[0][columns])
    return Anchor(design.weight * kept, ridge, beta, loss, gradient, gradient * ~pressed)


def _least_secant_curvature(margin: Floats, radius: Floats) -> Floats:
    """The largest v for which the tangent plus v t^2 / 2 is under a row's loss for |t| <= radius.

    Curvature falls away from margin 0, so the end of the range further from it decides.
    """
    radius = np.clip(radius, 1e-4, LONGEST)
    unlikelier = miss(np.abs(margin))
    above_tangent = np.log1p(unlikelier * np.expm1(-radius)) + unlikelier * radius
    return np.where(radius < LONGEST, 2 * (1 - 1e-9) * above_tangent / radius**2, 0.0)


def _ellipsoid(x: Floats, curvature: Floats, anchor: Anchor, room: float) -> LevelSet:
    """Where the quadratic with these curvatures is at most `room` above the anchor's loss."""
    matrix = weighted_gram_of(x, curvature) + np.diag(2 * anchor.ridge)
    # A column whose wild row has left the fit is tiny, which must not pass for flat.
    norms = np.sqrt(matrix.diagonal())
    scale = np.divide(norms.max(), norms, out=np.ones(len(norms)), where=norms > 0)
    values, vectors = np.linalg.eigh(matrix * np.outer(scale, scale))
    vectors *= scale[:, None]
    kept = values > FLAT * values[-1]
    whitening, flat = (vectors[:, kept] / np.sqrt(values[kept])).T, vectors[:, ~kept].T
    if len(flat):  # one correction from the rows gives an exact dependence its last digits
        flat = flat - (flat @ x * curvature) @ x.T @ whitening.T @ whitening
    off_centre = float(np.linalg.norm(whitening @ anchor.free_gradient))
    radius = off_centre + np.sqrt(2 * room + off_centre**2)
    return LevelSet(anchor, matrix, whitening, flat, radius)


def _slopes_along(flat: Floats, anchor: Anchor) -> bool:
    """Whether the quadratic falls without end along a direction that has no curvature."""
    slopes = flat @ np.column_stack([anchor.gradient, anchor.free_gradient])
    return bool(np.abs(slopes).max(initial=0) > FLAT_SLOPE * (1 + np.sqrt(abs(anchor.loss))))


def _lengths(columns: Floats) -> Floats:
    return np.sqrt(np.einsum("ji,ji->i", columns, columns))
