"""On a wide table, bounds every way to make a node's last one or two picks from one fit.

The Newton step d from the base's fit to the base with a pair gives the dual point u - w (A d).
Its gain costs a 2 x 2 solve. No margin moves by more than the sum of |d_j| times column j's
longest entry, and while that keeps the point in [0, 1] it bounds the divergence as in `dual_value`.
Bounds on coefficients are ignored, which only lowers a loss.
"""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design, SubsetProblem, weighted_gram_of
from exactlogit.numerics.kernels import FREE, MOST_STRAIN, SAFETY, Labels
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.proof.bounds.anchor import (
    LEAST_PIVOT,
    Anchor,
    is_curved,
    trusted_inverse,
)

BLOCK = 128  # columns that are worked on together


class Base(NamedTuple):
    """The base's quadratic model at an anchor, and what the step that finishes its fit leaves."""

    columns: Ints
    curvature: Floats  # by row
    lever: Floats  # the strain of a row whose margin moves by 1
    inverse: Floats
    gradient: Floats  # by design column
    room: float  # the further gain at which the cutoff is reached
    strain: float

    def may_reach_cutoff(self, gain: Floats, strain: Floats) -> Bools:
        strain = strain + self.strain
        divergence = SAFETY * gain * (1 + strain * (1 / 3 + strain * (2 / 3)))
        return ~((strain <= MOST_STRAIN) & (divergence < self.room))


class Projected(NamedTuple):
    """Free columns with the base projected out, scaled to unit curvature."""

    rooted: Floats  # times the root of the curvatures, so that products are correlations
    pull: Floats
    reach: Floats  # the strain of a unit step; infinite for a column that the base nearly spans


def needed_variables(
    problem: SubsetProblem, labels: Labels, beta: Floats, picks: int, cutoff: float, halt: Bools
) -> Bools | None:
    """Free variables of which every subset with a loss under the cutoff has at least one.

    `beta` lies on the base's columns, and at most `picks` free variables can join it: 1 or 2.
    None if the base alone may be under the cutoff. Variables of several columns are all needed.
    """
    base = _base(problem, labels, beta, cutoff)
    if base is None:
        return None
    is_narrow = np.bincount(problem.owner + 1, minlength=len(labels) + 1)[1:] == 1
    free = np.flatnonzero(np.append((labels == FREE) & is_narrow, False)[problem.owner])
    unit = _project(problem.design, base, free)
    with np.errstate(invalid="ignore", over="ignore"):  # an infinite reach survives either way
        leads = base.may_reach_cutoff(unit.pull**2 / 2, np.abs(unit.pull) * unit.reach)
        if picks == 2:
            _add_leaders_of_pairs(base, unit, leads, halt)
    needed = labels == FREE
    needed[problem.owner[free[~leads]]] = False
    return None if halt[0] else needed


def _base(problem: SubsetProblem, labels: Labels, beta: Floats, cutoff: float) -> Base | None:
    design, columns = problem.design, np.flatnonzero(problem.columns_of(labels > FREE))
    anchor = Anchor.at(design, beta, problem.columns_of(labels >= FREE))
    curvature = design.weight * anchor.miss * anchor.hit
    gram = weighted_gram_of(design.columns, curvature, columns) + np.diag(2 * design.ridge[columns])
    inverse = trusted_inverse(design, columns, gram)
    if inverse is None:
        return None
    gradient, lever = anchor.pull - 2 * design.ridge * beta, np.maximum(anchor.miss, anchor.hit)
    finish = inverse @ gradient[columns]
    # Twice the gain of that step covers its divergence at any strain.
    left = float(design.ridge @ beta**2 - SAFETY * (gradient[columns] @ finish))
    room = anchor.loss + left - cutoff
    strain = np.abs(finish @ design.columns[columns] * lever).max()
    is_useful = room > 0 and strain <= MOST_STRAIN
    return Base(columns, curvature, lever, inverse, gradient, room, strain) if is_useful else None


def _project(design: Design, base: Base, free: Ints) -> Projected:
    held, rows = design.columns[base.columns], len(design.weight)
    weighted, root = (held * base.curvature).T, np.sqrt(base.curvature)
    unit = Projected(np.empty((len(free), rows + len(held))), *np.empty((2, len(free))))
    for first in range(0, len(free), BLOCK):
        these = slice(first, first + BLOCK)
        columns, rooted = free[these], unit.rooted[these]
        left = design.columns[columns]
        products = left @ weighted
        shares = products @ base.inverse
        left -= shares @ held
        np.multiply(left, root, out=rooted[:, :rows])
        rooted[:, rows:] = shares * np.sqrt(2 * design.ridge[base.columns])
        curvature = np.einsum("ji,ji->j", rooted, rooted) + 2 * design.ridge[columns]
        cancelled = shares**2 @ np.einsum("ji,ij->j", held, weighted)
        is_apart = (curvature > LEAST_PIVOT * cancelled) & is_curved(design, columns, curvature)
        scale = is_apart / np.sqrt(curvature + 1e-300)
        rooted *= scale[:, None]
        unit.pull[these] = (base.gradient[columns] - shares @ base.gradient[base.columns]) * scale
        left *= base.lever
        longest = np.maximum(left.max(axis=1), -left.min(axis=1))
        unit.reach[these] = np.where(is_apart, longest * scale, np.inf)
    return unit


def _add_leaders_of_pairs(base: Base, unit: Projected, leads: Bools, halt: Bools) -> None:
    """Flag the stronger column of each pair that survives, unless one of them is flagged."""
    alone, strength = leads.copy(), np.abs(unit.pull)
    for first in range(0, len(leads), BLOCK):
        if halt[0]:
            return
        these, later = slice(first, first + BLOCK), slice(first, None)
        overlap = unit.rooted[these] @ unit.rooted[later].T
        one, other = unit.pull[these, None], unit.pull[later]
        pivot = 1 - overlap**2
        apart = np.maximum(pivot, LEAST_PIVOT)
        step, other_step = (one - overlap * other) / apart, (other - overlap * one) / apart
        strain = np.abs(step) * unit.reach[these, None] + np.abs(other_step) * unit.reach[later]
        survives = base.may_reach_cutoff((step * one + other_step * other) / 2, strain)
        survives = (survives | (pivot < LEAST_PIVOT)) & ~alone[these, None] & ~alone[later]
        j, k = first + np.array(np.nonzero(np.triu(survives, 1)))
        leads[np.where(strength[j] >= strength[k], j, k)] = True
