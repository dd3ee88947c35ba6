"""The one logistic fit: damped Newton steps that stop as soon as the stop asked is settled."""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.kernels.design import Design, Sample, stiffness_share
from exactlogit.numerics.kernels.dual import dual_value, relieve_strained_rows
from exactlogit.numerics.kernels.jit import entry_kernel, kernel
from exactlogit.numerics.kernels.loans import FEWEST_COLUMNS, borrow, lend
from exactlogit.numerics.kernels.products import (
    choose_columns,
    combine,
    correlate,
    dot,
    weighted_gram,
)
from exactlogit.numerics.kernels.rounding import is_resolved, rounding_charge, skipped_charge
from exactlogit.numerics.kernels.rowloss import evaluate_rows
from exactlogit.numerics.kernels.step import gradient_noise, newton_step
from exactlogit.numerics.kernels.workspace import (
    BETA,
    CURVATURE,
    DUAL_SHIFT,
    DUAL_STEP,
    FITS,
    GRADIENT,
    GRAM_WEIGHT,
    GRAMS,
    LOWER,
    MARGIN,
    MISS,
    RESIDUAL,
    SHIFT,
    STEP,
    STEPS,
    TRAVEL,
    UPPER,
    Workspace,
)

CONVERGED = 1e-8  # the usual tolerance on the loss
MOST_STEPS = 300
MOST_REPAIRS = 6
SLOWEST_PROGRESS = 0.7  # a sample whose step leaves this share of the gain is given up
BORROWED_STEPS, BORROWED_PROGRESS = 3, 0.2  # the same for a loan
BORROWED_SLACK = 30.0  # a row that the lender left out should stay out
LEAST_CURVATURE = 1e-8  # of a misclassified row, or the step that corrects it would be endless


class StopRule(NamedTuple):
    """What a fit must settle. It always stops once loss and bound are within `tolerance`."""

    tolerance: float
    cutoff: float = np.inf  # stop once the bound is above this
    # Stop without a proof once the estimated gain left is under this share of the distance to
    # the cutoff: on its lower side always, and on its upper side if no proof is `wanted`.
    roughness: float = 0.0
    wanted: bool = True


@entry_kernel
def minimise(
    design: Design, work: Workspace, wanted: Bools, values: Floats, stop: StopRule
) -> tuple[float, float]:
    """Fit the `wanted` columns. Returns the loss reached, and a lower bound on the least loss.

    The rows of `values` hold each design column's start, lower and upper bound; the first
    receives the coefficients.
    """
    work.tally[FITS] += 1
    loss, bound = _start(design, work, wanted, values), 0.0
    size, step, shift = work.chosen.counts[0], work.by_column[STEP], work.by_row[SHIFT]
    caution, dual, sampled, last_gain = 1.0, 0.0, len(design.sample.row) > 0, np.inf
    lends = stop.roughness > 0 and len(work.loans.gram) > 0 and size >= FEWEST_COLUMNS
    credit = BORROWED_STEPS if lends else 0
    for _ in range(MOST_STEPS):
        if work.halt[0]:
            break
        work.tally[STEPS] += 1
        slack = caution * _negligible_loss(stop, loss)
        borrowed = credit > 0 and _expand_on_loan(design, work, slack)
        credit = credit - 1 if borrowed else 0
        if not borrowed:
            expand(design, work, slack, 0.0, sampled)
            if lends:
                lend(work.loans, work.chosen, work.gram, work.by_row[GRAM_WEIGHT])
        exact = newton_step(design, work, step, gradient_noise(loss), True)
        gain = 0.5 * dot(work.by_column[GRADIENT], step, size)
        progress = BORROWED_PROGRESS if borrowed else SLOWEST_PROGRESS
        if (sampled or borrowed) and not (exact and gain < progress * last_gain):
            sampled, credit = False, 0
            continue
        last_gain = gain
        excess = loss - gain - stop.cutoff
        needs_no_proof = excess < -1e-3 or not stop.wanted
        if needs_no_proof and gain < stop.roughness * abs(excess):
            break
        tolerance = stop.tolerance + 5e-14 * loss
        proving = exact and stop.wanted and (excess > 0.1 * gain or gain < tolerance)
        needed = min(stop.cutoff, loss - tolerance)
        if proving:
            dual = _prove(design, work, loss, needed, sampled)
            if dual > bound:
                charge = rounding_charge(design, work, loss) + skipped_charge(design, work, loss)
                bound = max(bound, dual - charge)
            if bound > stop.cutoff:
                break
        converged = dual > loss - tolerance
        # Even a converged fit takes the step, which doubles the digits of its coefficients.
        if sampled or not proving:
            combine(design.matrix, work.chosen, step, shift)
        loss, length = _search_line(design, work, loss, gain)
        if (converged and not borrowed) or loss < tolerance or (length == 0 and caution < 1e-30):
            break
        # A step cut this short ran into a wild row that was left out, so fewer are from now on.
        caution *= length if length < 1e-2 else 1.0
    for j in range(size):
        values[BETA, work.chosen.column[j]] = work.by_column[BETA, j]
    return loss, bound


