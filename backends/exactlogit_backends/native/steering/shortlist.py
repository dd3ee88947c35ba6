"""On a wide table, the few free variables that the base's tableau covers.

A tableau over thousands of columns would cost far more than the fits that it steers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design
from exactlogit.numerics.kernels import (
    FREE,
    RESIDUAL,
    ColumnSet,
    Labels,
    Workspace,
    bundle,
    choose_columns,
    correlate,
    kernel,
    padded_width,
)
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.problem import FlatProblem
from exactlogit_backends.native.steering.tableau import Tableaus, size_of

SHORTLIST = 96


@bundle
class Shortlist(NamedTuple):
    """Scratch space, wide enough for the whole table."""

    chosen: ColumnSet
    pull: Floats
    score: Floats

    @classmethod
    def with_room_for(cls, columns: int, variables: int) -> Shortlist:
        pull = np.zeros(padded_width(columns))
        return cls(ColumnSet.with_room_for(columns), pull, np.zeros(variables))


@kernel
def keep_shortlist(
    design: Design,
    work: Workspace,
    problem: FlatProblem,
    labels: Labels,
    scratch: Shortlist,
    kept: Bools,
) -> int:
    """Keep the free variables that the last fit's residuals pull hardest, and count the columns."""
    chosen, pull, scores = scratch.chosen, scratch.pull, scratch.score
    size = choose_columns(design, kept, chosen)
    correlate(design.matrix, chosen, work.by_row[RESIDUAL], pull)
    for variable, label in enumerate(labels):
        scores[variable] = 0.0 if label == FREE else -1.0
    for j in range(size):
        variable = problem.owner[chosen.column[j]]
        if variable >= 0 and labels[variable] == FREE:
            scores[variable] = max(scores[variable], abs(pull[j]))
    least = _threshold(scores)
    for column, variable in enumerate(problem.owner):
        if variable >= 0 and 0 <= scores[variable] < least:
            kept[column], size = False, size - 1
    return size


@kernel
def _threshold(scores: Floats) -> float:
    """A score that about SHORTLIST variables reach, and that the best one surely does."""
    low = high = 0.0
    for score in scores:
        high = max(high, score)
    for _ in range(12):
        middle, count = 0.5 * (low + high), 0
        for score in scores:
            count += score >= middle
        low, high = (middle, high) if count >= SHORTLIST else (low, middle)
    return low


@kernel
def covers(
    problem: FlatProblem, labels: Labels, tableaus: Tableaus, number: int, wanted: Bools, free: int
) -> bool:
    """Whether a tableau has all the wanted columns, and enough of the `free` variables."""
    missing = listed = 0
    for flag in wanted:
        missing += flag
    for j in range(size_of(tableaus, number)):
        column = tableaus.column[number, j]
        missing -= wanted[column]
        listed += problem.owner[column] >= 0 and labels[problem.owner[column]] == FREE
    return missing == 0 and listed >= min(free, SHORTLIST // 4)
