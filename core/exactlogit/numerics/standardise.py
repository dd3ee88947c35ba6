"""From the user's columns to a Design, and from its coefficients back to the user's units."""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.kernels.design import Design, padded_zeros

DEPENDENCE_TOLERANCE = 1e-8
"""A unit combination of standardised columns with a smaller root mean square counts as zero."""

MEDIAN_SAMPLE = 2048
MOST_COLUMNS_CLEANED = 1000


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
    centre = np.sort(x[:: -(-n // MEDIAN_SAMPLE)], axis=0)
    centre = centre[len(centre) // 2].copy()
    columns = padded_zeros((p + 1, n))
    features = np.subtract(x.T, centre[:, None], out=columns[1:, :n])
    scale = _divide_by_deviation(features, weights / weights.sum())
    features *= sign
    columns[0, :n] = sign
    _remove_rounding_noise(columns[:, :n])
    ridges = np.concatenate([[0.0], np.full(p, ridge)])
    design = Design.of_padded(columns, weights, sign * offset, ridges)
    return design, Scaling(centre, scale)


def _divide_by_deviation(features: Floats, shares: Floats) -> Floats:
    # Dividing by the range first keeps squares from overflowing or vanishing.
    reach = np.maximum(features.max(axis=1), -features.min(axis=1))
    reach[reach == 0] = 1.0
    features /= reach[:, None]
    variance = np.einsum("ji,ji,i->j", features, features, shares) - (features @ shares) ** 2
    deviation = np.sqrt(np.where(variance > 0, variance, 1.0))
    features /= deviation[:, None]
    return reach * deviation


def _remove_rounding_noise(columns: Floats) -> None:
    """Make columns that are dependent within the tolerance exactly so.

    Shares that sum to 1 up to the digits in the file would otherwise offer their rounding error
    as a feature, and whether a fit saw it would depend on the other columns in that fit.
    """
    p, n = columns.shape
    if p > min(n, MOST_COLUMNS_CLEANED):
        return
    for column, relation in _near_dependencies(columns):
        residual = relation @ columns
        size = np.sqrt(np.mean(residual**2) / (relation @ relation))
        if 1e-13 < size < DEPENDENCE_TOLERANCE and _is_noise(residual, relation, columns):
            cleaned = columns[column] - residual
            columns[column] = np.where(np.abs(cleaned) > 1e-12, cleaned, 0.0)


def _is_noise(residual: Floats, relation: Floats, columns: Floats) -> bool:
    """Whether the residual is small in every row, beside that row's terms or the usual ones.

    Columns that share a wild row are close in root mean square, however much the others differ.
    """
    terms, usual = np.zeros(len(residual)), 0.0
    for j in np.flatnonzero(relation):
        sizes = np.abs(relation[j] * columns[j])
        terms += sizes
        usual += np.median(sizes[sizes > 0]) if sizes.any() else 0.0
    return bool((np.abs(residual) <= 20 * DEPENDENCE_TOLERANCE * np.maximum(terms, usual)).all())


def _near_dependencies(columns: Floats) -> list[tuple[int, Floats]]:
    """Combinations that nearly vanish, each with a column of factor 1 that is in no other."""
    values, vectors = np.linalg.eigh(columns @ columns.T)
    small = values < 1e-12 * values[-1]
    if not small.any():
        return []
    relations, others = vectors[:, small].T, vectors[:, ~small]
    # The Gram matrix gave half the digits; one step of refinement on the columns gives the rest.
    relations -= (relations @ columns @ columns.T @ others / values[~small]) @ others.T
    # Dense columns absorb a correction best. The intercept takes none.
    preference = np.append(0, 1 + np.count_nonzero(columns[1:], axis=1))
    pivots = []
    for position, relation in enumerate(relations):
        pivots.append(int(np.argmax(np.abs(relation) * preference)))
        scaled = relation / relation[pivots[-1]]
        relations -= np.outer(relations[:, pivots[-1]], scaled)
        relations[position] = scaled
    relations[np.abs(relations) < 1e-7] = 0  # what the noise happens to share with other columns
    return list(zip(pivots, relations, strict=True))
