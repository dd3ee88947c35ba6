"""Proven ranges for the coefficients (the big-M values) and for the rows' margins."""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics import Design, Fitter, QuadraticModel
from exactlogit.presolve.effort import Effort
from exactlogit.presolve.ellipsoid import ellipsoid_region
from exactlogit.presolve.probing import ROUGH, Prober, warm
from exactlogit.problem.problem import Region

# The ranges also hold models a little worse than the incumbent, so that a surrogate's own optimum
# is not pressed onto the true one.
SPARE_LOSS, SPARE_SHARE = 1.0, 0.005
FURTHEST = 200.0  # a standardised big-M beyond this is of no use to a solver
FIRST_STEP = 4.0


def proven_region(prober: Prober, design: Design, effort: Effort) -> Region:
    """Where any model as good as the incumbent lies. `design` has the prober's loss on its case."""
    columns = prober.subsets.columns_of(prober.case.allowed)
    if effort.spent() or (columns.sum() > design.n_rows and not design.ridge.any()):
        return Region.everywhere(design)
    cutoff, rules = prober.loss_to_beat(prober.case), prober.relaxed_bounds(prober.case)
    level = cutoff + SPARE_LOSS + SPARE_SHARE * cutoff
    points = _LevelSet(Fitter(design, prober.halt), columns, rules, level, effort)
    if effort.spent() or points.anchor.loss < ROUGH:  # under separation the level set is a cone
        return Region.everywhere(design)
    region = ellipsoid_region(design, columns, points.anchor, rules, level, prober.halt.item)
    lower = np.where(region.beta_lower < -FURTHEST, -np.inf, region.beta_lower)
    upper = np.where(region.beta_upper > FURTHEST, np.inf, region.beta_upper)
    lower, upper = np.maximum(lower, rules[0]), np.minimum(upper, rules[1])
    # Linked coefficients come first, since their bounds are what the relaxation feels.
    certain = prober.subsets.columns_of(prober.case.forced)
    for column in (*np.flatnonzero(columns & ~certain), *np.flatnonzero(certain)):
        lower[column] = points.edge(column, -1.0, lower[column])
        upper[column] = points.edge(column, 1.0, upper[column])
    return _with_box(region, design, lower, upper)


class _LevelSet:
    """The coefficients on `columns`, within `bounds`, whose loss is at most `level`."""

    def __init__(
        self,
        fitter: Fitter,
        columns: Bools,
        bounds: tuple[Floats, Floats],
        level: float,
        effort: Effort,
    ) -> None:
        self._columns, self._bounds, self.level, self._effort = columns, bounds, level, effort
        self._fitter = fitter
        self.anchor = self._fitter.fit(columns, lower=bounds[0], upper=bounds[1])
        self._inverse = -QuadraticModel.at_fit(fitter.design, self.anchor, columns).table

    def edge(self, column: int, sign: float, known: float) -> float:
        """A value that a coefficient cannot pass: a fit held beyond it stays above the level."""
        origin, room = self.anchor.beta[column], self.level - self.anchor.loss
        along = np.zeros(len(self._columns))  # how the others move with it, to second order
        along[self._columns] = self._inverse[np.count_nonzero(self._columns[:column])]
        step = min(1.15 * np.sqrt(2 * room * along[column]), FIRST_STEP)
        while step < min(sign * (known - origin), FURTHEST) and not self._effort.spent():
            lower, upper = np.array(self._bounds)
            (lower if sign > 0 else upper)[column] = value = origin + sign * step
            self._effort.charge(len(self.anchor.margin), len(self._inverse))
            fit = self._fitter.fit(
                self._columns,
                lower=lower,
                upper=upper,
                start=warm(self.anchor.beta + sign * step * along / along[column]),
                cutoff=self.level,
                tolerance=ROUGH,
            )
            if fit.bound > self.level:
                return float(value)
            # The loss is convex, so it rises at least in proportion to the step.
            step *= np.clip(1.05 * room / max(fit.loss - self.anchor.loss, 1e-9), 1.15, 5)
        return known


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
