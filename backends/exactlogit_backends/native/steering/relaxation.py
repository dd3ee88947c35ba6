"""Solves the perspective relaxation by Newton's method, to find margins with a good `worth_bound`.

It is the fit whose ridge is shared out: the largest coefficients pay it in full, and the rest pay
(their summed sizes)^2 / (picks left). It takes one ridge for all the columns.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design
from exactlogit.numerics.kernels import (
    BETA,
    GRADIENT,
    LOWER,
    MARGIN,
    SHIFT,
    STEP,
    TARGET,
    UPPER,
    Workspace,
    bundle,
    combine,
    evaluate_rows,
    expand,
    gradient_noise,
    kernel,
    load_columns,
    newton_step,
)
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.bounds.worth import Worths
from exactlogit_backends.native.proof.prover import Prover
from exactlogit_backends.native.proof.relaxed import apply_worths

MOST_ROUNDS = 40
MOST_HALVINGS = 30
ENTERING = 5  # columns that may join in one round
DAMPING = 1e-4  # of the ridge, for columns that share theirs


@bundle
class Relaxation(NamedTuple):
    worths: Worths
    starts: Floats  # coefficients for each level of the stack
    active: Bools  # the design columns in the fit
    side: Floats  # by position in the fit: the sign of a column that shares the ridge, or else 0
    most: int  # the size limit
    width: int  # the most columns that a fit has room for, which is more

    @classmethod
    def of(cls, columns: int, depth: int, most: int, width: int) -> Relaxation:
        worths, starts = Worths.with_room_for(columns), np.zeros((depth, columns))
        return cls(worths, starts, np.zeros(columns, bool), np.zeros(columns), most, width)


@kernel
def relax(prover: Prover, relaxed: Relaxation, picks: int, cutoff: float) -> None:
    """Bound the node that has been posed. `prover.values` holds the start and the box."""
    design, work, values = prover.design, prover.work, prover.values
    loss = _place(design, work, relaxed, values)
    paid, level, _ = _share_ridge(design, work, relaxed, picks)
    value = loss + paid
    for round_ in range(MOST_ROUNDS):
        bound = apply_worths(prover, relaxed.worths, picks, loss, cutoff)
        hopeless = round_ > 0 and value - bound < cutoff - value
        if bound > cutoff or hopeless or value - bound < 1e-7 or work.halt[0]:
            break
        _load_with_newcomers(design, work, relaxed, values, level)
        expand(design, work, 0.0, 0.0, False)
        _add_shared_ridge(design, work, relaxed, picks)
        newton_step(design, work, work.by_column[STEP], gradient_noise(loss), False)
        loss, value, level = _descend(design, work, relaxed, picks, value)
        for j in range(work.chosen.counts[0]):
            values[BETA, work.chosen.column[j]] = work.by_column[BETA, j]


@kernel
def _place(design: Design, work: Workspace, relaxed: Relaxation, values: Floats) -> float:
    """Set the margins at the start, and return their loss."""
    _load_with_newcomers(design, work, relaxed, values, np.inf)
    margin = work.by_row[MARGIN]
    combine(design.matrix, work.chosen, work.by_column[BETA], margin)
    for i in range(len(margin)):
        margin[i] += design.offset[i]
    return evaluate_rows(design.weight, margin, margin, 0.0, work.by_row)


@kernel
def _load_with_newcomers(
    design: Design, work: Workspace, relaxed: Relaxation, values: Floats, level: float
) -> None:
    """Load the columns in use, and the worthiest of those whose worth is above `level`."""
    active, worths, room = relaxed.active, relaxed.worths, relaxed.width
    for column in range(len(active)):
        active[column] = worths.forced[column]
        room -= active[column]
    for column in range(len(active)):
        if values[BETA, column] != 0 and not active[column]:
            active[column] = worths.allowed[column] & (room > 0)
            values[BETA, column] *= active[column]
            room -= active[column]
    for _ in range(min(ENTERING, room)):
        best, most = -1, level
        for column in range(len(active)):
            if abs(worths.worth[column]) > most and worths.allowed[column] and not active[column]:
                best, most = column, abs(worths.worth[column])
        if best < 0:
            break
        active[best] = True
    load_columns(design, work, active, values)


@kernel
def _share_ridge(
    design: Design, work: Workspace, relaxed: Relaxation, picks: int
) -> tuple[float, float, int]:
    """Set `side`. Returns the ridge paid, the worth of those that share it, and their picks."""
    size, beta, side = work.chosen.counts[0], work.by_column[BETA], relaxed.side
    ridge, shared, squares = design.ridge[-1], 0.0, 0.0
    for j in range(size):
        column = work.chosen.column[j]
        lean = beta[j] if beta[j] != 0 else relaxed.worths.worth[column]
        side[j] = 0.0 if relaxed.worths.forced[column] else math.copysign(1.0, lean)
        shared += side[j] * beta[j]
    while picks > 1:
        largest = 0
        for j in range(size):
            largest = j if side[j] * beta[j] > side[largest] * beta[largest] else largest
        if largest == 0 or abs(beta[largest]) * picks <= shared:
            break
        side[largest], picks, shared = 0.0, picks - 1, shared - abs(beta[largest])
    for j in range(1, size):
        squares += 0.0 if side[j] else beta[j] * beta[j]
    picks = max(picks, 1)
    return ridge * (squares + shared * shared / picks), ridge * (shared / picks) ** 2, picks


@kernel
def _add_shared_ridge(design: Design, work: Workspace, relaxed: Relaxation, picks: int) -> None:
    """In the expansion, put the shared ridge in place of the sharers' own. They keep their sign."""
    _, level, picks = _share_ridge(design, work, relaxed, picks)
    size, columns, side = work.chosen.counts[0], work.by_column, relaxed.side
    ridge = design.ridge[-1]
    slope = math.sqrt(ridge * level)
    for j in range(size):
        if side[j]:
            columns[GRADIENT, j] += 2 * (ridge * columns[BETA, j] - side[j] * slope)
            columns[LOWER if side[j] > 0 else UPPER, j] = 0.0
            work.gram[j, j] -= (2 - DAMPING) * ridge
            for k in range(j, size):
                work.gram[j, k] += 2 * ridge / picks * side[j] * side[k]


@kernel
def _descend(
    design: Design, work: Workspace, relaxed: Relaxation, picks: int, before: float
) -> tuple[float, float, float]:
    """Take as much of the step as helps. Returns the loss, that with the ridge, and the level."""
    columns, margin, shift = work.by_column, work.by_row[MARGIN], work.by_row[SHIFT]
    combine(design.matrix, work.chosen, columns[STEP], shift)
    size, start = work.chosen.counts[0], columns[TARGET]
    for j in range(size):
        start[j] = columns[BETA, j]
    length, loss, paid, level = 2.0, 0.0, 0.0, 0.0
    for _ in range(MOST_HALVINGS):
        length *= 0.5
        for j in range(size):
            moved = start[j] + length * columns[STEP, j]
            columns[BETA, j] = moved if abs(moved) > 1e-14 else 0.0
        loss = evaluate_rows(design.weight, margin, shift, length, work.by_row)
        paid, level, _ = _share_ridge(design, work, relaxed, picks)
        if loss + paid <= before * (1 + 1e-14):
            break
    for i in range(len(margin)):
        margin[i] += length * shift[i]
    return loss, loss + paid, level
