"""Holds a point against a Model, so that no solver has to be taken at its word."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.constructs import TOLERANCE, outside
from exactlogit.ir.model import Block, Model


def violation(model: Model, x: Floats) -> str | None:
    """In words, the first thing that the point breaks. None if it is feasible."""
    if np.shape(x) != (model.n_columns,) or not np.isfinite(x).all():
        return f"the model's shape: it is not {model.n_columns} finite numbers"
    return next(_violations(model, x), None)


def if_feasible(model: Model, x: Floats | None) -> Floats | None:
    return x if x is not None and violation(model, x) is None else None


def _violations(model: Model, x: Floats) -> Iterator[str]:
    column_name = partial(_name, model.columns)
    for column in np.flatnonzero(outside(x, model.lower, model.upper, abs(x))):
        yield f"the bounds of {column_name(column)}"
    for column in np.flatnonzero(model.integer & (abs(x - np.round(x)) > TOLERANCE)):
        yield f"the integrality of {column_name(column)}"
    sizes = model.matrix._replace(data=abs(model.matrix.data)).times(abs(x))
    activity = model.matrix.times(x)
    for row in np.flatnonzero(outside(activity, model.row_lower, model.row_upper, sizes)):
        yield f"the row {_name(model.rows, row)}"
    for part in model.parts:
        for position in np.flatnonzero(part.broken(x)).tolist():
            yield part.describe(position, column_name)


def _name(blocks: Mapping[str, Block], index: int | np.integer) -> str:
    for name, block in blocks.items():
        if block.span.start <= index < block.span.stop:
            offset = index - block.start
            return f"{name}[{block.labels[offset] if block.labels else offset}]"
    return f"number {index}"
