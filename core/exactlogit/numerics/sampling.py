"""Draws the rows of a tall table that stand in for all of them in a Hessian.

Losses and gradients always come from every row, and a dual bound is valid for any stand-in. So a
poor sample costs steps, and never a wrong answer.
"""

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics import loss
from exactlogit.numerics.blas import weighted_gram_of
from exactlogit.numerics.fitter import Fitter
from exactlogit.numerics.kernels.design import Design

LEAST_ROWS, ROWS_A_COLUMN = 2000, 60
LEAST_SAVING = 4  # the table has at least this many times the sample's rows
LEAST_COLUMNS = 12  # with fewer, a Gram product costs no more than a gradient
PILOT_RIDGE = 1e-10  # of the total weight
EVEN_SHARE = 0.2  # is spread evenly, for the models that are unlike the pilot
SKETCHES = 8
SEED = 0x5A3F19C7  # not a common one, whose numbers a simulated table might share


def with_sample(design: Design, halt: Bools | None = None) -> Design:
    """The design, with a sample if it is tall enough to gain by one.

    A row's chance follows its leverage in a pilot fit. The rows that the pilot separates have so
    much that all are drawn, which a bound needs in order to leave them out.
    """
    columns = len(design.columns)
    size = LEAST_ROWS + ROWS_A_COLUMN * columns
    if columns < LEAST_COLUMNS or design.n_rows < LEAST_SAVING * size:
        return design
    beta, hessian = _pilot_fit(design, size, halt)
    # A few random directions of unit curvature measure every row's leverage, roughly.
    directions = np.random.default_rng(SEED).standard_normal((columns, SKETCHES))
    values, vectors = np.linalg.eigh(hessian)
    directions = vectors / np.sqrt(np.maximum(values, 1e-12 * values[-1])) @ directions
    moves = np.vstack([beta, directions.T]) @ design.columns
    curvature = loss.curvature(design.offset + moves[0])
    curvature += EVEN_SHARE * np.average(curvature, weights=design.weight)
    return design.sampled(*_draw(design.weight * curvature * (moves[1:] ** 2).sum(axis=0), size))


def _pilot_fit(design: Design, size: int, halt: Bools | None) -> tuple[Floats, Floats]:
    """The coefficients and Hessian on rows of which each label supplies half."""
    # Rare levels and long tails have large standardised values, and few rows to speak for them.
    influence = design.weight * np.einsum("ji,ji->i", design.columns, design.columns)
    label = (design.columns[0] > 0).astype(int)
    rows, boost = _draw(influence / (np.bincount(label, influence)[label] + 1e-300), size)
    ridge = design.ridge + PILOT_RIDGE * design.total_weight
    weight = design.weight[rows] * boost
    pilot = Design.of(design.columns[:, rows], weight, design.offset[rows], ridge)
    fit = Fitter(pilot, halt).fit(np.ones(len(ridge), bool), tolerance=1e-8 * design.total_weight)
    hessian = weighted_gram_of(pilot.columns, pilot.weight * loss.curvature(fit.margin))
    return fit.beta, hessian + np.diag(2 * ridge)


def _draw(importance: Floats, size: int) -> tuple[Ints, Floats]:
    """About `size` rows, by chances that follow their importance, and one over those chances."""
    chance = importance * (size / importance.sum())
    for _ in range(8):
        sure = chance >= 1
        chance *= max(size - sure.sum(), size / 2) / (chance @ ~sure + 1e-300)
        chance[sure] = 1.0
    chance = np.minimum(chance + (importance > 0) * EVEN_SHARE * size / len(chance), 1.0)
    rows = np.flatnonzero(np.random.default_rng(SEED).random(len(chance)) < chance)
    return rows, 1 / chance[rows]
