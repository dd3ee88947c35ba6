"""Assembles a Model block by block, with no Python object per coefficient."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from exactlogit.arrays import Floats, Ints, SparseRows
from exactlogit.errors import PluginError
from exactlogit.ir.constructs import Construct
from exactlogit.ir.model import Block, Model


class ModelBuilder:
    """Collects blocks of columns and rows, either from nothing or on top of an existing model."""

    __slots__ = ("_column_parts", "_row_parts", "columns", "constant", "parts", "rows")

    def __init__(self, base: Model | None = None) -> None:
        base = base or _empty_model()
        self.constant = base.constant
        self.parts = list(base.parts)
        self.columns = dict(base.columns)
        self.rows = dict(base.rows)
        self._column_parts = [(base.lower, base.upper, base.cost, base.integer)]
        self._row_parts = [(base.matrix, base.row_lower, base.row_upper)]

    @property
    def n_columns(self) -> int:
        return sum(len(part[0]) for part in self._column_parts)

    def add_columns(
        self,
        name: str,
        shape: int | tuple[int, ...],
        *,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        cost: ArrayLike = 0.0,
        integer: bool = False,
        labels: Sequence[str] = (),
    ) -> Ints:
        """Add a block of columns and return their indices. The arguments broadcast to `shape`."""
        shape = shape if isinstance(shape, tuple) else (shape,)
        _claim(self.columns, name, Block(self.n_columns, shape, tuple(labels)))
        self._column_parts.append(
            (
                _flat(lower, shape),
                _flat(upper, shape),
                _flat(cost, shape),
                _flat(integer, shape, bool),
            )
        )
        return self.columns[name].indices

    def add_rows(
        self,
        name: str,
        rows: SparseRows,
        *,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        labels: Sequence[str] = (),
    ) -> None:
        """Add the block lower <= rows.x <= upper. No row may name a column twice."""
        start, shape = sum(part[0].n_rows for part in self._row_parts), (rows.n_rows,)
        _claim(self.rows, name, Block(start, shape, tuple(labels)))
        self._row_parts.append((rows, _flat(lower, shape), _flat(upper, shape)))

    def add(self, part: Construct) -> None:
        """Add constraints that are no linear rows, or a term of the objective."""
        self.parts.append(part)

    def build(self, start: Floats | None = None) -> Model:
        lower, upper, cost, integer = map(np.concatenate, zip(*self._column_parts, strict=True))
        matrices, row_lower, row_upper = zip(*self._row_parts, strict=True)
        return Model(
            lower=lower,
            upper=upper,
            cost=cost,
            integer=integer,
            matrix=SparseRows.stack(matrices),
            row_lower=np.concatenate(row_lower),
            row_upper=np.concatenate(row_upper),
            constant=self.constant,
            columns=dict(self.columns),
            rows=dict(self.rows),
            parts=tuple(self.parts),
            start=start,
        )


def _empty_model() -> Model:
    none = np.empty(0)
    return Model(none, none, none, np.empty(0, bool), SparseRows.stack([]), none, none)


def _flat(values: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike = float) -> np.ndarray:
    return np.full(shape, values, dtype).ravel()


def _claim(blocks: dict[str, Block], name: str, block: Block) -> None:
    if name in blocks:
        raise PluginError(f"The model already has a block named {name!r}.")
    blocks[name] = block
