"""Refits the selected variables with Firth's penalty, which keeps coefficients finite.

It maximises logL + log det(information) / 2, within the rules' bounds on coefficients.
After Firth (1993), doi:10.1093/biomet/80.1.27.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactlogit.analysis.inference import Coefficient, tabulate, wald_covariance
from exactlogit.analysis.submodel import Submodel
from exactlogit.arrays import Floats
from exactlogit.errors import ExactLogitError
from exactlogit.tall import weighted_root

if TYPE_CHECKING:
    from exactlogit.api.result import Result
    from exactlogit.deploy.model import ScoringModel

MOST_STEPS = 2000
MOST_HALVINGS = 50
LONGEST_MOVE = 10.0  # of a typical row's log-odds in one step
SETTLED = 1e-18  # the squared length of the last step, in standard errors
STALLED = 1e-8  # a step this short that no longer shrinks is rounding noise
ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class FirthFit:
    """The same variables with other coefficients. The proof of optimality is not about these."""

    intercept: float
    coef: dict[str, float]
    coefficients: dict[str, Coefficient]
    loglik: float  # without the penalty
    result: Result

    @property
    def model(self) -> ScoringModel:
        from exactlogit.deploy.model import ScoringModel

        return ScoringModel.of(self.result, refit=self)

    def to_dict(self) -> dict[str, Any]:
        errors = {name: entry.std_error for name, entry in self.coefficients.items()}
        own = {name: getattr(self, name) for name in ("intercept", "coef", "loglik")}
        return own | {"std_error": errors}


class _Point(NamedTuple):
    beta: Floats
    loglik: float
    penalised: float
    root: Floats


def refit(result: Result) -> FirthFit:
    submodel = Submodel.of(result)
    best = _maximise(submodel)
    estimates = submodel.contrasts @ best.beta / submodel.scale
    every_row, no_column = np.ones(len(submodel.rows), bool), np.zeros(len(estimates), bool)
    covariance, reasons = wald_covariance(submodel, estimates, every_row, no_column)
    return FirthFit(
        intercept=float(estimates[0]),
        coef=dict(zip(result.coef, estimates[1:].tolist(), strict=True)),
        coefficients=tabulate(submodel, estimates, covariance, reasons),
        loglik=best.loglik,
        result=result,
    )


def _maximise(submodel: Submodel) -> _Point:
    # Near separation there can be several peaks, and the first fit often lies by a lower one.
    start = np.zeros(len(submodel.scale))
    start[0] = -np.median(submodel.data.offset)
    point, previous = _evaluate(submodel, start), np.inf
    for _ in range(MOST_STEPS if np.isfinite(point.penalised) else 0):
        step, length = _step(submodel, point)
        if length < SETTLED or previous <= length < STALLED:
            return point
        point, previous = _advance(submodel, point, step), length
    raise ExactLogitError("The Firth refit did not converge. Try a small `ridge` instead.")


def _evaluate(submodel: Submodel, beta: Floats) -> _Point:
    data, beta = submodel.data, np.clip(beta, submodel.lower, submodel.upper)
    log_odds = submodel.rows @ beta + data.offset
    loglik = -float(data.weights @ np.logaddexp(0, np.where(data.y, -log_odds, log_odds)))
    _, curvature = submodel.probability_and_curvature(log_odds)
    within = weighted_root(submodel.rows, curvature) @ submodel.span.basis
    root = np.asarray(np.linalg.qr(within, mode="r"))
    with np.errstate(divide="ignore"):
        return _Point(beta, loglik, loglik + np.log(np.abs(root.diagonal())).sum(), root)


def _step(submodel: Submodel, point: _Point) -> tuple[Floats, float]:
    """Newton's step for the data with each row's leverage added, half to either label."""
    data, rows = submodel.data, submodel.rows
    probability, curvature = submodel.probability_and_curvature(rows @ point.beta + data.offset)
    whitened = rows @ (submodel.span.basis @ np.linalg.inv(point.root))
    leverage = curvature * np.einsum("ij,ij->i", whitened, whitened)
    gradient = (data.weights * (data.y - probability) + leverage * (0.5 - probability)) @ rows
    root = weighted_root(rows, curvature * (1 + leverage / data.weights))
    at_lower, at_upper = point.beta <= submodel.lower, point.beta >= submodel.upper
    free = ~(at_lower & (gradient < 0) | at_upper & (gradient > 0))
    half = np.linalg.pinv(root[:, free], rtol=1e-10)
    step = np.zeros(len(free))
    step[free] = half @ (half.T @ gradient[free])
    return step, float(step @ gradient)


def _advance(submodel: Submodel, point: _Point, step: Floats) -> _Point:
    step = step / max(1.0, np.abs(submodel.rows @ step).mean() / LONGEST_MOVE)
    for halvings in range(MOST_HALVINGS):
        trial = _evaluate(submodel, point.beta + step / 2**halvings)
        if trial.penalised >= point.penalised + ROUNDING * (point.loglik - 1):
            return trial
    return point
