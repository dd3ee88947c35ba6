"""Whether predicted risks are the observed ones. After Van Calster et al. (2019)."""

from typing import NamedTuple

import numpy as np

from exactlogit.analysis.metrics import equal_groups
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.numerics.loss import curvature
from exactlogit.numerics.recalibration import calibrating_shift, calibration_line, scaled_inverse

Interval = tuple[float, float]


class Decile(NamedTuple):
    """About a tenth of the rows. Rows of equal risk stay together."""

    lowest: float  # of the predicted risks
    highest: float
    rows: float
    events: float
    share: float  # of the weight
    predicted: float
    observed: float
    interval: Interval | None  # Wilson's, for the observed risk


def intercept_with_interval(sample: Sample, log_odds: Floats) -> tuple[float, Interval | None]:
    """Calibration in the large: the intercept while the slope is held at 1."""
    shift = calibrating_shift(sample.data.y, log_odds, sample.weights)
    return shift, _interval(sample, shift, np.ones((len(log_odds), 1)), log_odds + shift)


def slope_with_interval(sample: Sample, log_odds: Floats) -> tuple[float | None, Interval | None]:
    if (line := calibration_line(sample.data.y, log_odds, sample.weights)) is None:
        return None, None
    rows = np.column_stack([np.ones(len(log_odds)), log_odds - np.median(log_odds)])
    return line[1], _interval(sample, line[1], rows, line[0] + line[1] * log_odds)


def deciles(sample: Sample, risk: Floats) -> list[Decile]:
    """From the least likely rows to the likeliest."""
    group = equal_groups(risk, sample.weights)
    return [_decile(sample, risk, group == number) for number in range(group.max() + 1)]


def _decile(sample: Sample, risk: Floats, inside: Bools) -> Decile:
    y, weights, counts = sample.data.y, sample.weights * inside, sample.data.counts * inside
    total = weights.sum()
    observed = min(float(weights @ y / total), 1.0)
    variance = sample.variance(inside * (y - observed) / total)
    size = float(counts.sum())
    if y[inside].any() and not y[inside].all() and not sample.is_simple and variance > 0:
        size = min(size, observed * (1 - observed) / variance)  # as many independent rows
    return Decile(
        lowest=float(risk[inside].min()),
        highest=float(risk[inside].max()),
        rows=float(counts.sum()),
        events=float(counts @ y),
        share=float(total / sample.weights.sum()),
        predicted=float(weights @ risk / total),
        observed=observed,
        interval=_wilson(observed, size, sample.critical_value) if np.isfinite(variance) else None,
    )


def _wilson(share: float, size: float, critical_value: float) -> Interval:
    added = critical_value**2 / size
    half = np.sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = (share + added / 2 + np.array([-half, half])) / (1 + added)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def _interval(sample: Sample, estimate: float, rows: Floats, fitted: Floats) -> Interval | None:
    """Wald's, for the last coefficient of a logistic regression on these rows."""
    data, risk = sample.data, logistic(fitted)
    inverse = scaled_inverse(rows.T * (sample.weights * curvature(fitted)) @ rows)
    variance = inverse[-1, -1]
    if not sample.is_simple:
        variance = sample.variance((data.y - risk) * (rows @ inverse[-1]))
    if not 0 < variance < np.inf:
        return None
    half = sample.critical_value * float(np.sqrt(variance))
    return estimate - half, estimate + half
