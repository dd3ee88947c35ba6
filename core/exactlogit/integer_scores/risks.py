"""The table that takes a total of points to a risk."""

import math
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Floats, logistic
from exactlogit.data.dataset import Dataset

MOST_LINES = 41
CERTAIN = 6.0  # log-odds beyond which a long table has nothing more to tell


class Risk(NamedTuple):
    """The risk at one total, and the training rows whose own total is nearest to it."""

    total: float
    risk: float
    rows: float  # their summed weight
    observed: float | None  # their event rate


def risk_table(data: Dataset, parts: Floats, intercept: float, scale: float) -> list[Risk]:
    """`parts` has a line for each selected variable, with the points that it gives each row."""
    lowest, highest = parts.min(axis=1).sum(), parts.max(axis=1).sum()
    finest = 1.0 if (parts == parts.round()).all() else 0.0
    if not finest or highest - lowest >= MOST_LINES:
        uncertain = (np.array([-CERTAIN, CERTAIN]) - intercept) / scale
        lowest, highest = np.clip(uncertain, lowest, highest)
    step = max(_round_step((highest - lowest) / (MOST_LINES - 1)), finest)
    first, last = round(lowest / step), round(highest / step)
    totals = step * np.arange(first, last + 1, dtype=float)
    line = np.clip(np.floor(parts.sum(axis=0) / step + 0.5) - first, 0, last - first).astype(int)
    rows = np.bincount(line, data.weights, len(totals)).tolist()
    events = np.bincount(line, data.weights * data.y, len(totals)).tolist()
    risks = logistic(intercept + scale * totals).tolist()
    return [
        Risk(float(f"{total:.15g}"), risk, weight, hits / weight if weight else None)
        for total, risk, weight, hits in zip(totals, risks, rows, events, strict=True)
    ]


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least or 1.0))
    return next(step for step in (power, 2 * power, 5 * power, 10 * power) if step >= least)
