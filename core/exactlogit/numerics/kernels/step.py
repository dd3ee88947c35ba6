"""The Newton step, within the bounds on the coefficients."""

import math

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import flow_kernel, kernel
from exactlogit.numerics.kernels.products import combine, correlate, dot
from exactlogit.numerics.kernels.rounding import skips_wild_column
from exactlogit.numerics.kernels.triangular import factor_gram, factor_rows, substitute
from exactlogit.numerics.kernels.workspace import (
    BETA,
    DUAL_SHIFT,
    GRADIENT,
    LOWER,
    METRIC,
    PRESSURE,
    REACH,
    ROTATIONS,
    SLOPE,
    TARGET,
    UNMET,
    UPPER,
    Workspace,
)

# An unmet equation this small, on columns at the dependence tolerance, is a gain under 1e-7.
ROUNDING_RESIDUAL = 4e-12
DEPENDENT_RESIDUAL = 1e-8  # what a column that the rotations call dependent can still leave
DEPENDENT_PIVOT = 1e-10  # of the reach; well under the tolerance at which columns are dependent
ORDINARY_TERM = 1e3  # times the root of the loss; larger terms come from nearly dependent columns
LEAST_LEEWAY = 1e-3  # with less, exactly dependent columns would offer their rounding as a feature


@kernel
def newton_step(design: Design, work: Workspace, step: Floats, loss: float, thorough: bool) -> bool:
    """Minimise the quadratic model over the box by an active-set method.

    Returns whether `step` meets the optimality conditions, which a dual bound relies on.
    A `thorough` step pays for rotations when the Gram matrix cannot settle a tiny pivot.
    """
    size, beta, gradient = work.chosen.counts[0], work.by_column[BETA], work.by_column[GRADIENT]
    lower, upper, reach = work.by_column[LOWER], work.by_column[UPPER], work.by_column[REACH]
    leeway = _leeway(work, loss)
    # Rounding in the gradient grows with the loss, and so does a gain that it could hide.
    noise = leeway * min(0.1 * math.sqrt(loss), 1.0 + 0.01 * math.sqrt(loss))
    for j in range(size):
        step[j], work.by_column[SLOPE, j], work.by_column[PRESSURE, j] = 0.0, gradient[j], 0.0
        work.held[j] = beta[j] >= upper[j] if gradient[j] > 0 else beta[j] <= lower[j]
    rotated = False
    for _ in range(4 * size + 4):
        factor_gram(work.gram, work.held, size, work.factor, reach)
        unmet = max(_aim_free_columns(work), _unmet_at_target(work))
        exact = unmet <= ROUNDING_RESIDUAL * noise
        # A long step leaves more rounding, and the next one will leave less.
        is_doubtful = not exact and unmet**2 > 1e-20 * dot(gradient, work.by_column[TARGET], size)
        if thorough and (is_doubtful or skips_wild_column(design, work)):
            work.tally[ROTATIONS] += 1
            factor_rows(design, work, leeway * DEPENDENT_PIVOT)
            exact, rotated = _aim_free_columns(work) <= DEPENDENT_RESIDUAL * noise, True
        arrived = _advance(work, step)
        if not _holds_any(work):
            return exact
        if rotated:
            _set_slope_by_rows(design, work, step)
        else:
            _set_slope(work, step)
        if arrived:
            _set_pressure(work, rotated)
            if not _release_one(work, step, ROUNDING_RESIDUAL * noise):
                return exact
    return False


@kernel
def _leeway(work: Workspace, loss: float) -> float:
    """The share of the tolerances that holds here: huge coefficients magnify what they let by."""
    ordinary = largest = ORDINARY_TERM**2 * loss + 1e-300
    for j in range(work.chosen.counts[0]):
        largest = max(largest, work.by_column[BETA, j] ** 2 * work.gram[j, j])
    return max(ordinary / largest, LEAST_LEEWAY)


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
def _set_slope(work: Workspace, step: Floats) -> None:
    for j in range(work.chosen.counts[0]):
        work.by_column[SLOPE, j] = work.by_column[GRADIENT, j] - _gram_times(work, j, step)


@flow_kernel
def _set_slope_by_rows(design: Design, work: Workspace, step: Floats) -> None:
    """A step that took rotations is too long for the Gram matrix's digits."""
    slope, shift = work.by_column[SLOPE], work.by_row[DUAL_SHIFT]
    combine(design.matrix, work.chosen, step, shift)
    for i in range(len(shift)):
        shift[i] *= work.by_row[METRIC, i]
    correlate(design.matrix, work.chosen, shift, slope)
    for j in range(work.chosen.counts[0]):
        ridge = 2.0 * design.ridge[work.chosen.column[j]]
        slope[j] = work.by_column[GRADIENT, j] - slope[j] - ridge * step[j]


@kernel
def _set_pressure(work: Workspace, rotated: bool) -> None:
    """The held columns' slopes, less what a rotated step's rounding put there.

    The free columns show that rounding, since their slopes should be zero.
    """
    columns = work.by_column
    if rotated:
        _aim_free_columns(work)
    for j in range(work.chosen.counts[0]):
        if work.held[j]:
            rounding = _gram_times(work, j, columns[TARGET]) if rotated else 0.0
            columns[PRESSURE, j] = columns[SLOPE, j] - rounding


@kernel
def _release_one(work: Workspace, step: Floats, tolerance: float) -> bool:
    """Free the held column that is pressed inwards hardest, if there is one.

    One whose pressure is too faint to tell stays held, and its equation counts as unmet.
    """
    columns, hardest, released = work.by_column, tolerance, -1
    for j in range(work.chosen.counts[0]):
        pressure, norm = columns[PRESSURE, j], math.sqrt(abs(work.gram[j, j]))
        room = columns[UPPER if pressure > 0 else LOWER, j] - columns[BETA, j]
        if work.held[j] and norm > 0 and abs(pressure) <= tolerance * norm:
            if room != step[j] or abs(pressure) <= 1e-3 * tolerance * norm:
                columns[UNMET, j] = abs(pressure) / norm
        elif room != step[j] and abs(pressure) > hardest * norm:
            hardest, released = abs(pressure) / norm, j
    if released >= 0:
        work.held[released], columns[PRESSURE, released] = False, 0.0
    return released >= 0
