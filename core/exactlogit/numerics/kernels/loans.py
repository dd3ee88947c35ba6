"""Gram matrices of recent fits, which a later fit on some of their columns may borrow.

Any row weights give a dual point, provided that the Gram matrix is theirs. So a loan costs steps
at worst, and never a wrong bound.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint64

from exactlogit.arrays import Floats, Ints
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import aligned_zeros, bundle, kernel
from exactlogit.numerics.kernels.products import ColumnSet

LOANS = 16
FEWEST_ROWS, FEWEST_COLUMNS = 128, 12  # a smaller Gram product costs less than a further step
MOST_COLUMNS = 256


@bundle
class Loans(NamedTuple):
    gram: Floats
    gram_weight: Floats
    position: Ints  # of each design column in the matrix, or -1
    made: Ints

    @classmethod
    def of(cls, design: Design, lends: bool) -> Loans:
        """A tall table has its sample instead, and the fits of a wide one seldom nest."""
        columns, rows = design.columns.shape
        pays = FEWEST_COLUMNS <= columns <= MOST_COLUMNS and rows >= FEWEST_ROWS
        count = LOANS if lends and pays and not len(design.sample.row) else 0
        return cls(
            np.zeros((count, columns, columns)),
            aligned_zeros((count, rows)),
            np.full((count, columns), -1),
            np.zeros(1, np.int64),
        )


@kernel
def lend(loans: Loans, chosen: ColumnSet, gram: Floats, gram_weight: Floats) -> None:
    """Keep this Gram matrix in place of the oldest."""
    number, size = loans.made[0] % LOANS, chosen.counts[0]
    loans.made[0] += 1
    for column in range(loans.position.shape[1]):
        loans.position[number, column] = -1
    for j in range(size):
        loans.position[number, chosen.column[j]] = j
        _copy(gram[j], size, loans.gram[number, j])
    _copy(gram_weight, len(gram_weight), loans.gram_weight[number])


@kernel
def borrow(loans: Loans, chosen: ColumnSet, gram: Floats, gram_weight: Floats) -> bool:
    """Copy from the latest loan that has all the chosen columns, if there is one."""
    size, index = chosen.counts[0], chosen.column
    for age in range(min(loans.made[0], LOANS)):
        number, least = (loans.made[0] - 1 - age) % LOANS, 0
        position = loans.position[number]
        for j in range(size):
            least = min(least, position[index[j]])
        if least == 0:
            for j in range(size):
                row = loans.gram[number, position[index[j]]]
                for k in range(uint64(j), uint64(size)):
                    gram[j, k] = row[uint64(position[uint64(index[k])])]
            _copy(loans.gram_weight[number], len(gram_weight), gram_weight)
            return True
    return False


@kernel
def _copy(values: Floats, size: int, out: Floats) -> None:
    for k in range(size):
        out[k] = values[k]
