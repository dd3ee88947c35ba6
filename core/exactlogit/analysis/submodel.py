"""The selected columns of a problem, and the linear algebra that inference does on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.analysis.metrics import linear_predictor, logistic
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.formulation import INTERCEPT

if TYPE_CHECKING:
    from exactlogit.result import Result

# The search has made dependent columns exactly so, which leaves only rounding to tell from zero.
SINGULAR = 1e-10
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
        columns = np.flatnonzero(np.isin(problem.owner, list(positions.values())))
        owners = problem.owner[columns]
        signed = problem.design.columns[np.append(0, columns + 1), : len(data.y)]
        return cls(
            data,
            columns,
            variables={name: 1 + np.flatnonzero(owners == v) for name, v in positions.items()},
            rows=(signed * signed[0]).T,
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
    def whole_span(self) -> Span:
        return _span_of(self.rows)

    @property
    def rank(self) -> int:
        return self.whole_span.basis.shape[1]

    def span(self, entries: Bools, rows: Bools | slice = slice(None)) -> Span:
        whole = entries.all() and isinstance(rows, slice)
        return self.whole_span if whole else _span_of(self.rows[rows][:, entries])

    def log_odds(self, estimates: Floats) -> Floats:
        x = self.data.x[:, self.columns]
        return linear_predictor(x, estimates[0], estimates[1:]) + self.data.offset

    def probability_and_curvature(self, log_odds: Floats) -> tuple[Floats, Floats]:
        probability = logistic(log_odds)
        return probability, self.data.weights * probability * logistic(-log_odds)

    def rests_on_bound(self, estimates: Floats) -> Bools:
        ends = np.array([self.lower, self.upper])
        return np.isclose(estimates * self.scale, ends, rtol=1e-12, atol=0).any(axis=0)


def fitted_probabilities(result: Result) -> Floats:
    """The event's probability for each row that the model was fitted on."""
    estimates = np.array([result.intercept, *result.coef.values()])
    return logistic(Submodel.of(result).log_odds(estimates))


def information_root(rows: Floats, weights: Floats, basis: Floats) -> Floats:
    """R with R'R = the information within a basis. QR keeps the digits that A'WA would lose."""
    return np.asarray(np.linalg.qr((rows * np.sqrt(weights)[:, None]) @ basis, mode="r"))


def inverse_information(rows: Floats, weights: Floats, basis: Floats) -> Floats:
    half = basis @ np.linalg.pinv(information_root(rows, weights, basis), rtol=0)
    return half @ half.T


def _span_of(rows: Floats) -> Span:
    _, sizes, turn = np.linalg.svd(np.linalg.qr(rows, mode="r"))
    rank = np.count_nonzero(sizes > SINGULAR * sizes.max(initial=0))
    return Span(turn[:rank].T, turn[rank:].T)
