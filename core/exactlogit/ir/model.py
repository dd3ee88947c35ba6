"""A model: immutable arrays in named blocks, and four constructs beside the linear rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Literal

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows

if TYPE_CHECKING:
    from exactlogit.numerics import Design


class Construct(Enum):
    """What a model can hold beside linear rows and integer columns."""

    LINK = "link"
    SOS1 = "SOS1"
    SOS2 = "SOS2"
    LOGISTIC_LOSS = "logistic loss"


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive columns or rows that play one part, such as `beta` or `lambda`."""

    start: int
    shape: tuple[int, ...]
    labels: tuple[str, ...] = ()  # one for each entry, where positions would say too little

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + int(np.prod(self.shape)))

    @property
    def indices(self) -> Ints:
        return np.arange(self.span.start, self.span.stop).reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Links:
    """Column beta[j] is 0 when the binary z[j] is 0, and within [lower[j], upper[j]] when it is 1.

    The bounds are the big-M values. They may be infinite, and need not include 0.
    """

    beta: Ints
    z: Ints
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class OrderedSets:
    """Special ordered sets, one a row of `sets`, whose values give the members' order.

    At most one member of a set of kind 1 is nonzero; at most two neighbours in one of kind 2.
    """

    name: str
    kind: Literal[1, 2]
    sets: SparseRows


@dataclass(frozen=True, eq=False)
class LogisticLoss:
    """The objective term `multiplier` times the loss of `design` at the model columns `beta`.

    The design carries the signed rows, weights, offset and ridge. beta[0] is the intercept.
    """

    beta: Ints
    design: Design
    multiplier: float


@dataclass(frozen=True, eq=False)
class Model:
    """Minimise constant + cost.x (+ the logistic loss) subject to bounds, rows, links and sets."""

    lower: Floats
    upper: Floats
    cost: Floats
    integer: Bools
    matrix: SparseRows
    row_lower: Floats
    row_upper: Floats
    constant: float = 0.0
    columns: Mapping[str, Block] = field(default_factory=dict)
    rows: Mapping[str, Block] = field(default_factory=dict)
    links: Links | None = None
    sos: tuple[OrderedSets, ...] = ()
    loss: LogisticLoss | None = None
    start: Floats | None = None  # a feasible point to start from

    def __post_init__(self) -> None:
        for value in (*vars(self).values(), *self.matrix):
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    @property
    def n_columns(self) -> int:
        return len(self.cost)

    @property
    def n_rows(self) -> int:
        return self.matrix.n_rows

    @property
    def n_nonzeros(self) -> int:
        return len(self.matrix.data)

    @property
    def constructs(self) -> frozenset[Construct]:
        held = {Construct.SOS1 if sets.kind == 1 else Construct.SOS2 for sets in self.sos}
        if self.links is not None:
            held.add(Construct.LINK)
        if self.loss is not None:
            held.add(Construct.LOGISTIC_LOSS)
        return frozenset(held)

    def values(self, block: str, x: Floats) -> Floats:
        """The part of the point `x` that belongs to a block of columns."""
        return x[self.columns[block].span].reshape(self.columns[block].shape)
