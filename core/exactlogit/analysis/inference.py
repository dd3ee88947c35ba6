"""Standard errors, tests and measures of fit for a selected model.

A number that would not mean what it usually means is None, and the reason is given.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactlogit.analysis.metrics import Metrics, score
from exactlogit.analysis.submodel import Span, Submodel, inverse_within
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.plugins.formulation import INTERCEPT
from exactlogit.solve.separation import CERTAIN_MARGIN
from exactlogit.tall import split_space, weighted_root

if TYPE_CHECKING:
    from exactlogit.api.result import Result

Z_95 = 1.959963984540054


class Withheld(StrEnum):
    """Why a coefficient has no standard error."""

    DEPENDENT = "dependent"
    SEPARATED = "separated"
    AT_BOUND = "at bound"
    RIDGE = "ridge"


@dataclass(frozen=True)
class Coefficient:
    """One coefficient in the user's units. The intercept and a constant column have no VIF."""

    name: str
    estimate: float
    std_error: float | None
    vif: float | None
    withheld: Withheld | None = None

    @property
    def z(self) -> float | None:
        return None if self.std_error is None else self.estimate / self.std_error

    @property
    def p_value(self) -> float | None:
        return None if self.z is None else ChiSquare(self.z**2, 1).p_value

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wald's 95% interval."""
        if self.std_error is None:
            return None
        return self.estimate - Z_95 * self.std_error, self.estimate + Z_95 * self.std_error

    @property
    def odds_ratio(self) -> float | None:
        arbitrary = self.withheld in (Withheld.DEPENDENT, Withheld.SEPARATED)
        return None if arbitrary else _exp(self.estimate)

    @property
    def odds_ratio_interval(self) -> tuple[float, float] | None:
        return self.interval and (_exp(self.interval[0]), _exp(self.interval[1]))


class ChiSquare(NamedTuple):
    statistic: float
    df: int

    @property
    def p_value(self) -> float:
        """The upper tail, as the finite sum that it is for whole degrees of freedom."""
        half = self.statistic / 2
        if half <= 0:
            return 1.0
        powers = np.arange(self.df / 2 - 1, -0.25, -1).tolist()
        terms = (math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in powers)
        return min(1.0, sum(terms) + self.df % 2 * math.erfc(math.sqrt(half)))


@dataclass(frozen=True)
class Inference:
    """Everything here takes the subset as given, and is measured on the training rows."""

    coefficients: dict[str, Coefficient]  # the intercept first
    wald_tests: dict[str, ChiSquare]  # of each variable that has several columns
    likelihood_ratio: ChiSquare | None  # against the intercept and the offset alone
    null_loglik: float
    aic: float
    bic: float
    metrics: Metrics


def infer(result: Result) -> Inference:
    data, submodel = result.problem.dataset, Submodel.of(result)
    estimates = np.array([result.intercept, *result.coef.values()])
    log_odds = submodel.log_odds(estimates)
    separated = np.isin([INTERCEPT, *result.coef], result.separating)
    if result.problem.ridge:
        reasons: list[Withheld | None] = [Withheld.RIDGE] * len(estimates)
        covariance = np.full((len(estimates),) * 2, np.nan)
    else:
        uncertain = np.where(data.y, log_odds, -log_odds) <= CERTAIN_MARGIN
        covariance, reasons = wald_covariance(submodel, estimates, uncertain, separated)
    null_loglik = _null_loglik(result)
    restrained = Withheld.RIDGE in reasons or Withheld.AT_BOUND in reasons
    ratio = ChiSquare(max(0.0, 2 * (result.loglik - null_loglik)), submodel.span.basis.shape[1] - 1)
    return Inference(
        coefficients=tabulate(submodel, estimates, covariance, reasons),
        wald_tests=_joint_tests(submodel, estimates, covariance, reasons),
        likelihood_ratio=None if restrained or not ratio.df else ratio,
        null_loglik=null_loglik,
        aic=-2 * result.loglik + 2 * len(estimates),
        bic=-2 * result.loglik + math.log(data.weights.sum()) * len(estimates),
        metrics=score(data.y, logistic(log_odds), data.weights),
    )


def wald_covariance(
    submodel: Submodel, estimates: Floats, informative: Bools, separated: Bools
) -> tuple[Floats, list[Withheld | None]]:
    """The covariance of estimates * scale, and the reason for each entry that is meaningless.

    Coefficients on a bound count as fixed. Of the rest, only what the `informative` rows
    determine has a variance: separated rows carry no information in the limit.
    """
    resting = submodel.rests_on_bound(estimates)
    rows, contrasts = submodel.rows, submodel.contrasts[:, ~resting]
    informed = submodel.root if informative.all() else weighted_root(rows, informative)
    span, known = (Span(*split_space(root[:, ~resting])) for root in (submodel.root, informed))
    _, curvature = submodel.probability_and_curvature(submodel.log_odds(estimates))
    inverse = inverse_within(weighted_root(rows, curvature)[:, ~resting], known.basis)
    faults = {
        Withheld.AT_BOUND: resting,
        Withheld.DEPENDENT: ~span.determines(contrasts) & ~separated,
        Withheld.SEPARATED: ~known.determines(contrasts) | separated,
    }
    reasons = [next((r for r in faults if faults[r][j]), None) for j in range(len(estimates))]
    return contrasts @ inverse @ contrasts.T, reasons


def tabulate(
    submodel: Submodel, estimates: Floats, covariance: Floats, reasons: list[Withheld | None]
) -> dict[str, Coefficient]:
    errors = np.sqrt(np.abs(covariance.diagonal())) / submodel.scale
    entries = zip(
        submodel.names, estimates.tolist(), errors.tolist(), _vifs(submodel), reasons, strict=True
    )
    return {
        name: Coefficient(name, estimate, None if reason else error, vif, reason)
        for name, estimate, error, vif, reason in entries
    }


def _vifs(submodel: Submodel) -> list[float | None]:
    """1 / (1 - R^2) of each column on the others. The columns already have unit variance."""
    rows, weights, span = submodel.rows, submodel.data.weights, submodel.span
    inflation = inverse_within(weighted_root(rows, weights / weights.sum()), span.basis).diagonal()
    inflation = np.where(span.determines(np.eye(len(inflation))), inflation, np.inf)
    varies = np.ptp(rows, axis=0) > 0
    return [value if ok else None for value, ok in zip(inflation.tolist(), varies, strict=True)]


def _joint_tests(
    submodel: Submodel, estimates: Floats, covariance: Floats, reasons: list[Withheld | None]
) -> dict[str, ChiSquare]:
    tests = {}
    for name, own in submodel.variables.items():
        if len(own) > 1 and not any(reasons[j] for j in own):
            beta = (estimates * submodel.scale)[own]
            statistic = beta @ np.linalg.lstsq(covariance[np.ix_(own, own)], beta)[0]
            tests[name] = ChiSquare(float(statistic), len(own))
    return tests


def _null_loglik(result: Result) -> float:
    data, design = result.problem.dataset, result.problem.design
    if not data.offset.any():
        classes = np.bincount(data.y, data.weights)
        return float(classes @ np.log(classes / classes.sum()))
    from exactlogit.numerics import Fitter

    return -Fitter(design).fit(np.arange(len(design.columns)) == 0).loss


def _exp(value: float) -> float:
    return math.exp(value) if value < 709 else math.inf
