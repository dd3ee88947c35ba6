"""Quadratic models of the loss, which steer the search and never prune it.

A tableau is a Hessian swept on the columns that are inside the model. For those its vector holds
the coefficient, and its diagonal the negated variance; for the others, the gradient and the
curvature that is left. Either way vector^2 / (2 |diagonal|) is what switching the column changes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint64

from exactlogit.numerics.kernels import (
    BETA,
    GRADIENT,
    LOWER,
    UPPER,
    Workspace,
    aligned_zeros,
    bundle,
    dot,
    kernel,
    padded_width,
    subtract_rows,
)
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.proof.bounds.minorant import Minorant

# The kinds of tableau that a node has: of its union, of its base, and of its minorant.
UNION, BASE, MINORANT, KINDS = range(4)
NO_MODEL = -1
# Rows of `lines`.
VECTOR, DIAGONAL, SIDE, SCALE, FACTORS, TOTALS = range(6)
# Entries of the row TOTALS. DRIFT is how far the loss has moved since the last real fit, and AGE
# how far since the Hessian was made.
LOSS, DRIFT, AGE, SIZE, SWEEPS = range(5)
INSIDE, OUTSIDE = -1.0, 1.0
DROP_TRIAL, GAIN_TRIAL, N_TRIALS = range(3)  # the numbers of the tableaus that serve as trials
DAMPING = 1e-7  # of the intercept's curvature: it lets dependent columns be swept
PINNING = 100.0  # the same, for a coefficient that is pressed against a bound and will stay there


@bundle
class Tableaus(NamedTuple):
    """Numbered tableaus. A *trial* is one whose matrix holds only the sweeps that it has made on
    top of another, which costs a row for each sweep instead of a whole matrix.
    """

    matrix: Floats
    lines: Floats
    column: Ints  # the design column at each position

    @classmethod
    def with_room_for(cls, count: int, columns: int) -> Tableaus:
        width = padded_width(columns)
        return cls(
            aligned_zeros((count, width, width)),
            aligned_zeros((count, 6, width)),
            np.zeros((count, width), np.int64),
        )

    def widened(self, columns: int) -> Tableaus:
        wider = Tableaus.with_room_for(len(self.column), columns)
        for new, old in zip(wider, self, strict=True):
            new[tuple(map(slice, old.shape))] = old
        return wider

    def copy_minorant(self, number: int, minorant: Minorant) -> None:
        size, lines = len(minorant.columns), self.lines[number]
        self.matrix[number, :size, :size] = minorant.matrix
        self.column[number, :size] = minorant.columns
        lines[VECTOR, :size], lines[SIDE, :size] = minorant.linear, OUTSIDE
        lines[DIAGONAL, :size] = minorant.matrix.diagonal() + 1e-9 * minorant.matrix[0, 0]
        lines[TOTALS, [LOSS, SIZE]] = minorant.constant, size

    def coefficients(self, number: int, columns: int) -> Floats:
        """By design column, and all zero for NO_MODEL."""
        beta, lines = np.zeros(columns), self.lines[number]
        if number != NO_MODEL:
            inside = np.flatnonzero(lines[SIDE, : int(lines[TOTALS, SIZE])] == INSIDE)
            beta[self.column[number, inside]] = lines[VECTOR, inside]
        return beta


@kernel
def size_of(tableaus: Tableaus, number: int) -> int:
    return int(tableaus.lines[number, TOTALS, SIZE])


@kernel
def loss_of(tableaus: Tableaus, number: int) -> float:
    return tableaus.lines[number, TOTALS, LOSS]


@kernel
def fill(tableaus: Tableaus, number: int, work: Workspace, loss: float) -> None:
    """Start a tableau, with every column outside, from the expansion that `work` holds."""
    size, matrix, lines = work.chosen.counts[0], tableaus.matrix[number], tableaus.lines[number]
    beta, gradient = work.by_column[BETA], work.by_column[GRADIENT]
    for j in range(size):
        for k in range(uint64(j), uint64(size)):
            matrix[j, k] = matrix[k, j] = work.gram[j, k]
    for j in range(size):
        edge = work.by_column[UPPER if gradient[j] > 0 else LOWER, j]
        damping = (PINNING if abs(beta[j] - edge) < 1e-12 else DAMPING) * (work.gram[0, 0] + 1e-3)
        pull = dot(matrix[j], beta, size) + damping * beta[j]
        loss += beta[j] * (gradient[j] + 0.5 * pull)
        lines[VECTOR, j], lines[DIAGONAL, j] = gradient[j] + pull, matrix[j, j] + damping
        lines[SIDE, j], tableaus.column[number, j] = OUTSIDE, work.chosen.column[j]
    lines[TOTALS, LOSS], lines[TOTALS, SIZE] = loss, size


@kernel
def recentre(tableaus: Tableaus, number: int, work: Workspace, loss: float) -> None:
    """Keep a tableau's Hessian, and move it to the fit of all its columns that `work` holds."""
    size, matrix, lines = work.chosen.counts[0], tableaus.matrix[number], tableaus.lines[number]
    beta, gradient, vector = work.by_column[BETA], work.by_column[GRADIENT], lines[VECTOR]
    for j in range(size):
        vector[j], matrix[j, j] = beta[j], lines[DIAGONAL, j]
    subtract_rows(matrix, gradient, size, 0, size, vector)
    lines[TOTALS, LOSS] = loss - 0.5 * (dot(gradient, vector, size) - dot(gradient, beta, size))
    lines[TOTALS, DRIFT] = 0.0


