"""The Newton step, within the bounds on the coefficients."""

import math

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.kernels.jit import kernel
from exactlogit.numerics.kernels.products import dot
from exactlogit.numerics.kernels.triangular import factor_gram, factor_rows, substitute
from exactlogit.numerics.kernels.workspace import (
    BETA,
    GRADIENT,
    LOWER,
    PRESSURE,
    REACH,
    ROTATIONS,
    TARGET,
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
        step[j] = 0.0
        work.held[j] = beta[j] >= upper[j] if gradient[j] > 0 else beta[j] <= lower[j]
    for _ in range(4 * size + 4):
        factor_gram(work.gram, work.held, size, work.factor, reach)
        unmet = _aim_free_columns(work, step)
        exact = unmet <= ROUNDING_RESIDUAL * noise
        # A long step leaves more rounding, and the next one will leave less.
        if (
            thorough
            and not exact
            and unmet**2 > 1e-20 * dot(gradient, work.by_column[TARGET], size)
        ):
            work.tally[ROTATIONS] += 1
            factor_rows(design, work, leeway * DEPENDENT_PIVOT)
            exact = _aim_free_columns(work, step) <= DEPENDENT_RESIDUAL * noise
        if _advance(work, step) and not _release_one(work, step, ROUNDING_RESIDUAL * noise):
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
def _aim_free_columns(work: Workspace, step: Floats) -> float:
    """TARGET = the further step that is best for the columns not held."""
    size, target = work.chosen.counts[0], work.by_column[TARGET]
    for j in range(size):
        target[j] = work.by_column[GRADIENT, j]
    for j in range(size):
        if step[j] != 0:
            for k in range(size):
                target[k] -= work.gram[min(j, k), max(j, k)] * step[j]
    return substitute(work.factor, work.by_column[REACH], work.held, size, target)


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
def _release_one(work: Workspace, step: Floats, tolerance: float) -> bool:
    """Set PRESSURE, and free the held column that is pressed inwards hardest, if there is one."""
    size, columns = work.chosen.counts[0], work.by_column
    hardest, released = tolerance, -1
    for j in range(size):
        pressure = 0.0
        if work.held[j]:
            pressure = columns[GRADIENT, j]
            for k in range(size):
                pressure -= work.gram[min(j, k), max(j, k)] * step[k]
            room = columns[UPPER if pressure > 0 else LOWER, j] - columns[BETA, j]
            if room != step[j] and abs(pressure) > hardest * columns[REACH, j]:
                hardest, released = abs(pressure) / columns[REACH, j], j
        columns[PRESSURE, j] = pressure
    if released >= 0:
        work.held[released] = False
    return released >= 0
