"""The logistic loss of a row as a function of its margin, for numpy. Kernels have `rowloss`.

A margin is a row's log-odds, signed so that it is positive when its own label is the likelier.
"""

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.arrays import Floats, logistic


def row_loss(margin: ArrayLike) -> Floats:
    return np.logaddexp(0.0, np.negative(margin))


def miss(margin: ArrayLike) -> Floats:
    """The probability of the wrong label, which is the loss's slope, negated."""
    return logistic(np.negative(margin))


def curvature(margin: ArrayLike) -> Floats:
    unlikelier = miss(np.abs(margin))
    return unlikelier * (1 - unlikelier)


def entropy(probability: Floats) -> Floats:
    """The loss's dual: the height at margin 0 of the tangent whose slope is -probability."""
    p = np.clip(probability, 1e-300, 1)
    return -p * np.log(p) - (1 - p) * np.log1p(-np.minimum(p, 1 - 1e-16))