@kernel
def _start(design: Design, work: Workspace, wanted: Bools, values: Floats) -> float:
    """Begin at the given start, unless it is much worse than the intercept alone: then there."""
    loss = np.inf
    for _ in range(2):
        loss = _place(design, work, wanted, values)
        if loss <= 1.1 * design.null_loss:
            break
        for column in range(len(wanted)):
            values[BETA, column] = 0.0 if column else design.null_intercept
    return loss


@kernel
def _negligible_loss(stop: StopRule, loss: float) -> float:
    """How much the rows that are left out may add up to: more while the cutoff is far."""
    slack = 0.25 * stop.tolerance
    if stop.roughness > 0 or loss > stop.cutoff:
        slack = max(slack, min(0.02 * abs(loss - stop.cutoff), 0.05))
    return slack


@kernel
def load_columns(design: Design, work: Workspace, wanted: Bools, values: Floats) -> int:
    """Choose the wanted columns, at their start moved into their bounds. Returns their number."""
    columns, size = work.by_column, choose_columns(design, wanted, work.chosen)
    for j in range(size):
        column = work.chosen.column[j]
        columns[LOWER, j], columns[UPPER, j] = values[LOWER, column], values[UPPER, column]
        columns[BETA, j] = min(max(values[BETA, column], columns[LOWER, j]), columns[UPPER, j])
        columns[TRAVEL, j] = abs(columns[BETA, j])
    return size


@kernel
def _place(design: Design, work: Workspace, wanted: Bools, values: Floats) -> float:
    """Load the wanted columns, and return the loss at their start."""
    columns, margin = work.by_column, work.by_row[MARGIN]
    load_columns(design, work, wanted, values)
    combine(design.matrix, work.chosen, columns[BETA], margin)
    for i in range(len(margin)):
        margin[i] += design.offset[i]
    return _loss_along(design, work, margin, columns[BETA], 0.0)


@entry_kernel
def expand(design: Design, work: Workspace, slack: float, stiffness: float, sampled: bool) -> None:
    """Set the gradient and Gram matrix, without rows whose losses sum to less than `slack`.

    Leaving out a row only lowers a loss, and it is how separated rows leave a fit. With
    `stiffness`, a row far on the right side has the curvature at which its way back to the
    boundary costs about that much: no longer the Hessian, but a better guide to long moves.
    """
    work.tally[GRAMS] += 1
    weight, rows = design.weight, work.by_row
    miss, curvature, residual, gram_weight = (
        rows[MISS],
        rows[CURVATURE],
        rows[RESIDUAL],
        rows[GRAM_WEIGHT],
    )
    negligible = slack / len(weight)
    for i in range(len(weight)):
        kept = weight[i] if miss[i] > 0.01 or weight[i] * miss[i] > negligible else 0.0
        residual[i] = kept * miss[i]
        gram_weight[i] = kept * max(curvature[i], LEAST_CURVATURE * miss[i])
    if stiffness > 0:
        margin, stiffness = rows[MARGIN], stiffness * stiffness_share(design)
        for i in range(len(weight)):
            stiff = stiffness * weight[i] / (margin[i] * margin[i] + 8.0)
            gram_weight[i] = max(gram_weight[i], stiff)
    _set_gradient(design, work)
    if sampled:
        _concentrate(design.sample, gram_weight, work.by_sampled_row)
    matrix, weights = (
        (design.sample.matrix, work.by_sampled_row) if sampled else (design.matrix, gram_weight)
    )
    weighted_gram(matrix, work.chosen, weights, work.gram)
    for j in range(work.chosen.counts[0]):
        work.gram[j, j] += 2.0 * design.ridge[work.chosen.column[j]]


@kernel
def _expand_on_loan(design: Design, work: Workspace, slack: float) -> bool:
    """`expand` with a borrowed Gram matrix. A row that has a share in it must stay in."""
    weight, miss, gram_weight = design.weight, work.by_row[MISS], work.by_row[GRAM_WEIGHT]
    if not borrow(work.loans, work.chosen, work.gram, gram_weight):
        return False
    work.tally[GRAMS] += 1
    residual, negligible = work.by_row[RESIDUAL], BORROWED_SLACK * slack / len(weight)
    for i in range(len(weight)):
        whole = weight[i] * miss[i]
        is_kept = (gram_weight[i] > 0) | (miss[i] > 0.01) | (whole > negligible)
        residual[i] = whole if is_kept else 0.0
    _set_gradient(design, work)
    return True


