"""Standard errors, tests and measures of fit for a selected model.

A number that would not mean what it usually means is None, and the reason is given.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from exactlogit.analysis.metrics import Metrics, calibrating_shift, log_likelihood, score
from exactlogit.analysis.separation import CERTAIN_MARGIN
from exactlogit.analysis.submodel import Span, Submodel, inverse_within, log_odds
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.numerics.linalg import split_space, weighted_root
from exactlogit.plugins.formulation import INTERCEPT
from exactlogit.solve.outcome import Outcome

Z_95 = 1.959963984540054


class Withheld(StrEnum):
    """Why a coefficient has no standard error."""

    DEPENDENT = "dependent"
    SEPARATED = "separated"
    AT_BOUND = "at bound"
    RIDGE = "ridge"
    NO_TIME = "no time"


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
        arbitrary = self.withheld in (Withheld.DEPENDENT, Withheld.SEPARATED, Withheld.NO_TIME)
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


def infer(result: Outcome, separating: list[str], firth_intercept: float | None) -> Inference:
    """With `firth_intercept`, the coefficients are Firth's, and every row informs them."""
    data, submodel, plain = result.problem.dataset, Submodel.of(result), without_errors(result)
    intercept = result.intercept if firth_intercept is None else firth_intercept
    estimates = np.array([intercept, *result.coef.values()])
    fitted = log_odds(result, data, estimates)
    if firth_intercept is not None:
        informative, separated = np.ones(len(fitted), bool), np.zeros(len(estimates), bool)
    else:
        informative = np.where(data.y, fitted, -fitted) <= CERTAIN_MARGIN
        separated = np.isin(list(plain.coefficients), separating)
    if result.problem.ridge and firth_intercept is None:
        reasons: list[Withheld | None] = [Withheld.RIDGE] * len(estimates)
        covariance = np.full((len(estimates),) * 2, np.nan)
    else:
        covariance, reasons = _covariance(submodel, estimates, fitted, informative, separated)
    errors = (np.sqrt(np.abs(covariance.diagonal())) / submodel.scale).tolist()
    entries = zip(plain.coefficients.values(), errors, _vifs(submodel), reasons, strict=True)
    restrained = Withheld.RIDGE in reasons or Withheld.AT_BOUND in reasons
    statistic = max(0.0, 2 * (result.loglik - plain.null_loglik))
    spent_on_bins = result.degrees - len(result.coef)
    ratio = ChiSquare(statistic, submodel.span.basis.shape[1] - 1 + spent_on_bins)
    return replace(
        plain,
        coefficients={
            entry.name: replace(entry, std_error=None if why else error, vif=vif, withheld=why)
            for entry, error, vif, why in entries
        },
        wald_tests=_joint_tests(submodel, estimates, covariance, reasons),
        likelihood_ratio=None if restrained or not ratio.df else ratio,
    )


def without_errors(result: Outcome) -> Inference:
    """The part that factors no matrix, and so is quick for any number of coefficients."""
    data, label = result.problem.dataset, INTERCEPT
    while label in result.coef:  # a column may have any name
        label = f"({label})"
    estimates = {label: result.intercept} | result.coef
    null = data.offset + calibrating_shift(data.y, data.offset, data.weights)
    return Inference(
        coefficients={
            name: Coefficient(name, estimate, None, None, Withheld.NO_TIME)
            for name, estimate in estimates.items()
        },
        wald_tests={},
        likelihood_ratio=None,
        null_loglik=log_likelihood(data.y, null, data.weights),
        aic=-2 * result.loglik + 2 * (1 + result.degrees),
        bic=-2 * result.loglik + math.log(data.weights.sum()) * (1 + result.degrees),
        metrics=score(data.y, logistic(log_odds(result, data)), data.weights),
    )


def _covariance(
    submodel: Submodel, estimates: Floats, fitted: Floats, informative: Bools, separated: Bools
) -> tuple[Floats, list[Withheld | None]]:
    """The covariance of estimates * scale, and the reason for each entry that is meaningless.

    Coefficients on a bound count as fixed. Of the rest, only what the `informative` rows
    determine has a variance: separated rows carry no information in the limit.
    """
    resting = submodel.rests_on_bound(estimates)
    rows, contrasts = submodel.rows, submodel.contrasts[:, ~resting]
    span = known = (
        Span(*split_space(submodel.root[:, ~resting])) if resting.any() else submodel.span
    )
    if not informative.all():
        known = Span(*split_space(weighted_root(rows, informative)[:, ~resting]))
    _, curvature = submodel.probability_and_curvature(fitted)
    inverse = inverse_within(weighted_root(rows, curvature)[:, ~resting], known.basis)
    faults = {
        Withheld.AT_BOUND: resting,
        Withheld.DEPENDENT: ~span.determines(contrasts) & ~separated,
        Withheld.SEPARATED: ~known.determines(contrasts) | separated,
    }
    reasons = [next((r for r in faults if faults[r][j]), None) for j in range(len(estimates))]
    return contrasts @ inverse @ contrasts.T, reasons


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


def _exp(value: float) -> float:
    return math.exp(value) if value < 709 else math.inf
