"""Joins a sequence of small cells into the bins that best tell the classes apart.

A cell is a row of a tally: its non-events, then its events. A partition is the first cell of
each bin.
"""

from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Floats, Ints
from exactlogit.data.bin_options import Trend

# The log-likelihood that one more bin has to gain. Without an order to hold bins back, it is AIC's.
PRICE, PRICE_WITHOUT_ORDER = 0.1, 1.0


class Limits(NamedTuple):
    most_bins: int
    fewest_rows: float  # in a bin


def best_partition(tally: Floats, trend: Trend, limits: Limits) -> Ints:
    """However the blocks of an isotonic fit are joined, their event rates stay monotone."""
    if trend == "any":
        return _likeliest(tally, limits, PRICE_WITHOUT_ORDER)[1]
    found = []
    for sign in {"up": [1], "down": [-1], "monotone": [1, -1]}[trend]:
        blocks = _isotonic_blocks(tally, sign)
        score, starts = _likeliest(np.add.reduceat(tally, blocks), limits, PRICE)
        found.append((score, blocks[starts]))
    return max(found, key=lambda each: each[0])[1]


def _isotonic_blocks(tally: Floats, sign: int) -> Ints:
    """Pools adjacent violators. SciPy's routine would take longer to import than to bin a table."""
    blocks: list[tuple[int, float, float]] = []
    for start, (others, events) in enumerate(tally.tolist()):
        while blocks and sign * (events * blocks[-1][1] - others * blocks[-1][2]) <= 0:
            start, more_others, more_events = blocks.pop()
            others, events = others + more_others, events + more_events
        blocks.append((start, others, events))
    return np.array([start for start, _, _ in blocks])


def _likeliest(tally: Floats, limits: Limits, price: float) -> tuple[float, Ints]:
    """The best partition and its score, by dynamic programming over the number of bins."""
    scores = _bin_scores(tally, limits.fewest_rows) - price
    best = [scores[0]]  # best[b][j]: the first j cells as b + 1 bins
    for _ in range(min(limits.most_bins, len(tally)) - 1):
        best.append((best[-1][:, None] + scores).max(axis=0))
    more_bins = int(np.argmax([layer[-1] for layer in best]))
    ends = [len(tally)]
    for layer in reversed(best[:more_bins]):
        ends.append(int((layer + scores[:, ends[-1]]).argmax()))
    return float(best[more_bins][-1]), np.array([0, *ends[:0:-1]])


def _bin_scores(tally: Floats, fewest_rows: float) -> Floats:
    """At [i, j], the log-likelihood of the cells i to j - 1 as one bin, if they may be one."""
    totals = np.vstack([[0, 0], tally.cumsum(axis=0)]).T
    others, events = totals[:, None, :] - totals[:, :, None]
    rows = others + events
    loglik = _x_log_x(others) + _x_log_x(events) - _x_log_x(rows)
    loglik -= 0.5 * (others * events == 0)  # its weight of evidence adds half a row of each class
    return np.where(rows >= fewest_rows * (1 - 1e-9), loglik, -np.inf)


def _x_log_x(x: Floats) -> Floats:
    return x * np.log(np.where(x > 0, x, 1))
