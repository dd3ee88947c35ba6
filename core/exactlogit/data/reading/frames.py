"""Tables from arrays, frames and paths. No library is imported that the caller has not used."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.data.limits import check_size
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.columns import as_array, as_cells
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import Table, column_names, counted, subject
from exactlogit.errors import InputError


def as_table(data: Any, options: DataOptions, expected_decimal: str | None = None) -> Table:
    if isinstance(data, Table):  # read once, for many folds or resamples
        return data
    notation = Notation(options.decimal, expected_decimal)
    if isinstance(data, str | os.PathLike):
        from exactlogit.data.reading.files import read_file

        return read_file(data, options, notation)
    return replace(_in_memory(data), notation=notation)


def attach(table: Table, name: str, array: Any) -> Table:
    """Add an array that was passed beside the table."""
    cells = as_cells(array, subject(name))
    if len(cells) != len(table):
        raise InputError(
            f"{subject(name)} has {counted(len(cells), 'value')}, but the table has "
            f"{counted(len(table), 'row')}. They must have the same length."
        )
    return table.with_columns(table.columns | {name: cells})


def require_aligned(**inputs: Any) -> None:
    """Rows are paired by position, so pandas objects must agree on what each position is."""
    indexes = [(name, data.index) for name, data in inputs.items() if hasattr(data, "iloc")]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if len(index) == len(first) and not index.equals(first):
            raise InputError(
                f"{first_name} and {name} have different indexes, so their rows may not match. "
                f"Pass {name}.loc[{first_name}.index] to match them by label, or "
                f"{name}.to_numpy() to match them by position."
            )


def _in_memory(data: Any) -> Table:
    if hasattr(data, "iloc"):
        return _from_pandas(data.to_frame() if data.ndim == 1 else data)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # a lazy polars frame
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        from exactlogit.data.reading.arrow import from_arrow

        return from_arrow(data)
    if hasattr(data, "toarray") and data.ndim == 2:
        check_size(*data.shape)
        return _from_array(data.astype(float).toarray(order="F"))
    if isinstance(data, Mapping):
        return _from_mapping(data)
    array = as_array(data)
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    return _from_array(array)


def _from_array(array: np.ndarray) -> Table:
    if array.ndim != 2:
        got = f"the shape {array.shape}" if array.ndim else f"a {type(array.item()).__name__}"
        raise InputError(
            f"X must be a table of rows and columns, but got {got}. "
            "For a single feature, pass X.reshape(-1, 1)."
        )
    names = column_names([""] * array.shape[1], len(array))
    if array.dtype.kind in "biuf":  # single precision is kept, for a missing mark was rounded to it
        array = np.asfortranarray(array, np.float32 if array.dtype == np.float32 else float)
    columns = dict(zip(names, map(as_cells, array.T), strict=True))
    matrix = array if array.dtype == float else None
    return Table(columns, np.arange(len(array)), matrix=matrix, positional=True)


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    require_aligned(**{f"X[{name!r}]": column for name, column in data.items()})
    rows = len(as_cells(next(iter(data.values()), [])))
    table = Table({}, np.arange(rows))
    for name, column in zip(column_names(data, rows), data.values(), strict=True):
        table = attach(table, name, column)
    return table


def _from_pandas(frame: Any) -> Table:
    columns = (as_cells(series) for _, series in frame.items())
    return Table.of(frame.columns, columns, frame.index, row_phrase="the row with index {}")
