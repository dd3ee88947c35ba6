"""Intervals and tests from Firth's penalised likelihood itself, which need no symmetric peak.

After Heinze and Schemper (2002), doi:10.1002/sim.1047.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from exactlogit.analysis.firth import highest_point
from exactlogit.analysis.inference import ChiSquare, Coefficient
from exactlogit.analysis.sample import Z_95
from exactlogit.analysis.submodel import Submodel
from exactlogit.arrays import Floats

MOST_WIDENINGS = 40
FAR = 100.0  # stands for the infinite distance of a value that the rules forbid
PRECISION = 1e-5  # of an end, in standard errors


def with_profiles(
    submodel: Submodel, estimates: Floats, entries: dict[str, Coefficient]
) -> dict[str, Coefficient]:
    """The intercept keeps Wald's interval, and so does a slope whose profile cannot be followed."""
    peak = np.linalg.solve(submodel.contrasts, estimates * submodel.scale).astype(float)
    profiled = dict(entries)
    for j, (name, entry) in enumerate(entries.items()):
        if j and entry.std_error:
            try:
                profiled[name] = _profiled(submodel, peak, j, entry)
            except ArithmeticError:
                continue
    return profiled


def _profiled(submodel: Submodel, peak: Floats, j: int, entry: Coefficient) -> Coefficient:
    from scipy.optimize import brentq

    scale, allowed = float(submodel.scale[j]), submodel.allowed
    error, starts = (entry.std_error or 0.0) * scale, {float(peak[j]): peak}

    @cache
    def height(value: float) -> float:
        """The highest penalised likelihood with this coefficient held. The penalty is the same."""
        lower, upper = allowed.lower.copy(), allowed.upper.copy()
        lower[j] = upper[j] = value
        nearest = starts[min(starts, key=lambda known: abs(known - value))]
        held = replace(submodel, allowed=replace(allowed, lower=lower, upper=upper))
        if held.allowed.point_near(nearest) is None:  # a rule across coefficients forbids it
            return -math.inf
        starts[value], found = highest_point(held, nearest)
        return found

    def distance(value: float) -> float:
        """The root of the likelihood-ratio statistic, which is nearly linear in the value."""
        return math.sqrt(max(0.0, 2 * (height(float(peak[j])) - height(value))))

    def end(side: float, limit: float) -> float:
        near = float(peak[j])
        for widening in range(MOST_WIDENINGS):
            far = float(peak[j] + side * 2 * error * 1.5**widening)
            far = far if side * (limit - far) > 0 else limit
            if distance(far) >= Z_95:
                return brentq(
                    lambda v: min(distance(v) - Z_95, FAR), near, far, xtol=PRECISION * error
                )
            if far == limit:
                return limit
            near = far
        raise ArithmeticError

    ends = end(-1.0, allowed.lower[j]) / scale, end(1.0, allowed.upper[j]) / scale
    allows_zero = allowed.lower[j] <= 0 <= allowed.upper[j] and height(0.0) > -math.inf
    p_value = ChiSquare(distance(0.0) ** 2, 1).p_value if allows_zero else None
    return replace(entry, own_interval=(float(ends[0]), float(ends[1])), own_p_value=p_value)
