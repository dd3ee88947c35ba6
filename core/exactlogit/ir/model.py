"""A model: immutable arrays in named blocks, and constructs beside the linear rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows
from exactlogit.ir.constructs import Construct, Constructs, Links, LogisticLoss, OrderedSets

Kind = TypeVar("Kind", bound=Construct)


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

    @property
    def dimensions(self) -> str:
        return " x ".join(f"{size:,}" for size in self.shape)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Minimise constant + cost.x + the parts' costs, subject to the bounds, rows and parts."""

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
    parts: tuple[Construct, ...] = ()
    start: Floats | None = None  # a feasible point to start from

    def __post_init__(self) -> None:
        if self.start is not None and len(self.start) != self.n_columns:
            object.__setattr__(self, "start", None)  # it dates from before columns were added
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
    def constructs(self) -> Constructs:
        return frozenset(map(type, self.parts))

    def all(self, construct: type[Kind]) -> list[Kind]:
        return [part for part in self.parts if type(part) is construct]

    def without(self, construct: type[Construct]) -> Model:
        return replace(self, parts=tuple(p for p in self.parts if type(p) is not construct))

    @property
    def links(self) -> Links | None:
        return Links.joined(self.all(Links)) if Links in self.constructs else None

    @property
    def sos(self) -> tuple[OrderedSets, ...]:
        return tuple(part for part in self.parts if isinstance(part, OrderedSets))

    @property
    def loss(self) -> LogisticLoss | None:
        return next(iter(self.all(LogisticLoss)), None)

    def objective(self, x: Floats) -> float:
        return float(self.constant + self.cost @ x) + sum(part.cost(x) for part in self.parts)

    def values(self, block: str, x: Floats) -> Floats:
        """The part of the point `x` that belongs to a block of columns."""
        return x[self.columns[block].span].reshape(self.columns[block].shape)

    def __repr__(self) -> str:
        table = [("kind", "block", "size", "holds"), *self._blocks()]
        first, second, third = (max(len(line[j]) for line in table) for j in range(3))
        lines = (f"  {a:{first}}  {b:{second}}  {c:>{third}}  {d}".rstrip() for a, b, c, d in table)
        sizes = f"{self.n_columns:,} columns, {self.n_rows:,} rows, {self.n_nonzeros:,} nonzeros"
        return "\n".join([f"Model: {sizes}", *lines])

    def _blocks(self) -> Iterator[tuple[str, str, str, str]]:
        for name, block in self.columns.items():
            integer = np.count_nonzero(self.integer[block.span])
            yield "columns", name, block.dimensions, f"{integer:,} integer" if integer else ""
        for name, block in self.rows.items():
            nonzeros = self.matrix.indptr[block.span.stop] - self.matrix.indptr[block.start]
            yield "rows", name, block.dimensions, f"{nonzeros:,} nonzeros"
        for part in self.parts:
            yield "construct", part.label, f"{part.size:,}", ""
