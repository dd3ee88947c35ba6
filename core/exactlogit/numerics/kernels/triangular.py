"""Solves H d = g through an upper triangle R with R'R = H, where H may be singular.

A column that is held, or that depends on earlier ones, gets a zero row in R and a zero in d.
A pivot is judged against its column's `reach`: the norm that was cancelled to obtain it, which is
what its rounding error is proportional to. A running upper bound on the reach may accept a pivot.
It can be far too high, so only the true reach rejects one.
"""

import math

from numpy import uint64

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import kernel, summing_kernel
from exactlogit.numerics.kernels.workspace import GRAM_WEIGHT, REACH, UNMET, Workspace

SMALLEST_GRAM_PIVOT = 3e-6  # of the reach: below it, a Gram matrix has too few digits left


@kernel
def factor_gram(gram: Floats, held: Bools, size: int, factor: Floats, reach: Floats) -> None:
    """Cholesky's method on the upper triangle of `gram`. `factor` needs a spare row."""
    for j in range(size):
        reach[j] = math.sqrt(abs(gram[j, j]))
    for j in range(size):
        row, rest = factor[j], range(uint64(j), uint64(size))
        for k in rest:
            row[k] = gram[j, k]
        for i in range(j):  # a strided column would make numba compile `subtract_rows` twice
            factor[size, i] = factor[i, j]
        subtract_rows(factor, factor[size], j, j, size, row)
        if not held[j] and row[j] <= (SMALLEST_GRAM_PIVOT * reach[j]) ** 2:
            reach[j] = _true_reach(gram, factor, j)
        usable = not held[j] and row[j] > (SMALLEST_GRAM_PIVOT * reach[j]) ** 2
        scale = 1.0 / math.sqrt(row[j]) if usable else 0.0
        carried = reach[j] * scale
        for k in rest:
            row[k] *= scale
            reach[k] += abs(row[k]) * carried


@summing_kernel
def _true_reach(gram: Floats, factor: Floats, j: int) -> float:
    """The length of the combination that leaves column j's pivot, solved for below the diagonal."""
    shares, squares = factor[j], abs(gram[j, j])
    for i in range(j - 1, -1, -1):
        left = factor[i, j]
        for k in range(uint64(i + 1), uint64(j)):
            left -= factor[i, k] * shares[k]
        shares[i] = left / factor[i, i] if factor[i, i] > 0 else 0.0
        squares += shares[i] * shares[i] * abs(gram[i, i])
    return math.sqrt(squares)


@kernel
def subtract_rows(
    rows: Floats, factors: Floats, count: int, first: int, last: int, out: Floats
) -> None:
    """out[first:last] -= factors[:count] @ rows[:count, first:last], four rows at a time."""
    span = range(uint64(first), uint64(last))
    whole = count - count % 4
    for j in range(0, whole, 4):
        a, b, c, d = rows[j], rows[j + 1], rows[j + 2], rows[j + 3]
        fa, fb, fc, fd = factors[j], factors[j + 1], factors[j + 2], factors[j + 3]
        for k in span:
            out[k] = out[k] - fa * a[k] - fb * b[k] - fc * c[k] - fd * d[k]
    for j in range(whole, count):
        a, fa = rows[j], factors[j]
        for k in span:
            out[k] -= fa * a[k]


@kernel
def factor_rows(design: Design, work: Workspace, least_pivot: float) -> None:
    """The same triangle by Givens rotations of the rows: slow, but good to twice the digits."""
    chosen, weight, factor = work.chosen, work.by_row[GRAM_WEIGHT], work.factor
    size, reach = chosen.counts[0], work.by_column[REACH]
    incoming = factor[size]
    for j in range(size):
        for k in range(size):
            factor[j, k] = 0.0
        factor[j, j] = math.sqrt(2.0 * design.ridge[chosen.column[j]])
    for i in range(len(weight)):
        if weight[i] > 0:
            for j in range(size):
                incoming[j] = math.sqrt(weight[i]) * design.matrix.dense[chosen.column[j], i]
            _rotate_in(incoming, 0, size, factor)
    for j in range(size):
        reach[j] = _true_reach(work.gram, factor, j)
        if work.held[j] or factor[j, j] <= least_pivot * reach[j]:
            for k in range(j, size):
                incoming[k], factor[j, k] = factor[j, k], 0.0
            _rotate_in(incoming, j + 1, size, factor)


@kernel
def _rotate_in(incoming: Floats, first: int, size: int, factor: Floats) -> None:
    for j in range(first, size):
        length = math.sqrt(factor[j, j] * factor[j, j] + incoming[j] * incoming[j])
        if length > 0:
            cos, sin = factor[j, j] / length, incoming[j] / length
            for k in range(uint64(j), uint64(size)):
                kept = factor[j, k]
                factor[j, k] = cos * kept + sin * incoming[k]
                incoming[k] = cos * incoming[k] - sin * kept


@summing_kernel
def substitute(work: Workspace, vector: Floats) -> float:
    """Overwrite g with d. Returns the largest equation left unmet, relative to its reach.

    Skipping a pivot is sound only if that column's equation holds without it.
    """
    factor, reach, size = work.factor, work.by_column[REACH], work.chosen.counts[0]
    unmet, worst = work.by_column[UNMET], 0.0
    for j in range(size):
        unmet[j] = -1.0
        if factor[j, j] > 0:
            solved = vector[j] / factor[j, j]
            for k in range(uint64(j + 1), uint64(size)):
                vector[k] -= solved * factor[j, k]
            vector[j] = solved
        else:
            if not work.held[j] and (reach[j] > 0 or vector[j] != 0):
                unmet[j] = abs(vector[j]) / reach[j]
                worst = max(worst, unmet[j])
            vector[j] = 0.0
    for j in range(size - 1, -1, -1):
        if factor[j, j] > 0:
            total = vector[j]
            for k in range(uint64(j + 1), uint64(size)):
                total -= factor[j, k] * vector[k]
            vector[j] = total / factor[j, j]
    return worst
