"""Products of chosen columns with vectors and with each other: where a fit spends its time.

Dense columns go four at a time, so that each loaded value serves several sums. Indices are
unsigned wherever a check for negative ones would stop a loop from vectorising.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from exactlogit.arrays import Floats, Ints
from exactlogit.numerics.kernels.design import Design, Matrix
from exactlogit.numerics.kernels.jit import bundle, kernel, summing_kernel

ROW_BLOCK = 1024  # rows of a Gram product that stay in cache together
GROUP = 4
STRIP = 3  # by a group: twelve sums and their factors fill the sixteen vector registers of AVX2


@bundle
class ColumnSet(NamedTuple):
    """The columns of one fit, dense ones first. Vectors and matrices follow this order."""

    column: Ints  # the design column at each position
    counts: Ints  # all columns, then the dense ones

    @classmethod
    def with_room_for(cls, columns: int) -> "ColumnSet":
        return cls(np.zeros(columns + GROUP, np.int64), np.zeros(2, np.int64))


@kernel
def choose_columns(design: Design, wanted: np.ndarray, chosen: ColumnSet) -> int:
    """Fill `chosen` with the columns flagged in `wanted`, and return their number."""
    size = 0
    for sparse in (False, True):
        chosen.counts[1] = size
        for column in range(len(wanted)):
            if wanted[column] and design.sparse[column] == sparse:
                chosen.column[size] = column
                size += 1
    chosen.counts[0] = size
    return size


@summing_kernel
def dot(a: Floats, b: Floats, size: int) -> float:
    total = 0.0
    for j in range(size):
        total += a[j] * b[j]
    return total


@kernel
def combine(matrix: Matrix, chosen: ColumnSet, factors: Floats, out: Floats) -> None:
    """out = the sum of the chosen columns, each times its factor."""
    x, index, size, dense = matrix.dense, chosen.column, chosen.counts[0], chosen.counts[1]
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(0, dense, GROUP):
        a, b, c, d = x[index[j]], x[index[j + 1]], x[index[j + 2]], x[index[j + 3]]
        fb = factors[j + 1] if j + 1 < dense else 0.0
        fc = factors[j + 2] if j + 2 < dense else 0.0
        fd = factors[j + 3] if j + 3 < dense else 0.0
        fa = factors[j]
        for i in range(len(out)):
            out[i] = out[i] + fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i]
    for j in range(dense, size):
        factor = factors[j]
        for e in _entries(matrix.start, index[j]):
            out[matrix.row[e]] += factor * matrix.value[e]


@summing_kernel
def correlate(matrix: Matrix, chosen: ColumnSet, vector: Floats, out: Floats) -> None:
    """out[j] = chosen column j . vector. `out` needs room for a last, partial group."""
    x, index, size, dense = matrix.dense, chosen.column, chosen.counts[0], chosen.counts[1]
    for j in range(0, dense, GROUP):
        a, b, c, d = x[index[j]], x[index[j + 1]], x[index[j + 2]], x[index[j + 3]]
        sa = sb = sc = sd = 0.0
        for i in range(len(vector)):
            sa += a[i] * vector[i]
            sb += b[i] * vector[i]
            sc += c[i] * vector[i]
            sd += d[i] * vector[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = sa, sb, sc, sd
    for j in range(dense, size):
        total = 0.0
        for e in _entries(matrix.start, index[j]):
            total += matrix.value[e] * vector[matrix.row[e]]
        out[j] = total


@kernel
def weighted_gram(matrix: Matrix, chosen: ColumnSet, weight: Floats, gram: Floats) -> None:
    """The upper triangle of columns diag(weight) columns'. `gram` needs a spare group each way."""
    x, index, size, dense = matrix.dense, chosen.column, chosen.counts[0], chosen.counts[1]
    for j in range(dense):
        for k in range(uint64(j), uint64(dense)):
            gram[j, k] = 0.0
    for first in range(0, len(weight), ROW_BLOCK):
        last = min(first + ROW_BLOCK, len(weight))
        for j in range(0, dense, STRIP):
            for k in range(j, dense, GROUP):
                _add_tile(x, index, j, k, weight, first, last, gram)
    for k in range(dense, size):
        _sparse_products(matrix, index, k, weight, gram)


@summing_kernel
def _add_tile(
    x: Floats, index: Ints, j: int, k: int, weight: Floats, first: int, last: int, gram: Floats
) -> None:
    """The products of the strip of columns from j with the group from k."""
    a, b, c = x[index[j]], x[index[j + 1]], x[index[j + 2]]
    p, q, r, s = x[index[k]], x[index[k + 1]], x[index[k + 2]], x[index[k + 3]]
    ap = aq = ar = as_ = bp = bq = br = bs = cp = cq = cr = cs = 0.0
    for i in range(uint64(first), uint64(last)):
        wa, wb, wc = _times(weight[i], a[i]), _times(weight[i], b[i]), _times(weight[i], c[i])
        ap, bp, cp = ap + wa * p[i], bp + wb * p[i], cp + wc * p[i]
        aq, bq, cq = aq + wa * q[i], bq + wb * q[i], cq + wc * q[i]
        ar, br, cr = ar + wa * r[i], br + wb * r[i], cr + wc * r[i]
        as_, bs, cs = as_ + wa * s[i], bs + wb * s[i], cs + wc * s[i]
    sums = (ap, aq, ar, as_, bp, bq, br, bs, cp, cq, cr, cs)
    for cell in range(STRIP * GROUP):
        gram[uint64(j + cell // GROUP), uint64(k + cell % GROUP)] += sums[cell]


@kernel
def _times(a: float, b: float) -> float:
    """A product that the reordering of sums around it leaves in one piece."""
    return a * b


@kernel
def _sparse_products(matrix: Matrix, index: Ints, k: int, weight: Floats, gram: Floats) -> None:
    """Column k of the Gram matrix, from the nonzeros of the chosen column k."""
    x = matrix.dense
    for j in range(0, k + 1, GROUP):
        a, b, c, d = x[index[j]], x[index[j + 1]], x[index[j + 2]], x[index[j + 3]]
        sa = sb = sc = sd = 0.0
        for e in _entries(matrix.start, index[k]):
            i = matrix.row[e]
            value = weight[i] * matrix.value[e]
            sa, sb, sc, sd = (
                sa + value * a[i],
                sb + value * b[i],
                sc + value * c[i],
                sd + value * d[i],
            )
        gram[j, k], gram[j + 1, k], gram[j + 2, k], gram[j + 3, k] = sa, sb, sc, sd


@kernel
def _entries(starts: Ints, column: int) -> range:
    return range(uint64(starts[column]), uint64(starts[column + 1]))
