"""What double precision may hide from a fit. Every fit takes it off its own bound.

A fit on many columns bounds every subset of them, so these charges cover the subsets that lose
as well as the one that wins.
"""

import math

from exactlogit.arrays import Floats
from exactlogit.numerics.kernels.design import MASS, ORDINARY_SIZE, SNAP_CHARGE, WILD_RATIO, Design
from exactlogit.numerics.kernels.jit import kernel, summing_kernel
from exactlogit.numerics.kernels.workspace import (
    GRAM_WEIGHT,
    REACH,
    RESIDUAL,
    TRAVEL,
    UNMET,
    Workspace,
)

EPSILON = 2.2e-16
TERM_ERROR = 3 * EPSILON  # a term is rounded six times, from its centring to its sum
NEGLIGIBLE_CHARGE = 1e-8
LARGEST_SHARE = 1e-5  # of the loss: with fewer digits left, a first-order charge is not enough
LARGEST_SHIFT_ERROR = 1e-4  # well inside the dual bound's margin of 1%
LONG_STEP = 1e6
DEPENDENCE_TOLERANCE = 1e-8
"""A unit combination of a subset's standardised columns with a smaller root mean square is zero."""
LEAST_SHARE = 1e-6  # of a relation: a column that supplies less is no part of it


@summing_kernel
def rounding_charge(design: Design, work: Workspace, loss: float) -> float:
    """What the last digit of each term in the margins is worth.

    Margins are updated step by step, so a coefficient counts with all the way it has travelled.
    """
    total, residual = 0.0, work.by_row[RESIDUAL]
    for j in range(work.chosen.counts[0]):
        column, digit = work.chosen.column[j], TERM_ERROR * work.by_column[TRAVEL, j]
        mass = design.extent[MASS, column]
        if digit * mass > NEGLIGIBLE_CHARGE:  # only then is a pass over the rows worth its price
            mass, values = 0.0, design.matrix.dense[column]
            for i in range(len(residual)):
                mass += residual[i] * abs(values[i])
        total += digit * mass
    return total if total <= LARGEST_SHARE * loss + NEGLIGIBLE_CHARGE else math.inf


@kernel
def is_resolved(design: Design, work: Workspace, step: Floats) -> bool:
    """Whether a step's shifts of the margins keep the digits to tell which rows stay in [0, 1]."""
    total, gram_weight = 0.0, work.by_row[GRAM_WEIGHT]
    for j in range(work.chosen.counts[0]):
        if abs(step[j]) > LONG_STEP:
            largest, values = 0.0, design.matrix.dense[work.chosen.column[j]]
            for i in range(len(gram_weight)):
                largest = max(largest, abs(values[i]) * (gram_weight[i] > 0))
            total += abs(step[j]) * largest
    return EPSILON * total <= LARGEST_SHIFT_ERROR


@kernel
def skipped_charge(design: Design, work: Workspace, loss: float) -> float:
    """What a subset could gain from the equations that the last step left unmet, or from
    the digits that a snapped column has lost.

    A column is skipped when it depends on others. A subset that lacks some of those may need it,
    with a coefficient as large as the dependence tolerance allows, and larger by as much as wild
    values have shrunk the ordinary ones.
    """
    total, per_unmet = 0.0, math.sqrt(abs(loss)) / DEPENDENCE_TOLERANCE
    summing_noise = 0.5 * EPSILON * math.sqrt(design.total_weight)
    data_noise = 0.25 * EPSILON * math.sqrt(design.total_weight / len(design.weight))
    for j in range(work.chosen.counts[0]):
        total += design.extent[SNAP_CHARGE, work.chosen.column[j]]
        if work.by_column[UNMET, j] >= 0:
            unmet = max(work.by_column[UNMET, j] - summing_noise, 0.0) + data_noise
            total += unmet * per_unmet * _inflation(design, work, j)
    return total


@kernel
def skips_wild_column(design: Design, work: Workspace) -> bool:
    """Whether the last step took columns for dependent that wild rows may only make look so."""
    found = False
    for j in range(work.chosen.counts[0]):
        found |= work.by_column[UNMET, j] >= 0 and _inflation(design, work, j) > WILD_RATIO
    return found


@kernel
def _inflation(design: Design, work: Workspace, j: int) -> float:
    """How far the wild rows of this fit inflate the columns that column j depends on."""
    worst, shares = 0.0, work.factor[j]
    for k in range(work.chosen.counts[0] if work.held[j] else j + 1):
        norm = math.sqrt(abs(work.gram[k, k]))
        if k == j or work.held[j] or abs(shares[k]) * norm > LEAST_SHARE * work.by_column[REACH, j]:
            ordinary = design.extent[ORDINARY_SIZE, work.chosen.column[k]]
            worst = max(worst, norm / (ordinary * math.sqrt(abs(work.gram[0, 0])) + 1e-300))
    return worst
