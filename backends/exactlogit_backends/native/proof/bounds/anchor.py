"""The point from which a dual bound in numpy sets out, and when its linear algebra can be trusted.

For any u' in [0, 1]^n, the loss at b is at least L - KL(u' || u) - (A'u').(b - beta), where L and
u are the loss and the miss probabilities at the anchor beta.
"""

from typing import NamedTuple, Self

import numpy as np

from exactlogit.numerics import Design, loss
from exactlogit.numerics.kernels import MASS, SNAP_CHARGE
from exactlogit.plugin import Bools, Floats, Ints

ROUNDING = 1e-13  # of the loss, and of every term in the margins
LEAST_PIVOT = 1e-6  # of a Gram matrix with a unit diagonal: then rounding is far inside SAFETY
LEAST_NORM = 1e-7  # of a column's mass, whose last digit is the noise in its pull


class Anchor(NamedTuple):
    miss: Floats
    hit: Floats  # 1 - miss, with all its digits
    pull: Floats  # A'u, by design column
    loss: float  # without the ridge, and less what rounding or a snapped column could hide

    @classmethod
    def at(cls, design: Design, beta: Floats, union: Bools | Ints) -> Self:
        """For bounds on the subsets of the `union`'s columns."""
        margin = design.margins(beta)
        miss, value = loss.miss(margin), design.weight @ loss.row_loss(margin)
        terms = np.abs(beta) @ design.extent[MASS] + design.weight @ np.abs(design.offset)
        charge = ROUNDING * (value + terms) + design.extent[SNAP_CHARGE, union].sum()
        pull = design.columns @ (design.weight * miss)
        return cls(miss, loss.miss(-margin), pull, float(value - charge))


def is_curved(design: Design, columns: Ints, curvature: Floats) -> Bools:
    """Whether each column's curvature stands above rounding. A separating column's does not."""
    return curvature > (LEAST_NORM * design.extent[MASS, columns]) ** 2 + 1e-200


def trusted_inverse(design: Design, columns: Ints, gram: Floats) -> Floats | None:
    """None if the columns are dependent or nearly so, on the rows that have curvature."""
    if not is_curved(design, columns, gram.diagonal()).all():
        return None
    norms = np.sqrt(gram.diagonal())
    scales = np.outer(norms, norms)
    try:
        inverse = np.linalg.inv(gram / scales)
    except np.linalg.LinAlgError:
        return None
    is_trusted = np.abs(inverse).sum(axis=1).max(initial=0) * LEAST_PIVOT < 1
    return inverse / scales if is_trusted else None
