"""Holds a point against a Model, so that no solver has to be taken at its word."""

from collections.abc import Iterator, Mapping

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.ir.model import Block, Links, Model, OrderedSets

TOLERANCE = 2e-5
"""Above what solvers allow themselves. For bounds and rows it grows with the terms' size."""


def linear_objective(model: Model, x: Floats) -> float:
    """The objective at `x`, without the logistic loss if the model has one."""
    return float(model.constant + model.cost @ x)


def violation(model: Model, x: Floats) -> str | None:
    """In words, the first thing that the point breaks. None if it is feasible."""
    if np.shape(x) != (model.n_columns,) or not np.isfinite(x).all():
        return f"the model's shape: it is not {model.n_columns} finite numbers"
    return next(_violations(model, x), None)


def broken_links(links: Links, x: Floats) -> Bools:
    on, beta = x[links.z] > 0.5, x[links.beta]
    return _outside(beta, np.where(on, links.lower, 0), np.where(on, links.upper, 0), abs(beta))


def _violations(model: Model, x: Floats) -> Iterator[str]:
    for column in np.flatnonzero(_outside(x, model.lower, model.upper, abs(x))):
        yield f"the bounds of {_name(model.columns, column)}"
    for column in np.flatnonzero(model.integer & (abs(x - np.round(x)) > TOLERANCE)):
        yield f"the integrality of {_name(model.columns, column)}"
    sizes = model.matrix._replace(data=abs(model.matrix.data)).times(abs(x))
    activity = model.matrix.times(x)
    for row in np.flatnonzero(_outside(activity, model.row_lower, model.row_upper, sizes)):
        yield f"the row {_name(model.rows, row)}"
    if model.links is not None:
        for column in model.links.beta[broken_links(model.links, x)]:
            yield f"the link of {_name(model.columns, column)}"
    for family in model.sos:
        for position in np.flatnonzero(_broken_sets(family, x)):
            yield f"the SOS{family.kind} {family.name}[{position}]"


def _outside(values: Floats, lower: Floats, upper: Floats, sizes: Floats) -> Bools:
    # Solvers that answer through a text file give about eight digits.
    slack = TOLERANCE + 1e-6 * sizes
    return (values < lower - slack) | (values > upper + slack)


def _broken_sets(family: OrderedSets, x: Floats) -> Bools:
    owner, members = family.sets.row_of_entries(), family.sets.indices
    position = np.flatnonzero(abs(x[members[np.lexsort((family.sets.data, owner))]]) > TOLERANCE)
    first = np.full(family.sets.n_rows, len(members))
    np.minimum.at(first, owner[position], position)
    too_far = position[position - first[owner[position]] >= family.kind]
    return np.bincount(owner[too_far], minlength=family.sets.n_rows) > 0


def _name(blocks: Mapping[str, Block], index: int | np.integer) -> str:
    for name, block in blocks.items():
        if block.span.start <= index < block.span.stop:
            offset = index - block.start
            return f"{name}[{block.labels[offset] if block.labels else offset}]"
    return f"number {index}"
