"""Array types and functions shared by every layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
"""A NumPy array of doubles."""
Ints = NDArray[np.int64]
"""A NumPy array of 64-bit integers, such as positions."""
Bools = NDArray[np.bool_]
"""A NumPy array of flags."""

ROW_TOLERANCE = 1e-9
"""A row over the selection holds if it is violated by no more than this share of its scale."""


class SparseRows(NamedTuple):
    """Rows in CSR form. Kernels can read it, and it spares a run the import of scipy.sparse."""

    indptr: Ints
    indices: Ints
    data: Floats

    @classmethod
    def rectangular(cls, columns: ArrayLike, values: ArrayLike) -> SparseRows:
        """Rows from two arrays that broadcast to (rows, entries a row). Zeros are left out."""
        columns, values = np.broadcast_arrays(np.atleast_2d(columns), np.asarray(values, float))
        kept = values != 0
        return cls(starts_of(kept.sum(axis=1)), columns[kept].astype(np.int64), values[kept])

    @classmethod
    def from_scipy(cls, matrix: Any) -> SparseRows:
        rows = matrix.tocsr()
        return cls(
            rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(float)
        )

    @classmethod
    def stack(cls, parts: Sequence[SparseRows]) -> SparseRows:
        none = np.empty(0, np.int64)
        return cls(
            starts_of(np.concatenate([none, *(np.diff(part.indptr) for part in parts)])),
            np.concatenate([none, *(part.indices for part in parts)]),
            np.concatenate([np.empty(0), *(part.data for part in parts)]),
        )

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def row_of_entries(self) -> Ints:
        return owners_of(self.indptr)

    def take(self, kept: Bools) -> SparseRows:
        entries = kept[self.row_of_entries()]
        starts = starts_of(np.diff(self.indptr)[kept])
        return SparseRows(starts, self.indices[entries], self.data[entries])

    def largest(self) -> Floats:
        """The size of each row's largest value."""
        sizes = np.zeros(self.n_rows)
        np.maximum.at(sizes, self.row_of_entries(), np.abs(self.data))
        return sizes

    def times(self, x: ArrayLike) -> Floats:
        products = self.data * np.asarray(x)[self.indices]
        return np.bincount(self.row_of_entries(), products, self.n_rows).astype(float)

    def to_scipy(self, n_columns: int) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(self.n_rows, n_columns))


def one_sided(rows: SparseRows, lower: Floats, upper: Floats) -> tuple[SparseRows, Floats]:
    """The finite sides of lower <= rows.z <= upper, as rows.z <= limit with the tolerance."""
    both = SparseRows.stack([rows, rows._replace(data=-rows.data)])
    limit = np.concatenate([upper, -lower])
    finite = limit < np.inf
    rows = both.take(finite)
    return rows, limit[finite] + ROW_TOLERANCE * rows.largest()


def logistic(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 700)))


def is_binary(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def starts_of(lengths: ArrayLike) -> Ints:
    """Where consecutive runs of these lengths start, followed by where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def owners_of(starts: Ints) -> Ints:
    """For each position, the run that holds it. The inverse of `starts_of`."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))
