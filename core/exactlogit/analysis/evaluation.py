"""How well a model predicts labelled rows: its ranking, calibration, usefulness and drift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from exactlogit.analysis.calibration import (
    Decile,
    Interval,
    deciles,
    intercept_with_interval,
    slope_with_interval,
)
from exactlogit.analysis.drift import Drift, drift_of
from exactlogit.analysis.metrics import Roc, placements, roc, score
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Floats, logistic
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import listed
from exactlogit.numerics.recalibration import log_likelihood

THRESHOLDS = np.append([0.001, 0.002, 0.005], np.arange(1, 100) / 100)
LARGE_PSI = 0.25
ENOUGH_EVENTS = 100  # for a usefully narrow interval, by the usual rule of thumb

NO_BASELINE = (
    "There is no PSI, because the model does not record its training rows' distribution. Give "
    "those rows in the option `baseline`."
)
NO_SLOPE = (
    "There is no calibration slope, because the model gives every row the same risk, or a "
    "threshold on its risk parts the classes."
)
SAME_ROWS = (
    "These seem to be the rows that the model was trained on, so the figures are optimistic. "
    "Evaluate it on other rows, or use `validate`."
)


class Benefit(NamedTuple):
    """Events caught less false alarms at the threshold's odds, per row (Vickers and Elkin 2006)."""

    threshold: float
    model: float  # of acting on the rows whose risk is at least the threshold
    everyone: float  # of acting on every row


@dataclass(frozen=True, repr=False)
class Measures:
    """Every interval is a 95% one. What the rows do not determine is None."""

    rows: int
    events: int
    auc: float
    auc_interval: Interval | None
    gini: float
    gini_interval: Interval | None
    ks: float
    log_loss: float
    brier: float
    observed: float  # the share of events
    predicted: float  # the mean risk
    calibration_intercept: float
    calibration_intercept_interval: Interval | None
    calibration_slope: float | None
    calibration_slope_interval: Interval | None
    deciles: list[Decile]
    decision_curve: list[Benefit]
    psi: Drift | None
    notes: list[str]
    warnings: list[str]
    roc: Roc
    model: ScoringModel

    @classmethod
    def of(cls, model: ScoringModel, sample: Sample) -> Self:
        y, weights, log_odds = sample.data.y, sample.weights, sample.log_odds(model)
        risk, drift = logistic(log_odds), drift_of(model, sample)
        metrics = score(y, risk, weights)
        ends = auc_interval(sample, risk, metrics.auc)
        intercept, intercept_interval = intercept_with_interval(sample, log_odds)
        slope, slope_interval = slope_with_interval(sample, log_odds)
        lacking = [NO_SLOPE] * (slope is None) + [NO_BASELINE] * (drift is None)
        return cls(
            rows=len(y),
            events=int(y.sum()),
            auc=metrics.auc,
            auc_interval=ends,
            gini=metrics.gini,
            gini_interval=ends and (2 * ends[0] - 1, 2 * ends[1] - 1),
            ks=metrics.ks,
            log_loss=-log_likelihood(y, log_odds, weights) / float(weights.sum()),
            brier=metrics.brier,
            observed=float(np.average(y, weights=weights)),
            predicted=float(np.average(risk, weights=weights)),
            calibration_intercept=intercept,
            calibration_intercept_interval=intercept_interval,
            calibration_slope=slope,
            calibration_slope_interval=slope_interval,
            deciles=deciles(sample, risk),
            decision_curve=decision_curve(sample, risk),
            psi=drift,
            notes=[*sample.data.notes, *lacking, *_about_rows(sample)],
            warnings=list(_warnings(model, sample, drift)),
            roc=roc(y, risk, weights),
            model=model,
        )

    def to_dict(self) -> dict[str, Any]:
        names = (field.name for field in fields(Measures) if field.name not in ("roc", "model"))
        return {name: getattr(self, name) for name in names} | {
            "deciles": [decile._asdict() for decile in self.deciles],
            "decision_curve": [benefit._asdict() for benefit in self.decision_curve],
            "psi": self.psi and self.psi._asdict(),
        }


def auc_interval(sample: Sample, risk: Floats, auc: float) -> Interval | None:
    """DeLong's variance, on the logit scale, where the interval also covers near 1."""
    y, weights = sample.data.y, sample.weights
    totals, sizes = (np.bincount(y, each)[y.astype(int)] for each in (weights, sample.data.counts))
    if sizes.min() < 2 or not 1e-12 < auc < 1 - 1e-12:
        return None
    unbiased = np.sqrt(sizes / (sizes - 1)) if sample.groups is None else 1.0
    influence = (placements(y, risk, weights) - auc) / totals * unbiased
    half = sample.critical_value * math.sqrt(sample.variance(influence)) / (auc * (1 - auc))
    if not math.isfinite(half):
        return None
    low, high = logistic(math.log(auc / (1 - auc)) + np.array([-half, half])).tolist()
    return low, high


def decision_curve(sample: Sample, risk: Floats) -> list[Benefit]:
    y, shares = sample.data.y, sample.weights / sample.weights.sum()
    passed = np.searchsorted(THRESHOLDS, risk, side="right")
    caught, alarms = (
        np.cumsum(np.bincount(passed, shares * rows, len(THRESHOLDS) + 1)[::-1])[::-1]
        for rows in (y, ~y)
    )
    odds = THRESHOLDS / (1 - THRESHOLDS)
    curves = THRESHOLDS, caught[1:] - odds * alarms[1:], caught[0] - odds * alarms[0]
    return [Benefit(*point) for point in np.column_stack(curves).tolist()]


def _about_rows(sample: Sample) -> Iterator[str]:
    if (rate := sample.data.event_rate) is not None:
        yield f"The classes are weighted to the population's event rate of {rate:g}."
    if (fewest := np.bincount(sample.data.y, sample.data.counts).min()) < ENOUGH_EVENTS:
        yield (
            f"The rarer class has only {fewest:,.6g} of these rows, so the figures are rough. "
            f"About {ENOUGH_EVENTS} are usually asked for."
        )


def _warnings(model: ScoringModel, sample: Sample, drift: Drift | None) -> Iterator[str]:
    if drift is None:
        return
    indices = [drift.score, *drift.variables.values()]
    same_size = math.isclose(model.origin["baseline"]["rows"], sample.data.counts.sum())
    if model.coef and same_size and max(indices) < 1e-12:
        yield SAME_ROWS
    moved = [name for name, index in drift.variables.items() if index > LARGE_PSI]
    parts = ["the score"] * (drift.score > LARGE_PSI) + [listed(moved)] * bool(moved)
    # Chance alone gives ten bins a PSI of about 9 / rows, and seldom three times as much.
    if parts and sample.data.counts.sum() > 27 / LARGE_PSI:
        yield (
            f"These rows differ from those of training: the PSI is above {LARGE_PSI} for "
            f"{' and for '.join(parts)}."
        )
