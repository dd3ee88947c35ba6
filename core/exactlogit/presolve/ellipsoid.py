"""An ellipsoid around every point whose loss is under a level, and the ranges that it proves.

If no row's margin moves by more than r from a fit, the loss lies above a quadratic whose curvature
is each row's least secant curvature within r. If that quadratic's own level set keeps every row
within its r, convexity puts the loss's whole level set inside it.
"""

import numpy as np

from exactlogit.arrays import Floats, Ints
from exactlogit.numerics import Design, Fit
from exactlogit.plugins.piecewise.curve import miss, row_loss
from exactlogit.presolve.conditioning import NULL, SEPARATED, is_squeezed
from exactlogit.problem.problem import Region

LEAST_REACH, RUNAWAY_REACH = 1e-3, 1e30
INFLATION = 1.05
MOST_ROUNDS = 60
WORST_CONDITION = 1e9
CLEARLY_NOT_NULL = 1e-7  # a singular value, as a share of the largest


def ellipsoid_region(design: Design, columns: Ints, anchor: Fit, level: float) -> Region:
    """Ranges for the points on these columns whose loss is at most `level`, as the anchor's is."""
    region, n = Region.everywhere(design), design.n_rows
    rows, margin, beta = design.columns[columns, :n].T, anchor.margin[:n], anchor.beta[columns]
    # Leaving separated rows out only lowers the loss.
    kept, root = margin < SEPARATED, np.diag(np.sqrt(2 * design.ridge[columns]))
    if not kept.any() or (basis := _row_space(np.vstack([rows[kept], root]))) is None:
        return region
    if basis.shape[1] < len(columns) and (is_squeezed(rows.T) or is_squeezed(rows[kept].T)):
        return region  # what passes for a null direction may hold a column's ordinary values
    ellipsoid = _ellipsoid(
        rows[kept] @ basis, design.weight[:n][kept], margin[kept], root @ basis, root @ beta, level
    )
    if ellipsoid is None:
        return region
    centre, axes = ellipsoid
    for forms, value, lower, upper, where in (
        (rows, margin, region.margin_lower, region.margin_upper, slice(None)),
        (np.eye(len(columns)), beta, region.beta_lower, region.beta_upper, columns),
    ):
        inside = forms @ basis
        # Whatever the kept rows do not determine can run away.
        escapes = _lengths(forms - inside @ basis.T) > 1e-11 * _lengths(forms)
        reach = np.where(escapes, np.inf, 1.001 * _lengths(inside @ axes) + LEAST_REACH)
        middle = value + inside @ centre
        lower[where], upper[where] = middle - reach, middle + reach
    return region


def _row_space(rows: Floats) -> Floats | None:
    """An orthonormal basis, or None if rounding leaves the rank in doubt."""
    _, sizes, turn = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
    sizes = sizes / sizes[0]
    if ((sizes > NULL) & (sizes < CLEARLY_NOT_NULL)).any():
        return None
    return turn[sizes > NULL].T


def _ellipsoid(
    rows: Floats, weight: Floats, margin: Floats, root: Floats, shrunk: Floats, level: float
) -> tuple[Floats, Floats] | None:
    """The centre and axes, for steps from the anchor. The ridge is |shrunk + root @ step|^2 / 2."""
    room = level - weight @ row_loss(margin) - 0.5 * shrunk @ shrunk
    if room <= 0:
        return None
    descent = (weight * miss(margin)) @ rows - shrunk @ root
    reach = np.full(len(rows), LEAST_REACH)
    for _ in range(MOST_ROUNDS):
        scaled = rows * np.sqrt(weight * _least_curvature(margin, reach))[:, None]
        values, vectors = np.linalg.eigh(scaled.T @ scaled + root.T @ root)
        if not values[0] * WORST_CONDITION > values[-1] or reach.max() > RUNAWAY_REACH:
            return None
        centre = vectors @ (descent @ vectors / values)
        axes = vectors * np.sqrt((2 * room + descent @ centre) / values)
        needed = np.abs(rows @ centre) + _lengths(rows @ axes)
        if (1.001 * needed < reach).all():
            return centre, axes
        reach = np.maximum(reach, INFLATION * needed)
    return None


def _least_curvature(margin: Floats, reach: Floats) -> Floats:
    """The least of 2 (f(m + d) - f(m) - f'(m) d) / d^2 for |d| <= reach: it is away from 0."""
    tail = miss(np.abs(margin))
    return 2 * (np.log1p(tail * np.expm1(-reach)) + tail * reach) / reach**2


def _lengths(rows: Floats) -> Floats:
    return np.linalg.norm(rows, axis=1)
