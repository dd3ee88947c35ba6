"""The conic model: exponential cones for the loss, and the perspective for a ridge."""

import numpy as np
from pydantic import Field

from exactlogit.plugin import (
    ExponentialCones,
    Floats,
    Formulated,
    Formulation,
    Ints,
    ModelBuilder,
    Problem,
    RotatedCones,
    SparseRows,
    curve,
    hookimpl,
    margins,
    selection_model,
    selection_start,
)


class Conic(Formulation):
    """A row's loss is at most t exactly when exp(-t) + exp(-margin - t) <= 1.

    The model's optimum is the true one. It adds 4n columns, 2n rows and 2n cones.
    After Deza and Atamtürk, arXiv 2202.00467.
    """

    name = "conic"
    needs_big_m = True

    perspective: bool = Field(
        True, description="Write a ridge as beta^2 <= s z, which is tighter than beta^2 <= s."
    )

    def build(self, problem: Problem) -> Formulated:
        builder, start = selection_model(problem), selection_start(problem)
        one = builder.add_columns("one", 1, lower=1, upper=1)
        _add_loss(builder, problem, one)
        if problem.ridge:
            beta, z = builder.columns["beta"].indices[1:], builder.columns["z"].indices
            cost = problem.multiplier * problem.ridge
            square = builder.add_columns("square", len(beta), lower=0, cost=cost)
            builder.add(RotatedCones(beta, square, z[problem.owner] if self.perspective else one))
        start = None if start is None else _completed(start, problem)
        return Formulated(builder.build(start), excess=0.0, exact=True)


def _add_loss(builder: ModelBuilder, problem: Problem, one: Ints) -> None:
    """The two exponents, -t and -margin - t, are the logarithms of the labels' probabilities."""
    design, n = problem.design, problem.design.n_rows
    cost = np.c_[-problem.multiplier * design.weight[:n], np.zeros(n)]
    exponent = builder.add_columns("exponent", (n, 2), upper=0, cost=cost)
    share = builder.add_columns("share", (n, 2), lower=0, upper=1)
    columns = np.c_[exponent, np.tile(builder.columns["beta"].indices, (n, 1))]
    odds = SparseRows.rectangular(columns, np.c_[np.tile([1, -1], (n, 1)), -design.columns.T[:n]])
    builder.add_rows("margins", odds, lower=design.offset[:n], upper=design.offset[:n])
    builder.add_rows("shares", SparseRows.rectangular(share, 1.0), upper=1)
    builder.add(ExponentialCones(exponent, one, share))


def _completed(start: Floats, problem: Problem) -> Floats:
    beta = start[: len(problem.design.columns)]
    exponent = -curve.row_loss(np.outer(margins(problem.design, beta), [1, -1])).ravel()
    return np.r_[start, 1, exponent, np.exp(exponent), beta[1:] ** 2 if problem.ridge else []]


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Conic]