@kernel
def _concentrate(sample: Sample, gram_weight: Floats, sampled_weight: Floats) -> None:
    """Move the whole gram_weight onto the sampled rows."""
    for position, i in enumerate(sample.row):
        sampled_weight[position] = gram_weight[i] * sample.boost[position]
    for i in range(len(gram_weight)):
        gram_weight[i] = 0.0
    for position, i in enumerate(sample.row):
        gram_weight[i] = sampled_weight[position]


@kernel
def _set_gradient(design: Design, work: Workspace) -> None:
    gradient = work.by_column[GRADIENT]
    correlate(design.matrix, work.chosen, work.by_row[RESIDUAL], gradient)
    for j in range(work.chosen.counts[0]):
        gradient[j] -= 2.0 * design.ridge[work.chosen.column[j]] * work.by_column[BETA, j]


@kernel
def _prove(design: Design, work: Workspace, loss: float, needed: float, sampled: bool) -> float:
    """The dual bound of the current step, redone without strained rows while that may pay."""
    step, shift = work.by_column[STEP], work.by_row[SHIFT]
    converged = needed > loss - 1e-3  # then no further step will relieve any row
    most = len(shift) if converged and not sampled else 16 + len(shift) // (256 if sampled else 32)
    for repairs in range(MOST_REPAIRS + 1):
        _set_shift(design, work, step, shift, sampled)
        bound, strained = dual_value(design, work, step, shift)
        if strained == 0:
            return max(bound, 0.0) if is_resolved(design, work, step) else 0.0
        if strained > most or not relieve_strained_rows(design, work, shift, most, repairs == 0):
            break
        step, shift = work.by_column[DUAL_STEP], work.by_row[DUAL_SHIFT]
        if not newton_step(design, work, step, gradient_noise(loss), converged and not sampled):
            break
    return 0.0


@kernel
def _set_shift(design: Design, work: Workspace, step: Floats, shift: Floats, sampled: bool) -> None:
    """What the step adds to the margins of the rows that have a gram_weight."""
    if not sampled:
        combine(design.matrix, work.chosen, step, shift)
        return
    combine(design.sample.matrix, work.chosen, step, work.by_sampled_row)
    for position, i in enumerate(design.sample.row):
        shift[i] = work.by_sampled_row[position]


@kernel
def _search_line(design: Design, work: Workspace, loss: float, gain: float) -> tuple[float, float]:
    """Move along the step. Returns the new loss, and the share of the step taken.

    A step that gains more than predicted is on the loss's exponential tail, where longer is better.
    """
    step, shift = work.by_column[STEP], work.by_row[SHIFT]
    length = 1.0
    reached = _loss_along(design, work, shift, step, length)
    if loss - reached > 1.15 * gain + 1e-13 * loss:
        longest = _longest_step(work)
        while 2 * length <= longest:
            further = _loss_along(design, work, shift, step, 2 * length)
            if not further < reached:
                reached = _loss_along(design, work, shift, step, length)
                break
            length, reached = 2 * length, further
    while not reached <= loss * (1 + 1e-14) - 0.01 * length * gain and length > 0:
        length = 0.3 * length if length > 1e-30 else 0.0
        reached = _loss_along(design, work, shift, step, length)
    _move(work, length)
    return reached, length


@kernel
def _longest_step(work: Workspace) -> float:
    columns, longest = work.by_column, 8.0
    for j in range(work.chosen.counts[0]):
        if columns[STEP, j] != 0:
            room = columns[UPPER if columns[STEP, j] > 0 else LOWER, j] - columns[BETA, j]
            longest = min(longest, room / columns[STEP, j])
    return longest


@kernel
def _move(work: Workspace, length: float) -> None:
    columns, margin, shift = work.by_column, work.by_row[MARGIN], work.by_row[SHIFT]
    for i in range(len(margin)):
        margin[i] += length * shift[i]
    for j in range(work.chosen.counts[0]):
        moved = columns[BETA, j] + length * columns[STEP, j]
        columns[TRAVEL, j] += abs(length * columns[STEP, j])
        columns[BETA, j] = min(max(moved, columns[LOWER, j]), columns[UPPER, j])


@kernel
def _loss_along(
    design: Design, work: Workspace, shift: Floats, step: Floats, length: float
) -> float:
    loss = evaluate_rows(design.weight, work.by_row[MARGIN], shift, length, work.by_row)
    for j in range(work.chosen.counts[0]):
        beta = work.by_column[BETA, j] + length * step[j]
        loss += design.ridge[work.chosen.column[j]] * beta * beta
    return loss
