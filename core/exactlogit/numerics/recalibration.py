"""The fits of one or two coefficients to log-odds that are given.

They do without the kernels, so that judging a saved model compiles nothing.
"""

import numpy as np

from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.numerics.loss import curvature, row_loss

MOST_STEPS, MOST_HALVINGS = 200, 60
SETTLED = 1e-12  # the squared length of a step, in standard errors of one observation


def log_likelihood(y: Bools, log_odds: Floats, weights: Floats) -> float:
    return -float(weights @ row_loss(np.where(y, log_odds, -log_odds)))


def calibrating_shift(y: Bools, log_odds: Floats, weights: Floats) -> float:
    """What to add to all the log-odds for the mean probability to be the share of events."""
    non_events, events = np.log(np.bincount(y, weights))
    low, high = events - non_events - log_odds.max(), events - non_events - log_odds.min()
    shift, sign = min(max(0.0, low), high), np.where(y, -1.0, 1.0)
    for _ in range(MOST_STEPS):  # Newton's method, with bisection where it leaves the bracket
        error = logistic(sign * (log_odds + shift))
        excess, slope = weights @ (sign * error), weights @ (error * (1 - error))
        low, high = (low, shift) if excess > 0 else (shift, high)
        if abs(excess) <= 1e-12 * slope or high - low <= 1e-12 * (1 + abs(shift)):
            break
        within = abs(excess) < slope * (high - low) / 2
        shift = shift - excess / slope if within else (low + high) / 2
    return float(shift)


def calibration_line(
    y: Bools, log_odds: Floats, weights: Floats, offset: Floats | float = 0.0
) -> tuple[float, float] | None:
    """The intercept and slope of a logistic regression on the log-odds.

    There is none if the log-odds are constant, or if a threshold on them parts the classes.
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
        fitted = line @ rows + offset
        gradient = rows @ (weights * (y - logistic(fitted)))
        step = scaled_inverse(rows * (weights * curvature(fitted)) @ rows.T) @ gradient
        if step @ gradient < SETTLED:
            line = line + step
            break
        trials = (line + step / 2**halvings for halvings in range(MOST_HALVINGS))
        scored = ((loglik(trial), trial) for trial in trials)
        if (better := next((each for each in scored if each[0] > best), None)) is None:
            break
        best, line = better
    return float(line[0] - line[1] * centre), float(line[1])


def scaled_inverse(information: Floats) -> Floats:
    """One wild score must not make the other direction pass for singular."""
    sizes = np.sqrt(information.diagonal())
    scale = np.outer(*[np.where(sizes > 0, sizes, 1.0)] * 2)
    return np.linalg.pinv(information / scale) / scale
