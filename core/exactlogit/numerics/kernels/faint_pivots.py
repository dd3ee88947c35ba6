"""Completes a Cholesky factor with the columns whose pivots the Gram matrix could not settle.

What is left of such a column after the others is formed row by row, where it keeps twice the
digits. That costs a few passes over the rows, while rotating every row in costs about a hundred.
"""

import math

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import kernel, summing_kernel
from exactlogit.numerics.kernels.products import combine, correlate, dot
from exactlogit.numerics.kernels.triangular import substitute
from exactlogit.numerics.kernels.workspace import (
    BLEND,
    CORRECTION,
    DUAL_SHIFT,
    GRAM_WEIGHT,
    PRODUCT,
    REACH,
    Workspace,
)

MOST_ROUNDS = 3


@kernel
def settle_pivots(design: Design, work: Workspace, least_pivot: float) -> bool:
    """Follows `factor_gram`. False if only rotations can tell, and the factor is then spoilt."""
    size, factor, blend = work.chosen.counts[0], work.factor, work.by_column[BLEND]
    for j in range(size):
        if factor[j, j] > 0 or work.held[j] or work.by_column[REACH, j] == 0:
            continue
        pivot, later = _leftover(design, work, j, least_pivot), 0.0
        if pivot < 0:
            return False
        blend[j] = 0.0
        for i in range(size):
            if factor[i, i] > 0:
                factor[i, j] = -dot(factor[i, i:], blend[i:], size - i)
                later += factor[i, j] ** 2 if i > j else 0.0
        least = least_pivot * work.by_column[REACH, j]
        if pivot > least:
            _insert(work, j, pivot)
        elif later > least * least:
            return False
    return True


@kernel
def _leftover(design: Design, work: Workspace, j: int, least_pivot: float) -> float:
    """The length of column j less its projection, or -1. BLEND receives that combination."""
    size, columns = work.chosen.counts[0], work.by_column
    blend, correction = columns[BLEND], columns[CORRECTION]
    for k in range(size):  # `factor_gram` left the earlier columns' shares below the diagonal
        blend[k] = -work.factor[j, k] if k < j else 1.0 * (k == j)
    for _ in range(MOST_ROUNDS):
        square = gram_times_by_rows(design, work, blend)
        for k in range(size):
            correction[k] = columns[PRODUCT, k]
        substitute(work, correction)
        explained, cancelled = dot(columns[PRODUCT], correction, size), 0.0
        for k in range(size):
            blend[k] -= correction[k]
            cancelled += blend[k] * blend[k] * abs(work.gram[k, k])
        columns[REACH, j] = math.sqrt(cancelled)
        if explained <= 0.25 * square or square <= least_pivot**2 * cancelled:
            return math.sqrt(max(square - explained, 0.0))
    return -1.0


@summing_kernel
def gram_times_by_rows(design: Design, work: Workspace, vector: Floats) -> float:
    """PRODUCT = H vector, with the digits that H itself lacks. Returns vector' H vector."""
    shift, weight, square = work.by_row[DUAL_SHIFT], work.by_row[GRAM_WEIGHT], 0.0
    combine(design.matrix, work.chosen, vector, shift)
    for i in range(len(shift)):
        square += weight[i] * shift[i] * shift[i]
        shift[i] *= weight[i]
    correlate(design.matrix, work.chosen, shift, work.by_column[PRODUCT])
    for k in range(work.chosen.counts[0]):
        ridge_term = 2.0 * design.ridge[work.chosen.column[k]] * vector[k]
        work.by_column[PRODUCT, k] += ridge_term
        square += ridge_term * vector[k]
    return square


@kernel
def _insert(work: Workspace, j: int, pivot: float) -> None:
    """Give the empty row j its pivot, and rotate column j's entries below it into that row."""
    factor, size = work.factor, work.chosen.counts[0]
    factor[j, j] = pivot
    for i in range(size - 1, j, -1):
        if factor[i, i] > 0:
            length = math.sqrt(factor[j, j] ** 2 + factor[i, j] ** 2)
            cos, sin = factor[j, j] / length, factor[i, j] / length
            factor[j, j] = length
            for k in range(i, size):
                kept = factor[j, k]
                factor[j, k] = cos * kept + sin * factor[i, k]
                factor[i, k] = cos * factor[i, k] - sin * kept
