"""The selected columns of a problem, and the linear algebra that inference does on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.analysis.metrics import linear_predictor
from exactlogit.arrays import Bools, Floats, Ints, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.plugins.formulation import INTERCEPT
from exactlogit.tall import split_space, weighted_root

if TYPE_CHECKING:
    from exactlogit.api.result import Result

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
    columns: Ints  # positions in the dataset
    variables: dict[str, Ints]  # each variable's entries
    rows: Floats  # standardised
    centre: Floats
    scale: Floats
    lower: Floats  # bounds on the standardised coefficients
    upper: Floats

    @classmethod
    def of(cls, result: Result) -> Submodel:
        problem, data = result.problem, result.problem.dataset
        positions = {name: data.position(name) for name in result.selected}
        columns = selected_columns(result)
        owners = problem.owner[columns]
        signed = problem.design.columns[np.append(0, columns + 1), : len(data.y)]
        signed[1:] *= signed[0]
        signed[0] = 1
        return cls(
            data,
            columns,
            variables={name: 1 + np.flatnonzero(owners == v) for name, v in positions.items()},
            rows=signed.T,
            centre=np.append(0.0, problem.scaling.centre[columns]),
            scale=np.append(1.0, problem.scaling.scale[columns]),
            lower=np.append(-np.inf, problem.restrictions.beta_lower[columns]),
            upper=np.append(np.inf, problem.restrictions.beta_upper[columns]),
        )

    @property
    def names(self) -> list[str]:
        return [INTERCEPT, *(self.data.column_names[j] for j in self.columns)]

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

    def log_odds(self, estimates: Floats) -> Floats:
        return _log_odds(self.data, self.columns, estimates)

    def probability_and_curvature(self, log_odds: Floats) -> tuple[Floats, Floats]:
        probability = logistic(log_odds)
        return probability, self.data.weights * probability * logistic(-log_odds)

    def rests_on_bound(self, estimates: Floats) -> Bools:
        ends = np.array([self.lower, self.upper])
        return np.isclose(estimates * self.scale, ends, rtol=1e-12, atol=0).any(axis=0)


def fitted_probabilities(result: Result) -> Floats:
    """The event's probability for each row that the model was fitted on."""
    data, estimates = result.problem.dataset, np.array([result.intercept, *result.coef.values()])
    return logistic(_log_odds(data, selected_columns(result), estimates))


def selected_columns(result: Result) -> Ints:
    positions = list(map(result.problem.dataset.position, result.selected))
    return np.flatnonzero(np.isin(result.problem.owner, positions))


def inverse_within(root: Floats, basis: Floats) -> Floats:
    """The inverse of root' root, on the directions of a basis."""
    half = basis @ np.linalg.pinv(root @ basis, rtol=0)
    return half @ half.T


def _log_odds(data: Dataset, columns: Ints, estimates: Floats) -> Floats:
    return linear_predictor(data.x[:, columns], estimates[0], estimates[1:]) + data.offset
