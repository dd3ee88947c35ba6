"""The loss of one row, f(m) = log(1 + exp(-m)) of its margin m, with its tangents and chords."""

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.numerics.loss import entropy as tangent_height
from exactlogit.numerics.loss import miss, row_loss

SEARCH_POINTS = 4001
FURTHEST_TANGENT = 13.0  # a slope closer to its asymptote's is lost in a solver's tolerances
FURTHEST_CUT = 16.0  # the same for a lazy cut, which a solver holds more closely


def steepness(margin: Floats) -> Floats:
    """The tangent's slope, negated, for use in a cut: far out it is that of the asymptote."""
    return np.where(np.abs(margin) > FURTHEST_CUT, margin < 0, miss(margin))


def chord_error(left: Floats, right: Floats) -> Floats:
    """The furthest that the chord between two margins lies above the loss."""
    steepness = (row_loss(left) - row_loss(right)) / (right - left)
    return np.maximum(row_loss(left) + steepness * left - tangent_height(steepness), 0)


def distinguishable(points: Floats) -> Floats:
    """Move tangent points so that any two are equal, or have slopes that rounding tells apart."""
    return np.where(np.abs(points) > FURTHEST_TANGENT, np.copysign(np.inf, points), points.round(4))


def tangent_crossings(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The margin and the height at which two tangents meet. Either point may be infinite."""
    steep, flat = miss(left), miss(right)
    margin = (tangent_height(steep) - tangent_height(flat)) / (steep - flat)
    return margin, tangent_height(flat) - flat * margin


def greedy_tangents(count: int) -> Floats:
    """Sato's rule: after the two asymptotes, add the tangent that cuts off the largest triangle."""
    steepness = [0.0, 1.0]
    offers = [_largest_triangle(0.0, 1.0)]  # one for each gap between two tangents
    while len(steepness) < count:
        # Mirror images tie, and rounding keeps their order the same on every machine.
        gap = int(np.argmax(np.round(np.log([area for area, _ in offers]), 6)))
        flat, middle, steep = steepness[gap], offers[gap][1], steepness[gap + 1]
        steepness.insert(gap + 1, middle)
        offers[gap : gap + 1] = _largest_triangle(flat, middle), _largest_triangle(middle, steep)
    inner = np.array(steepness[-2:0:-1])
    return np.concatenate([[-np.inf], np.log((1 - inner) / inner), [np.inf]])


def _largest_triangle(flat: float, steep: float) -> tuple[float, float]:
    """The area that the best tangent between two others cuts off, and its steepness."""
    middle = np.linspace(flat, steep, SEARCH_POINTS)[1:-1]
    ends = np.array([flat, steep])
    # How far the new tangent passes above the point where the two others meet.
    rise = tangent_height(middle) - np.interp(middle, ends, tangent_height(ends))
    area = rise**2 * (steep - flat) / (2 * (middle - flat) * (steep - middle))
    return float(area.max()), float(middle[area.argmax()])
