"""A third formulation for exactlogit, written with nothing but its public names."""

import numpy as np
from pydantic import Field

from exactlogit.plugin import (
    Formulated,
    Formulation,
    Problem,
    SparseRows,
    hookimpl,
    selection_model,
)


class Hinge(Formulation):
    """Replace each row's logistic loss by a hinge: the higher of one tangent and zero.

    Both lines lie under the loss, and a ridge that is left out is never negative, so the model's
    optimum is a lower bound on the true one. It is a weak bound, from only n columns and n rows.
    """

    name = "hinge"

    at: float = Field(0.0, ge=-10, le=10, description="The margin at which the tangent touches.")

    def build(self, problem: Problem) -> Formulated:
        design, builder = problem.design, selection_model(problem)
        n, beta = design.n_rows, builder.columns["beta"].indices
        loss = builder.add_columns("loss", n, lower=0, cost=problem.multiplier * design.weight[:n])
        # loss >= height - slope * margin, where margin = offset + beta @ design.columns
        slope = 1 / (1 + np.exp(self.at))
        height = np.logaddexp(0, -self.at) + slope * self.at
        rows = SparseRows.rectangular(
            np.c_[np.tile(beta, (n, 1)), loss], np.c_[slope * design.columns[:, :n].T, np.ones(n)]
        )
        builder.add_rows("tangent", rows, lower=height - slope * design.offset[:n])
        return Formulated(builder.build(), excess=0.0)


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Hinge]
