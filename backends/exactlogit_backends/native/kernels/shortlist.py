"""On a wide table, the few free variables that the base's tableau covers.

A tableau over thousands of columns would cost far more than the fits that it steers.
"""

from exactlogit.numerics import Design
from exactlogit.numerics.kernels import (
    FREE,
    PULL,
    TARGET,
    Labels,
    Workspace,
    choose_columns,
    correlate,
    kernel,
)
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.kernels.node import Space
from exactlogit_backends.native.kernels.tableau import Tableaus, size_of

SHORTLIST = 96


@kernel
def shortlist(
    design: Design, work: Workspace, space: Space, labels: Labels, scores: Floats, kept: Bools
) -> None:
    """Of the free variables, keep those on which the last fit's residuals pull hardest."""
    pull = work.by_column[TARGET]
    size = choose_columns(design, kept, work.chosen)
    correlate(design.matrix, work.chosen, work.by_row[PULL], pull)
    for variable, label in enumerate(labels):
        scores[variable] = 0.0 if label == FREE else -1.0
    for j in range(size):
        variable = space.owner[work.chosen.column[j]]
        if variable >= 0 and labels[variable] == FREE:
            scores[variable] = max(scores[variable], abs(pull[j]))
    least = _threshold(scores)
    for column, variable in enumerate(space.owner):
        if variable >= 0 and 0 <= scores[variable] < least:
            kept[column] = False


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
    space: Space, labels: Labels, tableaus: Tableaus, number: int, wanted: Bools, free: int
) -> bool:
    """Whether a tableau has all the wanted columns, and enough of the `free` variables."""
    missing = listed = 0
    for flag in wanted:
        missing += flag
    for j in range(size_of(tableaus, number)):
        column = tableaus.column[number, j]
        missing -= wanted[column]
        listed += space.owner[column] >= 0 and labels[space.owner[column]] == FREE
    return missing == 0 and listed >= min(free, SHORTLIST // 4)
