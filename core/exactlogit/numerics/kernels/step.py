"""The Newton step, within the bounds on the coefficients."""

import math

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.faint_pivots import gram_times_by_rows, settle_pivots
from exactlogit.numerics.kernels.jit import entry_kernel, kernel
from exactlogit.numerics.kernels.products import dot
from exactlogit.numerics.kernels.rounding import skips_wild_column
from exactlogit.numerics.kernels.triangular import factor_gram, factor_rows, substitute
from exactlogit.numerics.kernels.workspace import (
    BETA,
    GRADIENT,
    LOWER,
    MULTIPLIER,
    PRODUCT,
    REACH,
    ROTATIONS,
    SLOPE,
    TARGET,
    UNMET,
    UPPER,
    Workspace,
)

ROUNDING_RESIDUAL = 4e-14  # an unmet equation this small is what summing the rows leaves
DEPENDENT_RESIDUAL = 4e-12  # what a column that its rows call dependent can still leave
DEPENDENT_PIVOT = 1e-13  # of the reach: a smaller difference is the columns' own rounding
FAINT_MULTIPLIER = 4e-12  # with less, a column that was released might be held again at once


@kernel
def gradient_noise(loss: float) -> float:
    """The factor on the tolerances above: rounding in a gradient grows with the loss."""
    return min(0.1 * math.sqrt(loss), 1.0 + 0.01 * math.sqrt(loss))


@entry_kernel
def newton_step(
    design: Design, work: Workspace, step: Floats, noise: float, thorough: bool
) -> bool:
    """Minimise the quadratic model over the box by an active-set method.

    Returns whether `step` meets the optimality conditions, which a dual bound relies on.
    A `thorough` step goes back to the rows when the Gram matrix cannot settle a tiny pivot.
    """
    size, beta, gradient = work.chosen.counts[0], work.by_column[BETA], work.by_column[GRADIENT]
    lower, upper, reach = work.by_column[LOWER], work.by_column[UPPER], work.by_column[REACH]
    for j in range(size):
        step[j], work.by_column[SLOPE, j], work.by_column[MULTIPLIER, j] = 0.0, gradient[j], 0.0
        work.held[j] = beta[j] >= upper[j] if gradient[j] > 0 else beta[j] <= lower[j]
    rotated = False
    for _ in range(4 * size + 4):
        factor_gram(work.gram, work.held, size, work.factor, reach)
        unmet = max(_aim_free_columns(work), _unmet_at_target(work))
        exact = unmet <= ROUNDING_RESIDUAL * noise
        # A long step leaves more rounding, and the next one will leave less.
        is_doubtful = not exact and unmet**2 > 1e-26 * dot(gradient, work.by_column[TARGET], size)
        is_wild = skips_wild_column(design, work)
        if thorough and (is_doubtful or is_wild):
            work.tally[ROTATIONS] += 1
            if is_wild or not settle_pivots(design, work, DEPENDENT_PIVOT):
                factor_rows(design, work, DEPENDENT_PIVOT)
            exact, rotated = _aim_free_columns(work) <= DEPENDENT_RESIDUAL * noise, True
        arrived = _advance(work, step)
        if not _holds_any(work):
            return exact
        _set_slope(design, work, step, rotated)
        if arrived:
            _set_multipliers(work, rotated)
            if not _release_one(work, step, FAINT_MULTIPLIER * noise):
                return exact
    return False


@kernel
def _aim_free_columns(work: Workspace) -> float:
    """TARGET = the further step that is best for the columns not held."""
    size, target = work.chosen.counts[0], work.by_column[TARGET]
    for j in range(size):
        target[j] = work.by_column[SLOPE, j]
    return substitute(work, target)


@kernel
def _unmet_at_target(work: Workspace) -> float:
    """A skipped column's equation must also survive the moves of the columns after it."""
    columns, unmet = work.by_column, 0.0
    for j in range(work.chosen.counts[0]):
        if work.factor[j, j] == 0 and not work.held[j] and columns[REACH, j] > 0:
            left = columns[SLOPE, j] - _gram_times(work, j, columns[TARGET])
            unmet = max(unmet, abs(left) / columns[REACH, j])
    return unmet


@kernel
def _gram_times(work: Workspace, j: int, vector: Floats) -> float:
    total = 0.0
    for k in range(work.chosen.counts[0]):
        total += work.gram[min(j, k), max(j, k)] * vector[k]
    return total


@kernel
def _advance(work: Workspace, step: Floats) -> bool:
    """Move along TARGET, and hold the first column that meets a bound. True if none does."""
    size, target = work.chosen.counts[0], work.by_column[TARGET]
    length, blocker, blocked_step = 1.0, -1, 0.0
    for j in range(size):
        room = work.by_column[UPPER if target[j] > 0 else LOWER, j] - work.by_column[BETA, j]
        if target[j] != 0 and (room - step[j]) / target[j] < length:
            length, blocker, blocked_step = max((room - step[j]) / target[j], 0.0), j, room
    for j in range(size):
        step[j] += length * target[j]
    if blocker >= 0:
        work.held[blocker], step[blocker] = True, blocked_step
    return blocker < 0


@kernel
def _holds_any(work: Workspace) -> bool:
    held = False
    for j in range(work.chosen.counts[0]):
        held |= work.held[j]
    return held


@kernel
def _set_slope(design: Design, work: Workspace, step: Floats, by_rows: bool) -> None:
    """A step along a faint direction is too long for the Gram matrix's digits."""
    if by_rows:
        gram_times_by_rows(design, work, step)
    for j in range(work.chosen.counts[0]):
        product = work.by_column[PRODUCT, j] if by_rows else _gram_times(work, j, step)
        work.by_column[SLOPE, j] = work.by_column[GRADIENT, j] - product


@kernel
def _set_multipliers(work: Workspace, rotated: bool) -> None:
    """The held columns' slopes, less what a rotated step's rounding put there.

    The free columns show that rounding, since their slopes should be zero.
    """
    columns = work.by_column
    if rotated:
        _aim_free_columns(work)
    for j in range(work.chosen.counts[0]):
        if work.held[j]:
            rounding = _gram_times(work, j, columns[TARGET]) if rotated else 0.0
            columns[MULTIPLIER, j] = columns[SLOPE, j] - rounding


@kernel
def _release_one(work: Workspace, step: Floats, tolerance: float) -> bool:
    """Free the held column that is pressed inwards hardest, if there is one.

    One whose multiplier is too faint to tell stays held, and its equation counts as unmet.
    """
    columns, hardest, released = work.by_column, tolerance, -1
    for j in range(work.chosen.counts[0]):
        multiplier, norm = columns[MULTIPLIER, j], math.sqrt(abs(work.gram[j, j]))
        room = columns[UPPER if multiplier > 0 else LOWER, j] - columns[BETA, j]
        if work.held[j] and norm > 0 and abs(multiplier) <= tolerance * norm:
            if room != step[j] or abs(multiplier) <= 1e-3 * tolerance * norm:
                columns[UNMET, j] = abs(multiplier) / norm
        elif room != step[j] and abs(multiplier) > hardest * norm:
            hardest, released = abs(multiplier) / norm, j
    if released >= 0:
        work.held[released], columns[MULTIPLIER, released] = False, 0.0
    return released >= 0
