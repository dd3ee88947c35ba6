"""The loss's quadratic model at a fit. It only guides: every claim is then proven by a fit."""

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.numerics import Design, Fit, weighted_gram_of, wrong_label_probability

DAMPING = 1e-7  # of the total curvature: it keeps dependent columns from dividing by zero


class Quadratic:
    """The model on the fitted `columns`. Its vectors have an entry for each of those."""

    def __init__(self, design: Design, fit: Fit, columns: Bools) -> None:
        self.columns: Ints = np.flatnonzero(columns)
        self.beta = fit.beta[columns]
        wrong = wrong_label_probability(fit.margin)
        curvature = design.weight * wrong * (1 - wrong)
        hessian = weighted_gram_of(design.columns, curvature, self.columns)
        damping = 2 * design.ridge[columns] + DAMPING * (curvature.sum() + 1e-3)
        self.inverse = np.linalg.inv(hessian + np.diag(damping))


def worth(beta: Floats, inverse: Floats, owner: Ints, n_variables: int) -> Floats:
    """The estimated rise in the loss when each variable alone is dropped."""
    rise = 0.5 * beta**2 / np.maximum(inverse.diagonal(), 1e-100)
    return np.bincount(owner + 1, rise, n_variables + 1)[1:].astype(float)
