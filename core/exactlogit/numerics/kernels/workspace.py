"""The memory of one running fit. Each thread owns a workspace and reuses it for every fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import aligned_zeros, bundle
from exactlogit.numerics.kernels.loans import Loans
from exactlogit.numerics.kernels.products import GROUP, ColumnSet
from exactlogit.runtime.memory import require_memory

# Rows of `Workspace.by_row`. The first three are what `evaluate_rows` writes.
(
    LOSS,
    MISS,  # the probability of the wrong label
    CURVATURE,
    MARGIN,
    RESIDUAL,  # the row's weighted share of GRADIENT, or 0 if it is left out
    GRAM_WEIGHT,  # and its share of `gram`
    SHIFT,  # the change in the margin that STEP makes
    DUAL_SHIFT,  # the same for any other step
) = range(8)
# Rows of `Workspace.by_column`, which follow the order of `Workspace.chosen`.
(
    BETA,
    LOWER,
    UPPER,
    GRADIENT,  # the loss's, negated
    STEP,
    DUAL_STEP,  # the step without the rows that STEP takes out of [0, 1]
    TARGET,  # the further step that is best for the columns not held
    MULTIPLIER,  # the slope of a column that is held at a bound
    REACH,  # the norm that was cancelled to obtain the column's pivot
    SLOPE,  # the gradient that is left after the step so far
    UNMET,  # what a skipped column's equation lacks, over its REACH; negative for any other
    TRAVEL,  # how far the coefficient has come from zero
    BLEND,
    CORRECTION,
    PRODUCT,
    OLD_DIAGONAL,
    ONE_ROW,
) = range(17)
# Entries of `Workspace.tally`. A step that goes back to the rows for a pivot counts as ROTATIONS.
FITS, GRAMS, STEPS, ROTATIONS = range(4)


@bundle
class Workspace(NamedTuple):
    chosen: ColumnSet
    by_row: Floats
    by_sampled_row: Floats
    by_column: Floats
    gram: Floats
    factor: Floats
    held: Bools  # columns that the step leaves at a bound
    loans: Loans
    tally: Ints
    halt: Bools  # one flag, which another thread may raise to end a fit early

    @classmethod
    def of(
        cls, design: Design, columns: int, halt: Bools | None = None, lends: bool = False
    ) -> Workspace:
        """Room for fits of up to `columns` columns. If it `lends`, the design must not change."""
        room = padded_width(columns + GROUP)
        require_memory(16 * room**2, f"A fit of {columns:,} columns")
        return cls(
            ColumnSet.with_room_for(columns),
            aligned_zeros((8, len(design.weight))),
            aligned_zeros(design.sample.matrix.dense.shape[1]),
            aligned_zeros((17, room)),
            aligned_zeros((room, room)),
            aligned_zeros((room, room)),
            np.zeros(room, bool),
            Loans.of(design, lends),
            np.zeros(4, np.int64),
            np.zeros(1, bool) if halt is None else halt,
        )

    @property
    def capacity(self) -> int:
        return len(self.chosen.column) - GROUP


def padded_width(columns: int) -> int:
    """A row length of an odd number of cache lines, so that rows do not evict each other."""
    return (-(-columns // 8) | 1) * 8
