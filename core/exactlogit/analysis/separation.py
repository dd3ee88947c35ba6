"""Finds the columns of a fitted model that separate the classes."""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.errors import listed
from exactlogit.numerics.linalg import split_space, weighted_root
from exactlogit.solve.outcome import Outcome

CERTAIN_MARGIN = 14.0  # a converged fit leaves every separated row of weight 1 beyond it
NEGLIGIBLE = 1e-7


class Separation(NamedTuple):
    columns: list[str]
    rows: int = 0
    complete: bool = False

    @property
    def notes(self) -> list[str]:
        kind = "completely" if self.complete else f"in part ({self.rows} rows)"
        note = (
            f"The classes are separated {kind} by {listed(self.columns)}. The likelihood has a "
            "supremum but no maximum, so it leaves the size of these coefficients arbitrary."
        )
        return [note] if self.columns else []


def certain_rows(outcome: Outcome) -> Bools:
    """The rows that may be separated. Under a ridge none is."""
    weights = outcome.problem.dataset.weights
    least = np.inf if outcome.problem.ridge else CERTAIN_MARGIN + np.clip(np.log(weights), -7, 0)
    return outcome.best.fit.margin[: len(weights)] > least


def find_separation(outcome: Outcome) -> Separation:
    """The part of the coefficients that the uncertain rows leave undetermined, and what it moves.

    A row that is merely far from the boundary is fixed by the others, and does not count.
    """
    problem, data, certain = outcome.problem, outcome.problem.dataset, certain_rows(outcome)
    if not certain.any():
        return Separation([])
    # Coefficients can run away only along the limits that hold them.
    used = problem.subsets.columns_of(outcome.flags)
    _, along = problem.subsets.allowed(used).face_at(outcome.best.fit.beta[used])
    rows = problem.design.columns[used, : len(data.y)].T @ along
    # One wild row makes the rest of its column tiny, which must not pass for undetermined.
    reach = np.abs(rows[~certain]).max(axis=0, initial=0)
    rows = rows / np.where(reach > 0, reach, 1.0)
    rows[certain] /= np.abs(rows[certain]).max(axis=1, keepdims=True)
    _, free = split_space(weighted_root(rows, ~certain))
    moves = rows[certain] @ free
    _, sizes, turn = np.linalg.svd(moves, full_matrices=False)
    directions = free @ turn[sizes > NEGLIGIBLE].T
    running = np.abs(directions).max(axis=1, initial=0) > NEGLIGIBLE
    involved = np.flatnonzero(used)[along[:, running].any(axis=1)]
    moved = int((np.abs(moves).max(axis=1, initial=0) > NEGLIGIBLE).sum())
    names = [data.column_names[j - 1] for j in involved if j]
    return Separation(names, moved, bool(certain.all()))
