"""The loss's quadratic model, on which adding or dropping a column costs no fit. It only guides."""

from typing import Self

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics import loss
from exactlogit.numerics.blas import weighted_gram_of
from exactlogit.numerics.fitter import Fit
from exactlogit.numerics.kernels.design import Design

DAMPING = 1e-7  # of the total curvature: it keeps dependent columns from dividing by zero


class QuadraticModel:
    """A Hessian, swept on the columns that are inside the model.

    For those, `vector` holds the coefficient and `table` the negated inverse Hessian. For the
    others, they hold the negated gradient and the curvature that is left.
    """

    def __init__(self, hessian: Floats, vector: Floats, inside: Bools) -> None:
        inverse = np.linalg.inv(hessian[np.ix_(inside, inside)])
        regression = inverse @ hessian[inside][:, ~inside]
        self.table = np.empty_like(hessian)
        self.table[np.ix_(inside, inside)] = -inverse
        self.table[np.ix_(inside, ~inside)] = regression
        self.table[np.ix_(~inside, inside)] = regression.T
        outer = hessian[~inside]
        self.table[np.ix_(~inside, ~inside)] = outer[:, ~inside] - outer[:, inside] @ regression
        self.vector, self.inside = vector, inside

    @classmethod
    def at_fit(cls, design: Design, fit: Fit, columns: Bools) -> Self:
        """The model on the fitted columns alone, in their order."""
        curvature = design.weight * loss.curvature(fit.margin)
        hessian = weighted_gram_of(design.columns, curvature, np.flatnonzero(columns))
        hessian += np.diag(damping(design.ridge[columns], curvature))
        return cls(hessian, fit.beta[columns], np.ones(len(hessian), bool))

    def changes(self) -> Floats:
        """How far the loss rises when one column is dropped, or falls when it is added."""
        return 0.5 * self.vector**2 / np.maximum(np.abs(self.table.diagonal()), 1e-100)

    def switch(self, position: int) -> None:
        """Drop a column, or add it. The arrays are replaced, so `copy.copy` keeps a model."""
        line, pivot = self.table[position].copy(), self.table[position, position]
        line[position] += 1.0 if self.inside[position] else -1.0
        self.vector = self.vector - line * (self.vector[position] / pivot)
        self.table = self.table - np.outer(line, line / pivot)
        self.table[position, position] = -1 / pivot
        self.inside = self.inside ^ (np.arange(len(line)) == position)


def damping(ridge: Floats, curvature: Floats) -> Floats:
    """What a model adds to the diagonal of the Gram matrix of rows with these curvatures."""
    return 2 * ridge + DAMPING * (curvature.sum() + 1e-3)