@kernel
def read_coefficients(tableaus: Tableaus, has_trial: bool, beta: Floats) -> None:
    """A start for a fit, by design column: the first trial's coefficients, or else zeros."""
    for column in range(len(beta)):
        beta[column] = 0.0
    for j in range(size_of(tableaus, DROP_TRIAL) if has_trial else 0):
        if tableaus.lines[DROP_TRIAL, SIDE, j] == INSIDE:
            beta[tableaus.column[DROP_TRIAL, j]] = tableaus.lines[DROP_TRIAL, VECTOR, j]


@kernel
def hidden_loss(tableaus: Tableaus, trial: int, values: Floats) -> float:
    """About what the bounds in `values` would add to the loss, since sweeps ignore them."""
    lines, total = tableaus.lines[trial], 0.0
    for j in range(size_of(tableaus, trial)):
        if lines[SIDE, j] == INSIDE:
            column, beta = tableaus.column[trial, j], lines[VECTOR, j]
            beyond = max(beta - values[UPPER, column], values[LOWER, column] - beta, 0.0)
            total += 0.5 * beyond * beyond / (abs(lines[DIAGONAL, j]) + 1e-12)
    return total


@kernel
def begin_trial(tableaus: Tableaus, source: int, trial: int) -> None:
    old, new = tableaus.lines[source], tableaus.lines[trial]
    for j in range(size_of(tableaus, source)):
        new[VECTOR, j], new[DIAGONAL, j], new[SIDE, j] = (
            old[VECTOR, j],
            old[DIAGONAL, j],
            old[SIDE, j],
        )
        tableaus.column[trial, j] = tableaus.column[source, j]
    for entry in (LOSS, DRIFT, AGE, SIZE):
        new[TOTALS, entry] = old[TOTALS, entry]
    new[TOTALS, SWEEPS] = 0


@kernel
def sweep(tableaus: Tableaus, source: int, trial: int, position: int) -> None:
    """Switch one column in or out of a trial."""
    lines, sweeps, size = tableaus.lines[trial], tableaus.matrix[trial], size_of(tableaus, trial)
    vector, diagonal, done = lines[VECTOR], lines[DIAGONAL], int(lines[TOTALS, SWEEPS])
    line, side, original = sweeps[done], lines[SIDE, position], tableaus.matrix[source, position]
    for k in range(size):
        line[k] = original[k]
    for earlier in range(done):
        lines[FACTORS, earlier] = sweeps[earlier, position] * lines[SCALE, earlier]
    subtract_rows(sweeps, lines[FACTORS], done, 0, size, line)
    pivot = side * max(side * diagonal[position], 1e-12)
    line[position] = pivot - side
    ratio, scale = vector[position] / pivot, 1.0 / pivot
    change = -0.5 * ratio * vector[position]
    for k in range(size):
        vector[k] -= line[k] * ratio
        diagonal[k] -= line[k] * line[k] * scale
    diagonal[position], lines[SIDE, position], lines[SCALE, done] = -scale, -side, scale
    lines[TOTALS, LOSS] += change
    lines[TOTALS, DRIFT] += abs(change)
    lines[TOTALS, AGE] += abs(change)
    lines[TOTALS, SWEEPS] += 1


@kernel
def follow(tableaus: Tableaus, source: int, trial: int, wanted: Bools) -> None:
    """Make a trial in which just the wanted columns are inside."""
    begin_trial(tableaus, source, trial)
    for j in range(size_of(tableaus, trial)):
        if wanted[tableaus.column[trial, j]] != (tableaus.lines[trial, SIDE, j] == INSIDE):
            sweep(tableaus, source, trial, j)


@kernel
def commit(tableaus: Tableaus, source: int, trial: int, target: int, kept: Bools) -> None:
    """Turn a trial into a whole tableau on the `kept` columns. `target` may be `source`."""
    lines, sweeps, matrix = tableaus.lines[trial], tableaus.matrix[trial], tableaus.matrix[target]
    done, position, size = int(lines[TOTALS, SWEEPS]), tableaus.column[target], 0
    for j in range(size_of(tableaus, trial)):
        if kept[tableaus.column[trial, j]]:
            position[size] = j
            size += 1
    for j in range(size):
        _gather(tableaus.matrix[source, position[j]], position, size, matrix[j])
    for earlier in range(done):
        _gather(sweeps[earlier], position, size, sweeps[earlier])
    for line in (VECTOR, DIAGONAL, SIDE):
        _gather(lines[line], position, size, tableaus.lines[target, line])
    for j in range(size):
        for earlier in range(done):
            lines[FACTORS, earlier] = sweeps[earlier, j] * lines[SCALE, earlier]
        subtract_rows(sweeps, lines[FACTORS], done, 0, size, matrix[j])
        position[j] = tableaus.column[trial, position[j]]
    for entry in (LOSS, DRIFT, AGE):
        tableaus.lines[target, TOTALS, entry] = lines[TOTALS, entry]
    tableaus.lines[target, TOTALS, SIZE] = size


@kernel
def _gather(values: Floats, position: Ints, size: int, out: Floats) -> None:
    for k in range(size):
        out[k] = values[uint64(position[k])]
