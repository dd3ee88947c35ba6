"""The perspective bound, compiled, for a size limit on variables of one column each.

For any u in [0, 1]^n that balances the classes, a subset's loss is at least the summed entropy of
u, less a *worth* for each of its columns: the most that its pull gains over its ridge. Here u
comes from whatever margins the workspace holds, so a poor solver cannot make the bound wrong.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design
from exactlogit.numerics.kernels import (
    BANNED,
    CURVATURE,
    FREE,
    MARGIN,
    MASS,
    MISS,
    MOST_STRAIN,
    RESIDUAL,
    SAFETY,
    ColumnSet,
    Labels,
    Slots,
    Workspace,
    bundle,
    choose_columns,
    correlate,
    kernel,
    padded_width,
    summing_kernel,
)
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.problem import FlatProblem

ROUNDING = 1e-12  # of each term, so that every sum of them is still a bound


@bundle
class Worths(NamedTuple):
    """One node's columns and their worths. Entries are by design column unless said."""

    allowed: Bools
    forced: Bools  # the intercept among them
    worth: Floats  # with the sign of its pull
    worthiest: Floats  # the largest worths of undecided columns, in order
    chosen: ColumnSet  # the allowed columns
    pull: Floats  # in their order

    @classmethod
    def with_room_for(cls, columns: int) -> Worths:
        allowed, forced = np.zeros((2, columns), bool)
        worth, worthiest, pull = np.zeros((3, padded_width(columns + 4)))
        return cls(allowed, forced, worth, worthiest, ColumnSet.with_room_for(columns), pull)


@kernel
def pose_node(
    design: Design, problem: FlatProblem, labels: Labels, slots: Slots, worths: Worths, most: int
) -> int:
    """Flag the node's columns, and return its picks. Members of larger slots count as free."""
    undecided = 0
    for column, variable in enumerate(problem.owner):
        label = labels[max(variable, 0)]
        allowed = (variable < 0) | (label != BANNED)
        forced = (variable < 0) | ((label > FREE) & (slots.size[max(label, FREE)] == 1))
        worths.allowed[column], worths.forced[column] = allowed, forced
        most -= forced & (variable >= 0)
        undecided += allowed != forced
    choose_columns(design, worths.allowed, worths.chosen)
    return max(min(most, undecided), 0)


@summing_kernel
def worth_bound(
    design: Design, problem: FlatProblem, work: Workspace, worths: Worths, picks: int, loss: float
) -> float:
    """`work` holds some margins and their row terms, and `loss` is theirs without the ridge.

    The intercept's Newton step balances the classes. Its entries are 1, -1 or 0.
    """
    rows, weight, label = work.by_row, design.weight, design.matrix.dense[0]
    miss, curvature, margin, dual = rows[MISS], rows[CURVATURE], rows[MARGIN], rows[RESIDUAL]
    slope = curve = tilt = size = 0.0
    for i in range(len(weight)):
        slope += weight[i] * miss[i] * label[i]
        curve += weight[i] * curvature[i] * label[i] * label[i]
    step = slope / curve
    for i in range(len(weight)):
        dual[i] = weight[i] * (miss[i] - curvature[i] * label[i] * step)
        tilt += dual[i] * (margin[i] - design.offset[i])
        size += abs(dual[i]) * (abs(margin[i]) + abs(design.offset[i]) + 1.0)
    correlate(design.matrix, worths.chosen, dual, worths.pull)
    spent = _sum_worths(design, problem, worths, picks)
    divergence = 0.5 * SAFETY * curve * step * step * (1.0 + abs(step))
    bound = loss + tilt - divergence - spent - ROUNDING * (loss + size + spent)
    return bound if abs(step) <= MOST_STRAIN and bound < np.inf else -np.inf


@kernel
def _sum_worths(design: Design, problem: FlatProblem, worths: Worths, picks: int) -> float:
    """Those of the forced columns, and of the `picks` worthiest others."""
    top, total = worths.worthiest, 0.0
    for rank in range(picks + 1):
        top[rank] = 0.0
    for j in range(1, worths.chosen.counts[0]):
        column, pull = worths.chosen.column[j], worths.pull[j]
        # A tiny ridge magnifies the rounding in a pull, so each is taken at its worse extreme.
        ridge, noise = design.ridge[column], ROUNDING * design.extent[MASS, column]
        rising = _worth(noise + pull, ridge, problem.upper[column])
        worth = max(rising, _worth(noise - pull, ridge, -problem.lower[column]))
        worths.worth[column] = math.copysign(worth, pull)
        if worths.forced[column]:
            total += worth
        elif worth > top[picks]:
            rank = picks
            while rank > 0 and top[rank - 1] < worth:
                top[rank], rank = top[rank - 1], rank - 1
            top[rank] = worth
    for rank in range(picks):
        total += top[rank]
    return total


@kernel
def _worth(pull: float, ridge: float, limit: float) -> float:
    """For a coefficient between 0 and the limit."""
    beta = max(min(pull / (2 * ridge), limit), 0.0)
    return beta * (pull - ridge * beta)


@kernel
def ban_unworthy(
    problem: FlatProblem, labels: Labels, worths: Worths, picks: int, room: float
) -> None:
    """A free variable enters by displacing the last pick. `room` is the cutoff less the bound."""
    needed = worths.worthiest[picks - 1] - room if picks > 0 else -np.inf
    for column, variable in enumerate(problem.owner):
        if variable >= 0 and labels[variable] == FREE and abs(worths.worth[column]) < needed:
            labels[variable] = BANNED
