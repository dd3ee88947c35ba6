"""The bound that a minorant gives: its least value over a node's columns."""

import math

from numpy import uint64

from exactlogit.numerics import Design
from exactlogit.numerics.kernels import (
    BETA,
    GRADIENT,
    PRESSURE,
    SAFETY,
    STEP,
    Workspace,
    dot,
    flow_kernel,
    kernel,
    newton_step,
)
from exactlogit.plugin import Floats, Ints
from exactlogit_backends.native.kernels.tableau import CAP, LOSS, TOTALS, VECTOR, Tableaus, size_of


@flow_kernel
def minorant_bound(
    design: Design, work: Workspace, tableaus: Tableaus, number: int, position: Ints, beta: Floats
) -> float:
    """Minimise over the columns that `work` has loaded. `beta` receives their coefficients.

    Sweeps only found the start. The bound comes from a fresh solve, which carries none of their
    rounding and checks its own equations.
    """
    value, magnitude = expand_minorant(work, tableaus, number, position)
    size, columns = work.chosen.counts[0], work.by_column
    if not newton_step(design, work, columns[STEP], magnitude, False):
        return 0.0
    for j in range(size):
        beta[work.chosen.column[j]] = columns[BETA, j] + columns[STEP, j]
    twice_gain = dot(columns[GRADIENT], columns[STEP], size)
    twice_gain += dot(columns[PRESSURE], columns[STEP], size)
    least = value - 0.5 * SAFETY * twice_gain - 1e-13 * magnitude
    return min(least, tableaus.lines[number, TOTALS, CAP])


@kernel
def expand_minorant(
    work: Workspace, tableaus: Tableaus, number: int, position: Ints
) -> tuple[float, float]:
    """Set the gradient and Gram matrix. Returns the value, and the size of the terms in it."""
    size, index, beta = work.chosen.counts[0], work.chosen.column, work.by_column[BETA]
    for j in range(size_of(tableaus, number)):
        position[tableaus.column[number, j]] = j
    value, spread = tableaus.lines[number, TOTALS, LOSS], 0.0
    for j in range(size):
        row = tableaus.matrix[number, position[index[j]]]
        for k in range(size):
            work.gram[j, k] = row[uint64(position[uint64(index[k])])]
        linear, pull = (
            tableaus.lines[number, VECTOR, position[index[j]]],
            dot(work.gram[j], beta, size),
        )
        work.by_column[GRADIENT, j] = linear - pull
        value += beta[j] * (0.5 * pull - linear)
        spread += abs(beta[j]) * math.sqrt(work.gram[j, j])
    return value, spread * spread + abs(value)
