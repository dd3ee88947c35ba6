"""Rewrites a model so that modelling libraries, which drop some things, drop nothing."""

from dataclasses import replace
from math import isfinite

import numpy as np

from exactlogit.plugin import Floats, Model, ModelBuilder, Solution, SparseRows


def portable(model: Model) -> Model:
    """The constant becomes the cost of a column fixed at 1, and every column is in some row."""
    builder = ModelBuilder(model)
    builder.constant = 0.0
    one = builder.add_columns("constant", 1, lower=1, upper=1, cost=model.constant)
    spare = builder.add_columns("spare", 1)
    binding = np.isfinite(model.row_lower) | np.isfinite(model.row_upper)
    used = np.zeros(model.n_columns, bool)
    used[
        model.matrix.indices[
            np.repeat(binding, np.diff(model.matrix.indptr)) & (model.matrix.data != 0)
        ]
    ] = True
    idle = np.flatnonzero(~used)
    builder.add_rows(
        "spare", SparseRows.rectangular(np.r_[idle, one, spare], 1.0), lower=0, upper=0
    )
    if model.start is None:
        return builder.build()
    return builder.build(np.r_[model.start, 1.0, -1.0 - model.start[idle].sum()])


def in_columns_of(model: Model, solution: Solution) -> Solution:
    """A portable model's solution, without the columns that `portable` added."""
    return solution if solution.x is None else replace(solution, x=solution.x[: model.n_columns])


def finite_or_none(bounds: Floats) -> list[float | None]:
    return [bound if isfinite(bound) else None for bound in bounds.tolist()]
