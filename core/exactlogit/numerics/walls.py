"""Lets a search's bounds feel the rules across coefficients, though its fits know only boxes.

Each side of a rule becomes one more row of the design, whose margin is a steep function of that
side's slack. Its loss is next to nothing where the rule holds, and soars beyond. So a bound on the
walled loss is one on every allowed fit, and far tighter than a bound that ignores the rules.
"""

import numpy as np

from exactlogit.numerics.kernels.design import ORDINARY_SIZE, Design
from exactlogit.numerics.polyhedron import CoefficientRows

LEAK = 1e-9  # the most that all walls add to an allowed fit's loss, which is far less than a tie
STEEPNESS = 10.0  # for each row of data, since the pull against a wall grows with their number
FURTHEST = 1e3  # a standardised limit beyond this would take a margin's digits


def with_walls(design: Design, across: CoefficientRows) -> Design:
    rows, limit = across.sides()
    lengths, n = np.linalg.norm(rows, axis=1), design.n_rows
    near = np.abs(limit) < FURTHEST * lengths
    if not (count := np.count_nonzero(near)):
        return design
    weight, steepness = design.total_weight / n, STEEPNESS * n / lengths[near]
    at_limit = np.log(count * weight / LEAK)
    walled = Design.of(
        np.c_[design.columns[:, :n], -rows[near].T * steepness],
        np.r_[design.weight[:n], np.full(count, weight)],
        np.r_[design.offset[:n], at_limit + limit[near] * steepness],
        design.ridge,
    )
    walled.extent[ORDINARY_SIZE] = design.extent[ORDINARY_SIZE]
    if not len(design.sample.row):
        return walled
    _, drawn, boost = design.sample
    return walled.sampled(np.r_[drawn, n : n + count], np.r_[boost, np.ones(count)])
