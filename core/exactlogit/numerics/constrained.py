"""The fit of one subset under linear rows over its coefficients, with a proven bound.

Newton's method finds the coefficients, and proves nothing. Its multipliers add the rows up to a
single one, which every allowed point meets whatever they are. A reflection makes that row a bound
on one coefficient, so the ordinary fit's dual bound holds. With the right multipliers it is tight.
"""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics import loss
from exactlogit.numerics.fitter import Fit, Fitter
from exactlogit.numerics.kernels.design import ORDINARY_SIZE, Design
from exactlogit.numerics.kernels.newton import LEAST_CURVATURE, MOST_STEPS
from exactlogit.numerics.linalg import weighted_root
from exactlogit.numerics.polyhedron import Polyhedron
from exactlogit.numerics.refit import SETTLED, refit

NEGLIGIBLE = 1e-9  # the summed loss of the rows that a step may ignore
MOST_HALVINGS = 60
NOISE = 1e-15  # what is left of a sum whose terms cancel, as a share of their sizes


def constrained_fit(
    design: Design, columns: Bools, allowed: Polyhedron, plain: Fit, halt: Bools
) -> Fit:
    """`plain` is the fit without the rows. Loss and bound are infinite if they leave no point."""
    if allowed.holds(plain.beta[columns]):
        return plain
    if (start := allowed.point_near(np.zeros(np.count_nonzero(columns)))) is None:
        return replace(plain, loss=np.inf, bound=np.inf)
    own = Design.of(design.columns[columns], design.weight, design.offset, design.ridge[columns])
    own.extent[ORDINARY_SIZE] = design.extent[ORDINARY_SIZE, columns]
    start[0] = design.null_intercept
    beta = np.zeros(len(columns))
    beta[columns], multipliers = _descend(own, allowed, start, halt)
    reached, bound = own.loss_at(beta[columns]), plain.bound
    if reached - bound > SETTLED:
        rows, limit = allowed.sides
        summed = _without_noise(multipliers @ rows, multipliers @ np.abs(rows))
        bound = max(bound, _bound(own, summed, float(multipliers @ limit), beta[columns], halt))
    return Fit(beta, reached, min(bound, reached), design.margins(beta))


def _descend(
    design: Design, allowed: Polyhedron, beta: Floats, halt: Bools
) -> tuple[Floats, Floats]:
    """The best coefficients, and the multipliers of the sides. Every iterate is allowed."""
    least, reached = NEGLIGIBLE / design.n_rows, design.loss_at(beta)
    for _ in range(MOST_STEPS):
        root, pull = _quadratic_at(design, beta, least)
        step, multipliers = allowed.best_step(beta, root, pull)
        for halvings in range(MOST_HALVINGS):
            trial = allowed.clip(beta + step / 2**halvings, beta)
            if (lower := design.loss_at(trial)) <= reached * (1 + 10 * NOISE):
                break
        else:
            break
        stalled = lower >= reached and (halvings > 0 or pull @ step > NEGLIGIBLE)
        beta, reached = trial, lower
        if pull @ step < 0.1 * least + NOISE * reached or stalled or halt[0]:
            break
    return beta, multipliers


def _quadratic_at(design: Design, beta: Floats, least: float) -> tuple[Floats, Floats]:
    """A root of the Hessian, and the gradient negated. A wild row that is fitted has no say."""
    margin = design.margins(beta)
    residual = design.weight * loss.miss(margin)
    residual[(residual < least) & (margin > 0)] = 0.0
    root = weighted_root(design.columns.T, residual * loss.miss(-margin).clip(LEAST_CURVATURE))
    pull = design.columns @ residual - 2 * design.ridge * beta
    return np.vstack([root, np.diag(np.sqrt(2 * design.ridge))]), pull


def _bound(design: Design, row: Floats, limit: float, beta: Floats, halt: Bools) -> float:
    """On the loss where row.beta <= limit. All slopes share one ridge, which a reflection keeps."""
    if not row.any():
        return 0.0
    pivot, length = np.abs(row).argmax(), np.linalg.norm(row)
    normal, side = row / length, np.sign(row[pivot])
    normal[pivot] += side
    mirror = np.eye(len(row)) - np.outer(normal, normal / abs(normal[pivot]))
    columns = _without_noise(mirror @ design.columns, np.abs(mirror) @ np.abs(design.columns))
    mirrored = Design.of(columns, design.weight, design.offset, design.ridge)
    box, every = np.outer([-np.inf, np.inf], np.ones(len(row))), np.ones(len(row), bool)
    box[int(side < 0), pivot] = -side * limit / length  # mirror @ row is -side * length there
    fit = Fitter(mirrored, halt).fit(every, lower=box[0], upper=box[1], start=mirror @ beta)
    if fit.rotated or fit.loss - fit.bound > SETTLED:
        fit = refit(mirrored, every, box, fit, halt)
    return fit.bound


def _without_noise(sums: Floats, sizes: Floats) -> Floats:
    return np.where(np.abs(sums) > NOISE * sizes, sums, 0.0)
