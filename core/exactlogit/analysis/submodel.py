"""The selected columns of a problem, and the linear algebra that inference does on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactlogit.analysis.metrics import Metrics, linear_predictor, score
from exactlogit.arrays import Bools, Floats, Ints, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.numerics.linalg import split_space, weighted_root
from exactlogit.numerics.loss import curvature
from exactlogit.numerics.polyhedron import Polyhedron
from exactlogit.solve.outcome import Outcome

NEGLIGIBLE = 1e-7


class Span(NamedTuple):
    """Orthonormal columns for the directions in which some row's predictor moves, and the rest."""

    basis: Floats
    null: Floats

    def determines(self, contrasts: Floats) -> Bools:
        """Which of these combinations of the coefficients the rows pin down."""
        loose = np.linalg.norm(contrasts @ self.null, axis=1)
        return loose <= NEGLIGIBLE * np.linalg.norm(contrasts, axis=1)


@dataclass(frozen=True, eq=False)
class Submodel:
    """Entry 0 of every vector is the intercept. `estimates` are in the user's units."""

    data: Dataset
    variables: dict[str, Ints]  # each variable's entries
    rows: Floats  # standardised
    centre: Floats
    scale: Floats
    allowed: Polyhedron  # what the rules leave to the standardised coefficients

    @classmethod
    def of(cls, result: Outcome) -> Submodel:
        problem, data = result.problem, result.problem.dataset
        positions = {name: data.position(name) for name in result.selected}
        columns = selected_columns(result)
        owners = problem.owner[columns]
        signed = problem.design.columns[np.append(0, columns + 1), : len(data.y)]
        signed[1:] *= signed[0]
        signed[0] = 1
        return cls(
            data,
            variables={name: 1 + np.flatnonzero(owners == v) for name, v in positions.items()},
            rows=signed.T,
            centre=np.append(0.0, problem.scaling.centre[columns]),
            scale=np.append(1.0, problem.scaling.scale[columns]),
            allowed=problem.subsets.allowed(problem.subsets.columns_of(result.flags)),
        )

    @property
    def contrasts(self) -> Floats:
        """Maps standardised coefficients to estimates * scale, which moves only the intercept."""
        contrasts = np.eye(len(self.scale))
        contrasts[0] -= self.centre / self.scale
        return contrasts

    @cached_property
    def root(self) -> Floats:
        """Stands in for the rows, each counted once."""
        return weighted_root(self.rows, np.ones(len(self.rows)))

    @cached_property
    def span(self) -> Span:
        return Span(*split_space(self.root))

    def in_user_units(self, beta: Floats) -> Floats:
        return self.allowed.evened(self.contrasts @ beta / self.scale)

    def probability_and_curvature(self, log_odds: Floats) -> tuple[Floats, Floats]:
        return logistic(log_odds), self.data.weights * curvature(log_odds)


def selected_columns(result: Outcome) -> Ints:
    return np.flatnonzero(result.flags[result.problem.owner])


def log_odds(result: Outcome, rows: Dataset, estimates: Floats | None = None) -> Floats:
    """On rows that are encoded as the training table was. `estimates` replace the result's own."""
    own = [result.intercept, *result.coef.values()] if estimates is None else estimates
    return linear_predictor(rows.x, selected_columns(result), own) + rows.offset


def metrics_on(rows: Dataset, result: Outcome) -> Metrics:
    return score(rows.y, logistic(log_odds(result, rows)), rows.weights)


def inverse_within(root: Floats, basis: Floats) -> Floats:
    """The inverse of root' root, on the directions of a basis."""
    half = basis @ np.linalg.pinv(root @ basis, rtol=0)
    return half @ half.T
