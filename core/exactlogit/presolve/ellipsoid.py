"""The ranges that an ellipsoid around the loss's level set proves."""

from collections.abc import Callable

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics import Design, Fit, Growth, enclose_level_set
from exactlogit.presolve.conditioning import is_squeezed
from exactlogit.problem.problem import Region

# Even a loose ellipsoid gives finite ranges, so the radii grow slowly and for long.
GROWTH = Growth(least_tightness=1e-9, most_rounds=60, overshoot=(1.05, 0.0), negligible_pull=6e-6)
LEAST_REACH = 1e-3


def ellipsoid_region(
    design: Design,
    columns: Bools,
    anchor: Fit,
    box: tuple[Floats, Floats],
    level: float,
    stopped: Callable[[], bool] = lambda: False,
) -> Region:
    """Ranges for the points on these columns, within the box, whose loss is at most `level`."""
    region, n = Region.everywhere(design), design.n_rows
    found = enclose_level_set(design, columns, anchor, box, level, GROWTH, stopped)
    if found is None:
        return region
    rows, kept = design.columns[columns, :n], found.anchor.weight[:n] > 0
    if not kept.any() or (len(found.flat) and (is_squeezed(rows) or is_squeezed(rows[:, kept]))):
        return region  # what passes for a flat direction may hold a column's ordinary values
    for forms, value, lower, upper, where in (
        (rows, anchor.margin[:n], region.margin_lower, region.margin_upper, slice(None)),
        (np.eye(len(rows)), anchor.beta[columns], region.beta_lower, region.beta_upper, columns),
    ):
        reach = found.reach(forms) + LEAST_REACH
        lower[where], upper[where] = value - reach, value + reach
    return region
