"""From the user's columns to a Design, and from its coefficients back to the user's units."""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.dependence import refuse_lost_digits
from exactlogit.numerics.kernels.design import WILD_RATIO, Design, ordinary_size, padded_zeros

MEDIAN_SAMPLE = 2048


class Scaling(NamedTuple):
    """standardised = (x - centre) / scale, for each column but the intercept."""

    centre: Floats
    scale: Floats

    def to_user_units(self, beta: Floats) -> tuple[float, Floats]:
        """The intercept and coefficients that give the same predictor on the user's columns."""
        coefficients = beta[1:] / self.scale
        return float(beta[0] - coefficients @ self.centre), coefficients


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
    centre = np.array([_centre(values) for values in features])
    features -= centre[:, None]
    scale = _divide_by_deviation(features, weights / weights.sum())
    features *= sign
    columns[0, :n] = sign
    ridges = np.concatenate([[0.0], np.full(p, ridge)])
    design = Design.of_padded(columns, weights, sign * offset, ridges)
    if not ridge:
        refuse_lost_digits(design)
    return design, Scaling(centre, scale)


def _centre(values: Floats) -> float:
    """A median: of the ordinary values if most are wild, since those would take all the digits."""
    sample = np.sort(values[:: -(-len(values) // MEDIAN_SAMPLE)])
    median, smallest = sample[len(sample) // 2], values[np.abs(values).argmin()]
    if abs(median) > WILD_RATIO**2 * abs(smallest):
        distances = np.abs(values - smallest)
        ordinary = ordinary_size(distances, abs(median))
        if abs(median) > WILD_RATIO**2 * ordinary:
            return _centre(values[distances <= ordinary])
    return float(median)


def _divide_by_deviation(features: Floats, shares: Floats) -> Floats:
    # Dividing by the range first keeps squares from overflowing or vanishing.
    reach = np.maximum(features.max(axis=1), -features.min(axis=1))
    reach[reach == 0] = 1.0
    features /= reach[:, None]
    variance = np.einsum("ji,ji,i->j", features, features, shares) - (features @ shares) ** 2
    deviation = np.sqrt(np.where(variance > 0, variance, 1.0))
    features /= deviation[:, None]
    return reach * deviation
