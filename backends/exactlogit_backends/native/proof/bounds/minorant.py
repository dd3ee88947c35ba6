"""A quadratic that lies below the loss wherever the loss is under a cap.

It bounds every node below the one it was built at, at a cost that does not grow with the rows.
`enclose_level_set` finds it. Here it is stored, and minimised over a node's columns.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import uint64

from exactlogit.numerics import Design, Fit, Growth, enclose_level_set
from exactlogit.numerics.kernels import (
    BETA,
    GRADIENT,
    MULTIPLIER,
    SAFETY,
    STEP,
    Workspace,
    bundle,
    dot,
    gradient_noise,
    kernel,
    newton_step,
    skipped_charge,
)
from exactlogit.plugin import Bools, Floats, Ints

# With under 60% of the loss's curvature, the tree grows more than fits cost.
GROWTH = Growth(least_tightness=0.6, most_rounds=6, overshoot=(1.15, 0.2), negligible_pull=1e-9)
ROUNDING = 1e-13  # of the size of the terms in the quadratic's value
NOISE = 100.0  # times a fit's; the rows have already shown every flat direction to be exact


@dataclass(frozen=True, eq=False)
class Minorant:
    """loss >= min(cap, constant - linear.beta + beta'(matrix)beta / 2) on these columns."""

    columns: Ints
    matrix: Floats
    linear: Floats
    constant: float
    cap: float


def build_minorant(
    design: Design, wanted: Bools, fit: Fit, box: tuple[Floats, Floats], cap: float, halt: Bools
) -> Minorant | None:
    """A minorant within the box, anchored at a fit under the cap. None if it would be too loose."""
    found = enclose_level_set(design, wanted, fit, box, cap, GROWTH, halt.item)
    if found is None:
        return None
    anchor, matrix = found.anchor, found.matrix
    beta, pull = anchor.beta, matrix @ anchor.beta
    rounding = ROUNDING * (anchor.loss + (np.abs(beta) @ np.sqrt(matrix.diagonal())) ** 2)
    constant = anchor.loss + beta @ (anchor.gradient + 0.5 * pull) - rounding
    return Minorant(np.flatnonzero(wanted), matrix, anchor.gradient + pull, constant, cap)


@bundle
class Minorants(NamedTuple):
    """One for each level of a stack, as the kernels read them."""

    matrix: Floats
    position: Ints  # of each design column in the matrix
    linear: Floats  # by design column
    constant: Floats
    cap: Floats

    @classmethod
    def with_room_for(cls, depth: int, width: int, columns: int) -> Minorants:
        position, linear = np.zeros((depth, columns), np.int64), np.zeros((depth, columns))
        return cls(np.zeros((depth, width, width)), position, linear, *np.zeros((2, depth)))

    def widened(self, width: int) -> Minorants:
        depth, old, _ = self.matrix.shape
        matrix = np.zeros((depth, width, width))
        matrix[:, :old, :old] = self.matrix
        return self._replace(matrix=matrix)

    def store(self, level: int, minorant: Minorant) -> None:
        size = len(minorant.columns)
        self.matrix[level, :size, :size] = minorant.matrix
        self.position[level, minorant.columns] = np.arange(size)
        self.linear[level, minorant.columns] = minorant.linear
        self.constant[level], self.cap[level] = minorant.constant, minorant.cap


@kernel
def minorant_bound(
    design: Design, work: Workspace, minorants: Minorants, level: int, beta: Floats
) -> float:
    """Minimise over the columns that `work` has loaded. `beta` receives their coefficients."""
    value, magnitude = expand_minorant(work, minorants, level)
    size, columns = work.chosen.counts[0], work.by_column
    if not newton_step(design, work, columns[STEP], NOISE * gradient_noise(magnitude), False):
        return 0.0
    for j in range(size):
        beta[work.chosen.column[j]] = columns[BETA, j] + columns[STEP, j]
    twice_gain = dot(columns[GRADIENT], columns[STEP], size)
    twice_gain += dot(columns[MULTIPLIER], columns[STEP], size)
    least = min(value - 0.5 * SAFETY * twice_gain - ROUNDING * magnitude, minorants.cap[level])
    return least - skipped_charge(design, work, least)


@kernel
def expand_minorant(work: Workspace, minorants: Minorants, level: int) -> tuple[float, float]:
    """Set the gradient and Gram matrix. Returns the value, and the size of the terms in it."""
    size, index, beta = work.chosen.counts[0], work.chosen.column, work.by_column[BETA]
    position, value, spread = minorants.position[level], minorants.constant[level], 0.0
    for j in range(size):
        row = minorants.matrix[level, position[index[j]]]
        for k in range(size):
            work.gram[j, k] = row[uint64(position[uint64(index[k])])]
        linear, pull = minorants.linear[level, index[j]], dot(work.gram[j], beta, size)
        work.by_column[GRADIENT, j] = linear - pull
        value += beta[j] * (0.5 * pull - linear)
        spread += abs(beta[j]) * math.sqrt(work.gram[j, j])
    return value, spread * spread + abs(value)
