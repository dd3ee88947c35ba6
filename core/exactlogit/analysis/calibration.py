"""Whether predicted risks are the observed ones. After Van Calster et al. (2019)."""

from typing import NamedTuple

import numpy as np

from exactlogit.analysis.metrics import calibrating_shift, equal_groups, log_likelihood
from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Bools, Floats, logistic

MOST_STEPS, MOST_HALVINGS = 200, 60
SETTLED = 1e-12  # the squared length of a step, in standard errors of one observation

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


def calibration_line(
    y: Bools, log_odds: Floats, weights: Floats, offset: Floats | float = 0.0
) -> tuple[float, float] | None:
    """The intercept and slope of a logistic regression on the log-odds.

    There is none if the log-odds are constant, or if a threshold on them parts the classes.
    It is fitted without the kernels, so that judging a saved model compiles nothing.
    """
    events, others = log_odds[y & (weights > 0)], log_odds[~y & (weights > 0)]
    if events.min() >= others.max() or others.min() >= events.max():
        return None
    weights = weights / weights.sum()
    centre = float(np.median(log_odds))
    rows = np.stack([np.ones(len(y)), log_odds - centre])
    starts = [np.array([centre, 1.0]), np.array([np.log(weights @ y / (weights @ ~y)), 0.0])]

    def loglik(line: Floats) -> float:
        return log_likelihood(y, line @ rows + offset, weights)

    line = max(starts, key=loglik)
    best = loglik(line)
    for _ in range(MOST_STEPS):
        risk = logistic(line @ rows + offset)
        gradient = rows @ (weights * (y - risk))
        step = _inverse(rows * (weights * risk * (1 - risk)) @ rows.T) @ gradient
        if step @ gradient < SETTLED:
            line = line + step
            break
        trials = (line + step / 2**halvings for halvings in range(MOST_HALVINGS))
        scored = ((loglik(trial), trial) for trial in trials)
        if (better := next((each for each in scored if each[0] > best), None)) is None:
            break
        best, line = better
    return float(line[0] - line[1] * centre), float(line[1])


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
    inverse = _inverse(rows.T * (sample.weights * risk * logistic(-fitted)) @ rows)
    variance = inverse[-1, -1]
    if not sample.is_simple:
        variance = sample.variance((data.y - risk) * (rows @ inverse[-1]))
    if not 0 < variance < np.inf:
        return None
    half = sample.critical_value * float(np.sqrt(variance))
    return estimate - half, estimate + half


def _inverse(information: Floats) -> Floats:
    """One wild score must not make the other direction pass for singular."""
    sizes = np.sqrt(information.diagonal())
    scale = np.outer(*[np.where(sizes > 0, sizes, 1.0)] * 2)
    return np.linalg.pinv(information / scale) / scale
