"""The data as the kernels read it: standardised, signed by the label, one array row a column."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlogit.arrays import Bools, Floats, Ints, starts_of
from exactlogit.numerics.kernels.jit import aligned_zeros

ROW_PADDING = 32
SPARSE_SHARE = 0.06  # below this share of nonzeros, visiting them beats a vectorised pass


class Design(NamedTuple):
    """The loss sum_i weight_i log(1 + exp(-margin_i)) + sum_j ridge_j beta_j^2.

    margin = offset + beta @ columns. Column 0 is the intercept, and every row is multiplied by
    its label's sign. Rows of weight zero pad the end.
    """

    columns: Floats
    weight: Floats
    offset: Floats
    ridge: Floats
    total_weight: float
    sparse: Bools
    nonzero_start: Ints  # these three hold the sparse columns again, compressed
    nonzero_row: NDArray[np.uint32]
    nonzero_value: Floats

    @classmethod
    def of(cls, columns: Floats, weight: Floats, offset: Floats, ridge: Floats) -> Design:
        """Copy, pad and index signed columns."""
        return cls.of_padded(_padded(columns), weight, offset, ridge)

    @classmethod
    def of_padded(cls, columns: Floats, weight: Floats, offset: Floats, ridge: Floats) -> Design:
        """Index signed columns that were written into `padded_zeros`."""
        counts = np.count_nonzero(columns, axis=1)
        sparse = counts < SPARSE_SHARE * columns.shape[1]
        sparse_columns = columns[sparse]
        which, rows = np.nonzero(sparse_columns)
        compressed = starts_of(counts * sparse), rows.astype(np.uint32), sparse_columns[which, rows]
        return cls(
            columns,
            _padded(weight),
            _padded(offset),
            np.array(ridge, float),
            float(np.sum(weight)),
            sparse,
            *compressed,
        )

    @property
    def n_rows(self) -> int:
        """The number of rows without the padding."""
        return int(np.count_nonzero(self.weight))


def padded_zeros(shape: tuple[int, ...]) -> Floats:
    """Aligned zeros whose last axis is long enough for whole vectors."""
    return aligned_zeros((*shape[:-1], -(-shape[-1] // ROW_PADDING) * ROW_PADDING))


def _padded(values: Floats) -> Floats:
    padded = padded_zeros(values.shape)
    padded[..., : values.shape[-1]] = values
    return padded
