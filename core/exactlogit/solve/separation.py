"""Finds the columns of a fitted model that separate the classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.errors import listed
from exactlogit.problem.problem import Problem
from exactlogit.tall import split_space, weighted_root

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate

CERTAIN_MARGIN = 14.0  # a converged fit leaves every separated row of weight 1 beyond it
NEGLIGIBLE = 1e-7


class Separation(NamedTuple):
    columns: list[str]
    rows: int
    complete: bool


def separating_columns(problem: Problem, model: Candidate) -> Separation:
    """The part of the coefficients that the uncertain rows leave undetermined, and what it moves.

    A row that is merely far from the boundary is fixed by the others, and does not count.
    """
    data, fit = problem.dataset, model.fit
    certain = fit.margin[: len(data.y)] > CERTAIN_MARGIN + np.clip(np.log(data.weights), -7, 0)
    if problem.ridge or not certain.any():
        return Separation([], 0, False)
    # A coefficient that rests on a bound cannot run away.
    limits, beta = problem.restrictions, fit.beta[1:]
    unbounded = np.isinf(np.where(beta > 0, limits.beta_upper, limits.beta_lower))
    resting = (beta == limits.beta_lower) | (beta == limits.beta_upper)
    columns = np.flatnonzero(np.append(True, model.selected[problem.owner] & unbounded & ~resting))
    rows = problem.design.columns[columns, : len(data.y)].T
    # One wild row makes the rest of its column tiny, which must not pass for undetermined.
    reach = np.abs(rows[~certain]).max(axis=0, initial=0)
    rows = rows / np.where(reach > 0, reach, 1.0)
    rows[certain] /= np.abs(rows[certain]).max(axis=1, keepdims=True)
    _, free = split_space(weighted_root(rows, ~certain))
    moves = rows[certain] @ free
    _, sizes, turn = np.linalg.svd(moves, full_matrices=False)
    directions = free @ turn[sizes > NEGLIGIBLE].T
    involved = columns[np.abs(directions).max(axis=1, initial=0) > NEGLIGIBLE]
    moved = int((np.abs(moves).max(axis=1, initial=0) > NEGLIGIBLE).sum())
    return Separation([data.column_names[j - 1] for j in involved if j], moved, certain.all())


def separation_note(separation: Separation) -> list[str]:
    if not separation.columns:
        return []
    kind = "completely" if separation.complete else f"in part ({separation.rows} rows)"
    return [
        f"The classes are separated {kind} by {listed(separation.columns)}. The likelihood has a "
        "supremum but no maximum, so the size of these coefficients is arbitrary."
    ]
