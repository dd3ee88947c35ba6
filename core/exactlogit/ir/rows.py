"""A model's rows and sets one at a time, for libraries and files that take them that way."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from typing import Any, Literal, NamedTuple

from exactlogit.arrays import SparseRows
from exactlogit.ir.model import Model
from exactlogit.ir.names import row_names


class OneSidedRow(NamedTuple):
    name: str
    columns: list[Any]
    values: list[float]
    sense: Literal["<=", ">=", "="]
    limit: float


def entries(rows: SparseRows, columns: Sequence[Any]) -> Iterator[tuple[list[Any], list[float]]]:
    """Each row's columns and values. `columns` holds an object for each of the model's columns."""
    members, values = [columns[j] for j in rows.indices.tolist()], rows.data.tolist()
    for start, stop in pairwise(rows.indptr.tolist()):
        yield members[start:stop], values[start:stop]


def one_sided_rows(model: Model, columns: Sequence[Any]) -> Iterator[OneSidedRow]:
    """The rows that can bind: a range becomes two, and an empty row that holds is left out."""
    sides = model.row_lower.tolist(), model.row_upper.tolist()
    rows = zip(row_names(model), entries(model.matrix, columns), *sides, strict=True)
    for name, (members, values), lower, upper in rows:
        if not members and lower <= 0 <= upper:
            continue
        if not members:
            members, values = [columns[0]], [0.0]
        if lower == upper:
            yield OneSidedRow(name, members, values, "=", lower)
            continue
        if lower > -inf:
            yield OneSidedRow(name + ".low" * (upper < inf), members, values, ">=", lower)
        if upper < inf:
            yield OneSidedRow(name, members, values, "<=", upper)
