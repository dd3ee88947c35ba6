"""A proven lower bound on the loss, from a fit that need not have converged.

For any u' in [0, 1]^n, the loss at b is at least L - KL(u' || u) - (A'u').(b - beta), where L and
u are the loss and the MISS probabilities at beta. A Newton step d gives the point
u' = u - GRAM_WEIGHT * (A d), for which A'u' vanishes on the free columns. Rows that would leave
[0, 1] are taken out of the step, which is then redone.
"""

from numpy import uint64

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import inlined_kernel, kernel, summing_kernel
from exactlogit.numerics.kernels.products import dot
from exactlogit.numerics.kernels.workspace import (
    BETA,
    CURVATURE,
    GRADIENT,
    GRAM_WEIGHT,
    LOSS,
    MISS,
    MULTIPLIER,
    OLD_DIAGONAL,
    ONE_ROW,
    RESIDUAL,
    Workspace,
)

MOST_STRAIN = 0.99  # of the way to the edge of [0, 1]; the rest absorbs rounding in the step
RELIEVED_STRAIN = 0.9  # the rows of a separated level are all near 1, and should go in one round
SAFETY = 1.01  # on the divergence, for the same rounding


@inlined_kernel
def _strain(relative_move: float, miss: float) -> float:
    """The share of its room in [0, 1] that a row's move takes, or a little more."""
    return max(relative_move * max(miss, 1.0 - miss), -relative_move * miss)


@inlined_kernel
def _relative_move(move: float, weight: float, curvature: float) -> float:
    return move / max(weight * curvature, 1e-300)


@summing_kernel
def dual_value(design: Design, work: Workspace, step: Floats, shift: Floats) -> tuple[float, float]:
    """The bound that a step gives, and how many rows leave [0, 1]. It is valid if none does."""
    rows, weight = work.by_row, design.weight
    loss, miss, curvature, residual, gram_weight = (
        rows[LOSS],
        rows[MISS],
        rows[CURVATURE],
        rows[RESIDUAL],
        rows[GRAM_WEIGHT],
    )
    kept = divergence = strained = 0.0
    for i in range(len(weight)):
        move = gram_weight[i] * shift[i]
        relative = _relative_move(move, weight[i], curvature[i])
        strain = _strain(relative, miss[i])
        # (1 - s) log(1 - s) + s <= s^2/2 + s^3/6 + s^4/3 on [0, 1], and <= s^2/2 below 0.
        divergence += move * relative * (0.5 + strain * (1 / 6 + strain * (1 / 3)))
        kept += weight[i] * loss[i] if residual[i] > 0 else 0.0
        strained += 0.0 if strain <= MOST_STRAIN else 1.0
    for j in range(work.chosen.counts[0]):
        ridge, beta = design.ridge[work.chosen.column[j]], work.by_column[BETA, j]
        kept += ridge * beta * beta
        divergence += (ridge * step[j] + work.by_column[MULTIPLIER, j]) * step[j]
    return kept * (1.0 - 1e-14) - SAFETY * divergence, strained


@kernel
def relieve_strained_rows(
    design: Design, work: Workspace, shift: Floats, most: int, first: bool
) -> bool:
    """Take the rows that leave [0, 1] out of the step. False if there are too many.

    A row on its way to separation is left out (u' = 0). Any other stays as it is (u' = u).
    """
    rows, size, before = work.by_row, work.chosen.counts[0], work.by_column[OLD_DIAGONAL]
    for j in range(size if first else 0):  # subtraction's noise adds up over the rounds
        before[j] = work.gram[j, j]
    for i in range(len(shift)):
        move = rows[GRAM_WEIGHT, i] * shift[i]
        if abs(move) <= RELIEVED_STRAIN * design.weight[i] * rows[CURVATURE, i]:  # most rows
            continue
        relative = _relative_move(move, design.weight[i], rows[CURVATURE, i])
        if not _strain(relative, rows[MISS, i]) <= RELIEVED_STRAIN:
            most -= 1
            if most < 0:
                return False
            _remove_row(design, work, i, move > 0 and rows[MISS, i] < 0.5)
    for j in range(size):
        if work.gram[j, j] < 1e-3 * before[j]:
            _recompute_line(design, work, j)
            before[j] = work.gram[j, j]
    return True


@kernel
def _remove_row(design: Design, work: Workspace, i: int, left_out: bool) -> None:
    """Take a row out of the Gram matrix, and out of the gradient too if it is left out."""
    size, row = work.chosen.counts[0], work.by_column[ONE_ROW]
    residual = work.by_row[RESIDUAL, i] if left_out else 0.0
    for j in range(size):
        row[j] = design.matrix.dense[work.chosen.column[j], i]
        work.by_column[GRADIENT, j] -= residual * row[j]
    for j in range(size):
        weighted = work.by_row[GRAM_WEIGHT, i] * row[j]
        if weighted != 0:
            for k in range(uint64(j), uint64(size)):
                work.gram[j, k] -= weighted * row[k]
    work.by_row[GRAM_WEIGHT, i] = 0.0
    work.by_row[RESIDUAL, i] -= residual


@kernel
def _recompute_line(design: Design, work: Workspace, j: int) -> None:
    """Start again on a column that has lost most of its weight, since subtraction left noise."""
    size, index, gram_weight = work.chosen.counts[0], work.chosen.column, work.by_row[GRAM_WEIGHT]
    column, ridge = design.matrix.dense[index[j]], 2.0 * design.ridge[index[j]]
    residual = dot(column, work.by_row[RESIDUAL], len(gram_weight))
    work.by_column[GRADIENT, j] = residual - ridge * work.by_column[BETA, j]
    for k in range(size):
        work.gram[min(j, k), max(j, k)] = 0.0
    work.gram[j, j] = ridge
    for i in range(len(gram_weight)):
        weighted = gram_weight[i] * column[i]
        if weighted != 0:
            for k in range(size):
                work.gram[min(j, k), max(j, k)] += weighted * design.matrix.dense[index[k], i]
