"""Standard errors, tests and measures of fit for a selected model.

A number that would not mean what it usually means is None, and the reason is given.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactlogit.analysis.metrics import Metrics
from exactlogit.analysis.sample import Z_95, covariance_of_sum, critical_value
from exactlogit.analysis.separation import CERTAIN_MARGIN
from exactlogit.analysis.submodel import Span, Submodel, inverse_within, log_odds, metrics_on
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics.linalg import split_space, weighted_root
from exactlogit.numerics.recalibration import calibrating_shift, log_likelihood
from exactlogit.plugins.formulation import INTERCEPT
from exactlogit.solve.outcome import Outcome


class Withheld(StrEnum):
    """Why a coefficient has no standard error."""

    DEPENDENT = "dependent"
    SEPARATED = "separated"
    AT_BOUND = "at bound"
    RIDGE = "ridge"
    SHRUNK = "shrunk"
    ONE_GROUP = "few groups"
    NO_TIME = "no time"


@dataclass(frozen=True)
class Coefficient:
    """One coefficient in the user's units. The intercept and a constant column have no VIF."""

    name: str
    estimate: float
    std_error: float | None
    vif: float | None
    withheld: Withheld | None = None
    own_interval: tuple[float, float] | None = None  # where the normal law is not good enough
    own_p_value: float | None = None

    @property
    def z(self) -> float | None:
        return None if self.std_error is None else self.estimate / self.std_error

    @property
    def p_value(self) -> float | None:
        if self.own_p_value is not None:
            return self.own_p_value
        return None if self.z is None else ChiSquare(self.z**2, 1).p_value

    @property
    def interval(self) -> tuple[float, float] | None:
        """A 95% interval: Wald's, or the profile one of Firth's refit."""
        if self.own_interval or self.std_error is None:
            return self.own_interval
        return self.estimate - Z_95 * self.std_error, self.estimate + Z_95 * self.std_error

    @property
    def odds_ratio(self) -> float | None:
        arbitrary = self.withheld in (Withheld.DEPENDENT, Withheld.SEPARATED, Withheld.NO_TIME)
        return None if arbitrary else _exp(self.estimate)

    @property
    def odds_ratio_interval(self) -> tuple[float, float] | None:
        return self.interval and (_exp(self.interval[0]), _exp(self.interval[1]))

    def per(self, step: float) -> "Coefficient":
        """The effect of so many units of the column, such as 1,000 of an income."""
        ends = self.own_interval and sorted(step * end for end in self.own_interval)
        return replace(
            self,
            estimate=step * self.estimate,
            std_error=self.std_error and abs(step) * self.std_error,
            own_interval=(ends[0], ends[1]) if ends else None,
        )


class ChiSquare(NamedTuple):
    statistic: float
    df: int

    @property
    def p_value(self) -> float:
        """The upper tail as a finite sum, which spares every summary the import of SciPy."""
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
    covariance: Floats | None = field(default=None, repr=False, compare=False)  # of the estimates

    def to_dict(self) -> dict[str, Any]:
        entries = self.coefficients.items()
        return {
            "std_error": {name: entry.std_error for name, entry in entries},
            "p_value": {name: entry.p_value for name, entry in entries},
            "interval": {name: entry.interval for name, entry in entries},
        }


def infer(
    result: Outcome,
    separating: list[str],
    firth_intercept: float | None,
    groups: Ints | None = None,
    shrunk: bool = False,
) -> Inference:
    """With `firth_intercept`, the coefficients are Firth's, and every row informs them."""
    data, submodel, plain = result.problem.dataset, Submodel.of(result), without_errors(result)
    intercept = result.intercept if firth_intercept is None else firth_intercept
    estimates = np.array([intercept, *result.coef.values()])
    robust = data.sampling is not None or groups is not None
    faults = {
        Withheld.SHRUNK: shrunk,
        Withheld.RIDGE: result.problem.ridge and firth_intercept is None,
        Withheld.ONE_GROUP: groups is not None and not groups.any(),
    }
    if fault := next((reason for reason, holds in faults.items() if holds), None):
        reasons: list[Withheld | None] = [fault] * len(estimates)
        covariance = np.full((len(estimates),) * 2, np.nan)
    else:
        fitted = log_odds(result, data, estimates)
        firth, separated = (
            firth_intercept is not None,
            np.isin(list(plain.coefficients), separating),
        )
        sandwich = partial(_sandwich, submodel, fitted, groups, firth) if robust else None
        covariance, reasons = _covariance(submodel, estimates, fitted, separated, firth, sandwich)
    errors = (np.sqrt(np.abs(covariance.diagonal())) / submodel.scale).tolist()
    entries = zip(plain.coefficients.values(), errors, _vifs(submodel), reasons, strict=True)
    restrained = robust or fault or Withheld.AT_BOUND in reasons
    return replace(
        plain,
        coefficients={
            entry.name: _by_groups(
                replace(entry, std_error=None if why else error, vif=vif, withheld=why), groups
            )
            for entry, error, vif, why in entries
        },
        wald_tests=_joint_tests(submodel, estimates, covariance, reasons, groups),
        covariance=None if fault else covariance / np.outer(submodel.scale, submodel.scale),
        likelihood_ratio=None if restrained else _against_null(result, submodel, plain.null_loglik),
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
        bic=-2 * result.loglik + math.log(data.observations) * (1 + result.degrees),
        metrics=metrics_on(data, result),
    )


