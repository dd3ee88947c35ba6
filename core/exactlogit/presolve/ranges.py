"""Proven ranges for the coefficients (the big-M values) and for the rows' margins."""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.numerics import Design, Fitter
from exactlogit.presolve.ellipsoid import ellipsoid_region
from exactlogit.presolve.probing import ROUGH, Prober
from exactlogit.presolve.quadratic import Quadratic
from exactlogit.problem import Region

# The ranges also hold models a little worse than the incumbent, so that a surrogate's own optimum
# is not pressed onto the true one.
SPARE_LOSS, SPARE_SHARE = 1.0, 0.005
FURTHEST = 200.0  # a standardised big-M beyond this is of no use to a solver
FIRST_STEP = 4.0


def proven_region(prober: Prober, design: Design) -> Region:
    """Where any model as good as the incumbent lies. `design` has the prober's loss on its case."""
    cutoff = prober.loss_to_beat(prober.case)
    level = cutoff + SPARE_LOSS + SPARE_SHARE * cutoff
    wanted = prober.subsets.columns_of(prober.case.allowed)
    columns = np.flatnonzero(wanted)
    if prober.budget.spent() or (len(columns) > design.n_rows and not design.ridge.any()):
        return Region.everywhere(design)
    fitter, (lower, upper) = Fitter(design), prober.relaxed_bounds(prober.case)
    anchor = fitter.fit(wanted, lower=lower, upper=upper)
    region = ellipsoid_region(design, columns, anchor, level)
    region.beta_lower[region.beta_lower < -FURTHEST] = -np.inf
    region.beta_upper[region.beta_upper > FURTHEST] = np.inf
    inverse, room = Quadratic(design, anchor, wanted).inverse, level - anchor.loss

    def edge(position: int, sign: float, known: float) -> float:
        """A value that the coefficient cannot pass: a fit held beyond it stays above the level."""
        column, variance = columns[position], inverse[position, position]
        origin, step = anchor.beta[column], min(1.15 * np.sqrt(2 * room * variance), FIRST_STEP)
        while step < min(sign * (known - origin), FURTHEST) and not prober.budget.spent():
            held = [lower.copy(), upper.copy()]
            held[int(sign < 0)][column] = origin + sign * step
            start = anchor.beta.copy()
            start[columns] += sign * step * inverse[position] / variance
            prober.budget.charge(len(design.weight), len(columns))
            fit = fitter.fit(
                wanted, lower=held[0], upper=held[1], start=start, cutoff=level, tolerance=ROUGH
            )
            if fit.bound > level:
                return float(origin + sign * step)
            # The loss is convex, so it rises at least in proportion to the step.
            step *= np.clip(1.05 * room / max(fit.loss - anchor.loss, 1e-9), 1.15, 5)
        return known

    tightest = np.maximum(region.beta_lower, lower), np.minimum(region.beta_upper, upper)
    # A linked coefficient comes first, since its bound is what the relaxation feels.
    linked = ~prober.subsets.columns_of(prober.case.forced)[columns]
    for position in np.argsort(~linked, kind="stable"):
        for sign, side in zip((-1.0, 1.0), tightest, strict=True):
            side[columns[position]] = edge(position, sign, side[columns[position]])
    return _with_box(region, design, *tightest)


def _with_box(region: Region, design: Design, lower: Floats, upper: Floats) -> Region:
    """Adopt tighter coefficient ranges, and whatever they imply for the margins."""
    rows, offset = design.columns[:, : design.n_rows], design.offset[: design.n_rows]

    def total(if_positive: Floats, if_negative: Floats) -> Floats:
        ends = np.select([rows > 0, rows < 0], [if_positive[:, None], if_negative[:, None]])
        return offset + (rows * ends).sum(axis=0)

    return replace(
        region,
        beta_lower=lower,
        beta_upper=upper,
        margin_lower=np.maximum(region.margin_lower, total(lower, upper)),
        margin_upper=np.minimum(region.margin_upper, total(upper, lower)),
    )
