"""How the rows were sampled: with unequal weights, or with more events than the population has."""

import math

import numpy as np

from exactlogit.arrays import Bools, Floats


def calibrated(sampling: Floats, counts: Floats, y: Bools) -> Floats:
    """Sampling weights on the scale at which a useless variable gains as much logL as without them.

    The score's variance then equals the information, in the model of the intercept alone. This
    is the first-order correction of Rao and Scott (1984), doi:10.1214/aos/1176346391.
    """
    if np.ptp(sampling) == 0:
        return np.ones(len(y))
    weights = counts * sampling
    squares = (y - np.average(y, weights=weights)) ** 2
    return sampling / np.average(sampling, weights=weights * squares)


def rate_offset(y: Bools, weights: Floats, event_rate: float) -> float:
    """By how much the rows' log-odds exceed the population's (King and Zeng, 2001)."""
    non_events, events = np.bincount(y, weights)
    return math.log(events / non_events) - math.log(event_rate / (1 - event_rate))
