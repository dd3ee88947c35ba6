"""Where a column of numbers may be cut: at round numbers that lie close to its quantiles."""

import math
from itertools import pairwise

import numpy as np

from exactlogit.arrays import Floats


def candidate_cuts(values: Floats, weights: Floats, quantiles: int) -> Floats:
    """For distinct values in rising order. Each cut has some of them on either side."""
    if len(values) > quantiles:
        shares = np.cumsum(weights) / weights.sum()
        places = np.searchsorted(shares, np.linspace(0, 1, quantiles + 1) - 1e-9)
        # A common value, such as an amount of 0, must be able to stand alone.
        common = np.flatnonzero(weights >= weights.sum() / quantiles)
        places = np.concatenate([places, common - 1, common + 1])
        values = values[np.unique(places.clip(0, len(values) - 1))]
    return np.array([_roundest(low, high) for low, high in pairwise(values.tolist())])


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits above `low` and at most `high`."""
    if not math.isfinite(width := high - low) or max(-low, high) > 1e300:
        return high
    middle = low + 0.51 * width  # a tie must round up, since `low` is no cut
    digits = -math.floor(math.log10(width))
    rounded = (round(middle, digits + more) for more in (-1, 0, 1))
    return next((number + 0.0 for number in rounded if low < number <= high), high)
