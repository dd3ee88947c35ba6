"""The memory of one running fit. Each thread owns a workspace and reuses it for every fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import aligned_zeros
from exactlogit.numerics.kernels.products import GROUP, ColumnSet
from exactlogit.runtime.memory import require_memory

# Rows of `Workspace.by_row`. The first three are what `evaluate_rows` writes.
LOSS, MISS, CURVATURE, MARGIN, PULL, METRIC, SHIFT, DUAL_SHIFT = range(8)
# Rows of `Workspace.by_column`, which follow the order of `Workspace.chosen`.
BETA, LOWER, UPPER, GRADIENT, STEP, DUAL_STEP, TARGET, PRESSURE, REACH, SLOPE = range(10)
UNMET, TRAVEL, BLEND, CORRECTION, PRODUCT, OLD_DIAGONAL, ONE_ROW = range(10, 17)
# Entries of `Workspace.tally`.
FITS, GRAMS, STEPS, ROTATIONS = range(4)


class Workspace(NamedTuple):
    """MISS is a row's probability of the wrong label. PULL and METRIC are its weighted shares of
    GRADIENT (the loss's, negated) and of `gram`; both are 0 for a row that is left out. SHIFT is
    the change in the margins that STEP makes, SLOPE the gradient that is left after it, and
    PRESSURE the slope of a held column. UNMET is what a skipped column's equation lacks, relative
    to its REACH, and negative for any other. TRAVEL is how far a coefficient has come from zero.
    """

    chosen: ColumnSet
    by_row: Floats
    by_sampled_row: Floats
    by_column: Floats
    gram: Floats
    factor: Floats
    held: Bools  # columns that the step leaves at a bound
    tally: Ints
    halt: Bools  # one flag, which another thread may raise to end a fit early

    @classmethod
    def of(cls, design: Design, columns: int, halt: Bools | None = None) -> Workspace:
        """Room for fits of up to `columns` columns."""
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
            np.zeros(4, np.int64),
            np.zeros(1, bool) if halt is None else halt,
        )

    @property
    def capacity(self) -> int:
        return len(self.chosen.column) - GROUP


def padded_width(columns: int) -> int:
    """A row length of an odd number of cache lines, so that rows do not evict each other."""
    return (-(-columns // 8) | 1) * 8
