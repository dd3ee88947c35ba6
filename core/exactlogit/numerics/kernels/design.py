"""The data as the kernels read it: standardised, signed by the label, one array row a column."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from exactlogit.arrays import Bools, Floats, Ints, starts_of
from exactlogit.numerics.kernels.jit import aligned_zeros, bundle
from exactlogit.numerics.loss import row_loss

ROW_PADDING = 32
SPARSE_SHARE = 0.06  # below this share of nonzeros, visiting them beats a vectorised pass
WILD_RATIO = 100.0
# Rows of `Design.extent`: a column's weighted sum of sizes, its `ordinary_size`, and what a fit
# is charged for it if it has been snapped.
MASS, ORDINARY_SIZE, SNAP_CHARGE = range(3)


@bundle
class Matrix(NamedTuple):
    """Padded columns, and the sparse ones among them again, compressed."""

    dense: Floats
    start: Ints
    row: NDArray[np.uint32]
    value: Floats

    @classmethod
    def of(cls, columns: Floats, sparse: Bools) -> Matrix:
        rows = [np.flatnonzero(columns[j]) for j in np.flatnonzero(sparse)]
        counts = np.zeros(len(columns), np.int64)
        counts[sparse] = [len(each) for each in rows]
        row = np.concatenate([np.empty(0, np.int64), *rows]).astype(np.uint32)
        value = columns[np.repeat(np.arange(len(columns)), counts), row]
        return cls(columns, starts_of(counts), row, value)


@bundle
class Sample(NamedTuple):
    """Rows whose curvatures, each times its `boost`, stand in for those of all the rows."""

    matrix: Matrix
    row: Ints
    boost: Floats

    @classmethod
    def of(cls, columns: Floats, sparse: Bools, rows: Ints, boost: Floats) -> Sample:
        return cls(Matrix.of(_padded(columns[:, rows]), sparse), rows, boost)


@bundle
class Design(NamedTuple):
    """The loss sum_i weight_i log(1 + exp(-margin_i)) + sum_j ridge_j beta_j^2.

    margin = offset + beta @ columns. Column 0 is the intercept, and every row is multiplied by
    its label's sign. Rows of weight zero pad the end. The sample is empty unless one was drawn.
    """

    matrix: Matrix
    weight: Floats
    offset: Floats
    ridge: Floats
    total_weight: float
    null_intercept: float  # the labels' log-odds, and the loss with that intercept alone
    null_loss: float
    sparse: Bools
    extent: Floats
    sample: Sample

    @classmethod
    def of(cls, columns: Floats, weight: Floats, offset: Floats, ridge: Floats) -> Design:
        """Copy, pad and index signed columns."""
        return cls.of_padded(_padded(columns), weight, offset, ridge)

    @classmethod
    def of_padded(cls, columns: Floats, weight: Floats, offset: Floats, ridge: Floats) -> Design:
        """Index signed columns that were written into `padded_zeros`."""
        sparse = np.count_nonzero(columns, axis=1) < SPARSE_SHARE * columns.shape[1]
        weight, offset, sign = _padded(weight), _padded(offset), columns[0]
        log_odds = float(np.log((weight @ (sign > 0) + 1e-9) / (weight @ (sign < 0) + 1e-9)))
        return cls(
            Matrix.of(columns, sparse),
            weight,
            offset,
            np.array(ridge, float),
            float(np.sum(weight)),
            log_odds,
            float(weight @ row_loss(offset + log_odds * sign)),
            sparse,
            _extents(columns, weight),
            Sample.of(columns[:0], sparse[:0], np.empty(0, np.int64), np.empty(0)),
        )

    @property
    def columns(self) -> Floats:
        return self.matrix.dense

    @property
    def n_rows(self) -> int:
        """The number of rows without the padding."""
        return int(np.count_nonzero(self.weight))

    def margins(self, beta: Floats) -> Floats:
        """Each row's margin, with the padding."""
        return self.offset + beta @ self.columns

    def loss_at(self, beta: Floats) -> float:
        return float(self.weight @ row_loss(self.margins(beta)) + self.ridge @ beta**2)

    def realigned(self) -> Design:
        """A copy for after pickling, which loses the alignment that makes vector loads fast."""
        copy = Design.of(self.columns, self.weight, self.offset, self.ridge)
        return copy._replace(extent=self.extent).sampled(*self.sample[1:])

    def sampled(self, rows: Ints, boost: Floats) -> Design:
        return self._replace(sample=Sample.of(self.columns, self.sparse, rows, boost))


@register_jitable
def stiffness_share(design: Design) -> float:
    """How far a steering model should stiffen rows that lie far on the right side.

    Moves are short on a tall table, where stiffness would only swamp a rare event's curvature.
    """
    return min(3000 / len(design.weight) + design.null_loss / design.total_weight, 1.0)


def ordinary_size(sizes: Floats, unit: float) -> float:
    """The size of a column's ordinary values: `unit`, unless wild ones have set that.

    Values are ordinary if they lie far under the others, and are many or stand apart from them.
    """
    sizes = sizes[sizes > 0]
    while len(small := sizes[sizes < unit / WILD_RATIO]):
        if len(small) < len(sizes) / 4 and small.max() > unit / WILD_RATIO**2:
            break
        sizes, unit = small, float(small.max())
    return unit


def _extents(columns: Floats, weight: Floats) -> Floats:
    extents = [(sizes @ weight, ordinary_size(sizes, 1.0), 0) for sizes in map(np.abs, columns)]
    return np.array(extents).T.copy()


def padded_zeros(shape: tuple[int, ...]) -> Floats:
    """Aligned zeros whose last axis is long enough for whole vectors."""
    return aligned_zeros((*shape[:-1], -(-shape[-1] // ROW_PADDING) * ROW_PADDING))


def _padded(values: Floats) -> Floats:
    padded = padded_zeros(values.shape)
    padded[..., : values.shape[-1]] = values
    return padded