def _against_null(result: Outcome, submodel: Submodel, null_loglik: float) -> ChiSquare | None:
    spent_on_bins = result.degrees - len(result.coef)
    df = submodel.span.basis.shape[1] - 1 + spent_on_bins
    return ChiSquare(max(0.0, 2 * (result.loglik - null_loglik)), df) if df else None


def _covariance(
    submodel: Submodel,
    estimates: Floats,
    fitted: Floats,
    separated: Bools,
    firth: bool,
    sandwich: Callable[[Floats, Floats], Floats] | None,
) -> tuple[Floats, list[Withheld | None]]:
    """The covariance of estimates * scale, and the reason for each entry that is meaningless.

    The limits that hold coefficients count as fixed. Of the rest, only what the informative rows
    determine has a variance: separated rows carry no information in the limit, unless `firth`.
    """
    informative = (np.where(submodel.data.y, fitted, -fitted) <= CERTAIN_MARGIN) | firth
    separated = separated & (not firth)
    resting, moves = submodel.allowed.face_at(estimates * submodel.scale)
    rows, contrasts = submodel.rows, submodel.contrasts @ moves
    span = known = Span(*split_space(submodel.root @ moves)) if resting.any() else submodel.span
    if not informative.all():
        known = Span(*split_space(weighted_root(rows, informative) @ moves))
    _, curvature = submodel.probability_and_curvature(fitted)
    inverse = inverse_within(weighted_root(rows, curvature) @ moves, known.basis)
    if sandwich:
        inverse = sandwich(rows @ moves, inverse)
    faults = {
        Withheld.AT_BOUND: resting,
        Withheld.DEPENDENT: ~span.determines(contrasts) & ~separated,
        Withheld.SEPARATED: ~known.determines(contrasts) | separated,
    }
    reasons = [next((r for r in faults if faults[r][j]), None) for j in range(len(estimates))]
    return contrasts @ inverse @ contrasts.T, reasons


def _sandwich(
    submodel: Submodel,
    fitted: Floats,
    groups: Ints | None,
    firth: bool,
    rows: Floats,
    bread: Floats,
) -> Floats:
    """The covariance when weights are no frequencies, or the rows of a group are alike."""
    data, (risk, curvature) = submodel.data, submodel.probability_and_curvature(fitted)
    moves = rows @ bread
    total = covariance_of_sum(
        moves * (data.weights * (data.y - risk))[:, None], data.counts, groups
    )
    if firth:  # the rows that its penalty adds, without which a pure level would seem certain
        leverage = curvature * np.einsum("ij,ij->i", moves, rows)
        added = leverage * data.weights / data.counts * (risk**2 + (1 - risk) ** 2) / 2
        total += moves.T * added @ moves
    return total


def _by_groups(entry: Coefficient, groups: Ints | None) -> Coefficient:
    """Student's law, with one degree of freedom less than there are groups."""
    if groups is None or not entry.std_error:
        return entry
    from scipy.special import stdtr

    half = critical_value(groups) * entry.std_error
    p_value = 2 * float(stdtr(groups.max(), -abs(entry.estimate / entry.std_error)))
    ends = entry.estimate - half, entry.estimate + half
    return replace(entry, own_interval=ends, own_p_value=p_value)


def _vifs(submodel: Submodel) -> list[float | None]:
    """Each column gets its variable's GVIF^(1/df), which for one column is 1 / (1 - R^2).

    After Fox and Monette (1992), doi:10.1080/01621459.1992.10475190. No reference level changes it.
    """
    rows, weights, span = submodel.rows, submodel.data.weights, submodel.span
    root = weighted_root(rows, weights / weights.sum())
    inverse, centred = inverse_within(root, span.basis), root[1:]
    determined, varies = span.determines(np.eye(len(root))), np.ptp(rows, axis=0) > 0
    vifs: list[float | None] = [None] * len(root)
    for entries in submodel.variables.values():
        if len(own := entries[varies[entries]]):
            product = centred[:, own].T @ centred[:, own] @ inverse[np.ix_(own, own)]
            size = np.linalg.slogdet(product)[1] if determined[own].all() else np.inf
            for j in own:
                vifs[j] = _exp(size / len(own))
    return vifs


def _joint_tests(
    submodel: Submodel,
    estimates: Floats,
    covariance: Floats,
    reasons: list[Withheld | None],
    groups: Ints | None,
) -> dict[str, ChiSquare]:
    tests, most = {}, len(estimates) if groups is None else groups.max()
    for name, own in submodel.variables.items():
        if 1 < len(own) <= most and not any(reasons[j] for j in own):
            beta = (estimates * submodel.scale)[own]
            statistic = beta @ np.linalg.lstsq(covariance[np.ix_(own, own)], beta)[0]
            tests[name] = ChiSquare(float(statistic), len(own))
    return tests


def _exp(value: float) -> float:
    return math.exp(value) if value < 709 else math.inf
