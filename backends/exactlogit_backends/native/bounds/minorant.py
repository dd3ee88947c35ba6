"""A quadratic that lies below the loss wherever the loss is under a cap.

It bounds every node below the one it was built at, at a cost that does not grow with the rows.
Only points of loss under the cap matter. On the ellipsoid where the quadratic is under the cap,
row i's margin moves by at most some r_i, so the row may be given its least secant curvature within
r_i. Outside the ellipsoid, convexity keeps the loss above the cap. Radii and curvatures depend on
each other, so a quadratic is accepted only once its own radii are within those it was built for.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactlogit.numerics import ROW_BLOCK, Design, Fit, weighted_gram_of, wrong_label_probability
from exactlogit.plugin import Bools, Floats, Ints

LEAST_TIGHTNESS = 0.6  # of the loss's curvature; with less, the tree grows more than fits cost
MOST_ROUNDS = 6
EXACTLY_DEPENDENT = 1e-10
NEGLIGIBLE_PULL = 1e-9


@dataclass(frozen=True, eq=False)
class Minorant:
    """loss >= min(cap, constant - linear.beta + beta'(matrix)beta / 2) on these columns."""

    columns: Ints
    matrix: Floats
    linear: Floats
    constant: float
    cap: float


class _Anchor(NamedTuple):
    """The loss and its negated gradient at a point, without the rows that are separated there."""

    weight: Floats
    ridge: Floats
    beta: Floats
    loss: float
    gradient: Floats
    free_gradient: Floats  # less what presses on a bound, which within the box only adds loss


def build_minorant(
    design: Design, wanted: Bools, fit: Fit, box: tuple[Floats, Floats], cap: float
) -> Minorant | None:
    """A minorant within the box, anchored at a fit under the cap. None if it would be too loose."""
    anchor = _anchor(design, wanted, fit, box)
    sampled, rows, boost = design.sample
    if len(rows):  # a rehearsal on the sample spares most attempts that would fail
        x, weight = sampled.dense[wanted, : len(rows)], anchor.weight[rows] * boost
        if _curvature(x, weight, fit.margin[rows], anchor, cap) is None:
            return None
    x = design.columns if wanted.all() else design.columns[wanted]
    matrix = _curvature(x, anchor.weight, fit.margin, anchor, cap)
    return None if matrix is None else _about_zero(np.flatnonzero(wanted), matrix, anchor, cap)


def _anchor(design: Design, wanted: Bools, fit: Fit, box: tuple[Floats, Floats]) -> _Anchor:
    ridge, beta = design.ridge[wanted], fit.beta[wanted]
    pull = design.weight * wrong_label_probability(fit.margin)
    kept = pull > NEGLIGIBLE_PULL
    loss = fit.loss - float(design.weight[~kept] @ np.logaddexp(0, -fit.margin[~kept]))
    gradient = (design.columns @ (pull * kept))[wanted] - 2 * ridge * beta
    pressed = np.where(gradient > 0, beta >= box[1][wanted], beta <= box[0][wanted])
    return _Anchor(design.weight * kept, ridge, beta, loss, gradient, gradient * ~pressed)


def _curvature(
    x: Floats, weight: Floats, margin: Floats, anchor: _Anchor, cap: float
) -> Floats | None:
    """The quadratic's matrix, once it agrees with its own radii."""
    allowed, true_variances = np.zeros(len(weight)), None
    for _ in range(MOST_ROUNDS):
        curvature = weight * _least_secant_curvature(margin, allowed)
        matrix = weighted_gram_of(x, curvature) + np.diag(2 * anchor.ridge)
        whitening, flat = _whitening(matrix)
        variances = (whitening**2).sum(axis=0) + 1e-300
        true_variances = variances if true_variances is None else true_variances
        tightness = np.mean(np.minimum(true_variances, variances) / variances)
        if tightness < LEAST_TIGHTNESS or _slopes_along(flat, anchor):
            return None
        off_centre = np.linalg.norm(whitening @ anchor.free_gradient)
        radius = off_centre + np.sqrt(2 * (cap - anchor.loss) + off_centre**2)
        needed = 1.001 * radius * _reach_of_rows(x, whitening, flat)
        if (needed <= allowed)[curvature > 0].all():
            return matrix
        # Radii grow as curvatures shrink, and fastest for the rows that the fit leans on.
        allowed = np.where(1.05 * needed <= allowed, allowed, needed * (1.15 + 0.2 * needed))
    return None


def _least_secant_curvature(margin: Floats, radius: Floats) -> Floats:
    """The largest v for which the tangent plus v t^2 / 2 is under a row's loss for |t| <= radius.

    Curvature falls away from margin 0, so the end of the range further from it decides.
    """
    radius = np.clip(radius, 1e-4, 1e100)
    unlikelier = wrong_label_probability(np.abs(margin))
    above_tangent = np.log1p(unlikelier * np.expm1(-radius)) + unlikelier * radius
    return np.where(radius < 1e100, 2 * (1 - 1e-9) * above_tangent / radius**2, 0.0)


def _whitening(matrix: Floats) -> tuple[Floats, Floats]:
    """W with W'W the pseudo-inverse of the matrix, and a basis of the directions it leaves out."""
    # A column whose wild row has left the fit is tiny, which must not pass for flat.
    norms = np.sqrt(matrix.diagonal())
    scale = np.divide(norms.max(), norms, out=np.ones(len(norms)), where=norms > 0)
    values, vectors = np.linalg.eigh(matrix * np.outer(scale, scale))
    vectors *= scale[:, None]
    kept = values > 1e-11 * values[-1]
    return (vectors[:, kept] / np.sqrt(values[kept])).T, vectors[:, ~kept].T


def _slopes_along(flat: Floats, anchor: _Anchor) -> bool:
    """Whether the quadratic falls without end along a direction that has no curvature."""
    slopes = flat @ np.column_stack([anchor.gradient, anchor.free_gradient])
    return bool(np.abs(slopes).max(initial=0) > EXACTLY_DEPENDENT * (1 + np.sqrt(abs(anchor.loss))))


def _reach_of_rows(x: Floats, whitening: Floats, flat: Floats) -> Floats:
    """How far each margin can move on the unit ellipsoid: without limit along a flat direction."""
    reach = np.empty(x.shape[1])
    for first in range(0, len(reach), ROW_BLOCK):
        block = x[:, first : first + ROW_BLOCK]
        whitened = whitening @ block
        confined = np.abs(flat @ block).max(axis=0, initial=0) <= EXACTLY_DEPENDENT
        lengths = np.sqrt(np.einsum("ji,ji->i", whitened, whitened))
        reach[first : first + ROW_BLOCK] = np.where(confined, lengths, np.inf)
    return reach


def _about_zero(columns: Ints, matrix: Floats, anchor: _Anchor, cap: float) -> Minorant:
    beta, pull = anchor.beta, matrix @ anchor.beta
    rounding = 1e-13 * (anchor.loss + (np.abs(beta) @ np.sqrt(matrix.diagonal())) ** 2)
    constant = anchor.loss + beta @ (anchor.gradient + 0.5 * pull) - rounding
    return Minorant(columns, matrix, anchor.gradient + pull, constant, cap)
