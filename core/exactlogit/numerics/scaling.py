"""From the user's columns to a Design, and from its coefficients back to the user's units."""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.dependence import LostDigits, ordinary_size_above_dust, refuse_lost_digits
from exactlogit.numerics.kernels.design import (
    ORDINARY_SIZE,
    WILD_RATIO,
    Design,
    ordinary_size,
    padded_zeros,
)

MEDIAN_SAMPLE = 2048
LEAST_SIZE = 1e-302  # leaves room to divide by it


class Scaling(NamedTuple):
    """standardised = (x - centre) / scale, for each column but the intercept."""

    centre: Floats
    scale: Floats

    def to_user_units(self, beta: Floats) -> tuple[float, Floats]:
        """The intercept and coefficients that give the same predictor on the user's columns."""
        coefficients = beta[1:] / self.scale
        return float(beta[0] - coefficients @ self.centre), coefficients


@np.errstate(over="ignore")
def standardise(
    x: Floats, y: Bools, weights: Floats, offset: Floats, ridge: float
) -> tuple[Design, Scaling]:
    """Give each column unit weighted variance around a median.

    A median keeps a sparse column sparse, and one wild value cannot wash out the other rows.
    """
    n, p = x.shape
    sign = np.where(y, 1.0, -1.0)
    columns = padded_zeros((p + 1, n))
    features = columns[1:, :n]
    features[:] = x.T
    centre = np.array([_centre(values, y) for values in features])
    scale = _shift_and_scale(features, centre, weights / weights.sum())
    features *= sign
    columns[0, :n] = sign
    ridges = np.concatenate([[0.0], np.full(p, ridge)])
    design = Design.of_padded(columns, weights, sign * offset, ridges)
    ordinary = design.extent[ORDINARY_SIZE, 1:]
    for j in np.flatnonzero(ordinary < 1):
        ordinary[j] = ordinary_size_above_dust(np.abs(features[j]), centre[j] / scale[j])
    if not ridge:
        refuse_lost_digits(design)
    return design, Scaling(centre, scale)


def _centre(values: Floats, y: Bools) -> float:
    """A median where the labels overlap: a steep slope separates all other rows, digits or not."""
    median = _ordinary_median(values)
    sides = values <= median, values >= median
    if y.all() or not y.any() or all((y & side).any() and (~y & side).any() for side in sides):
        return median
    events, others = values[y], values[~y]
    low, high = sorted([max(events.min(), others.min()), min(events.max(), others.max())])
    return _ordinary_median(values[(low <= values) & (values <= high)])


def _ordinary_median(values: Floats) -> float:
    """A median: of the ordinary values if most are wild, since those would take all the digits."""
    sample = np.sort(values[:: -(-len(values) // MEDIAN_SAMPLE)])
    median, smallest = sample[len(sample) // 2], values[np.abs(values).argmin()]
    if abs(median) > WILD_RATIO**2 * abs(smallest):
        distances = np.abs(values - smallest)
        ordinary = ordinary_size(distances, abs(median))
        if abs(median) > WILD_RATIO**2 * ordinary:
            return _ordinary_median(values[distances <= ordinary])
    return float(median)


def _shift_and_scale(features: Floats, centre: Floats, shares: Floats) -> Floats:
    """Standardise in place, and return the scales."""
    features -= centre[:, None]
    # Dividing by the range first keeps squares from overflowing or vanishing.
    reach = np.maximum(features.max(axis=1), -features.min(axis=1))
    reach[reach == 0] = 1.0
    for column, values in enumerate(features):
        if not LEAST_SIZE < reach[column] < np.inf:  # a coefficient or a difference would overflow
            raise LostDigits(np.array([1 + column]))
        differs = values != 0
        values /= reach[column]
        # A value that underflowed to zero would hide that the column has ordinary values at all.
        lost = differs & (np.abs(values) < LEAST_SIZE)
        values[lost] = np.copysign(LEAST_SIZE, values[lost])
    variance = np.einsum("ji,ji,i->j", features, features, shares) - (features @ shares) ** 2
    deviation = np.sqrt(np.where(variance > 0, variance, 1.0))
    features /= deviation[:, None]
    return reach * deviation
