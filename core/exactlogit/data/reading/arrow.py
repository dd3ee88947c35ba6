"""Tables from Arrow data: Parquet files, polars frames and the fields of a text file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exactlogit.data.limits import require_room
from exactlogit.data.reading.cells import as_coded
from exactlogit.data.reading.columns import as_cells, as_value, listed_cells
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import MISSING, Cells, Coded, Table

BYTES_PER_CELL = 16  # as Arrow holds it, and as a number or a code


def from_arrow(data: Any) -> Table:
    """A table that came from pandas says which of its columns are its index and its categories."""
    table = data if isinstance(data, pa.Table) else pa.table(data)
    pandas = table.schema.pandas_metadata or {}
    types = {column.get("field_name"): column for column in pandas.get("columns", ())}
    index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    names = table.column_names
    columns = map(_as_in_pandas, table.columns, (types.get(name, {}) for name in names))
    return Table.of(names, columns, np.arange(len(table)), index=index)


def read_parquet(path: Path, notation: Notation) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        rows, columns = file.metadata.num_rows, len(file.schema_arrow)
        require_room(path, rows, columns, BYTES_PER_CELL)
        return replace(from_arrow(file.read()), notation=notation)


def _as_in_pandas(column: pa.ChunkedArray, about: dict[str, Any]) -> Cells:
    if str(kind := about.get("numpy_type")).startswith("period"):  # stored as a count of periods
        import pandas as pd

        periods: Any = pd.api.types.pandas_dtype(kind)
        return as_cells(pd.Series(periods.__from_arrow__(column)))
    cells = arrow_cells(column)
    if about.get("pandas_type") != "categorical":
        return cells
    # Parquet keeps the order of texts, and stores other categories as plain values.
    return replace(as_coded(cells), declared=True, ordered=pa.types.is_dictionary(column.type))


def arrow_cells(column: pa.ChunkedArray) -> Cells:
    kind = column.type
    if pa.types.is_floating(kind):  # single precision is kept, for a missing mark was rounded to it
        return to_numpy(column, np.float32 if kind == pa.float32() else np.float64, np.nan)
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        numbers = to_numpy(column, np.float64, np.nan)
        rounded = (np.abs(numbers) >= 2**53).any()  # as a long ID would be
        return arrow_cells(column.cast(pa.string())) if rounded else numbers
    if pa.types.is_nested(kind) or pa.types.is_null(kind):
        return listed_cells(column.to_pylist())
    encoded = column.combine_chunks().dictionary_encode()
    codes, values = to_numpy(encoded.indices, np.int64, MISSING), encoded.dictionary.to_pylist()
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return Coded(codes, values)
    declared = pa.types.is_dictionary(kind)
    levels = list(map(as_value, values))
    return Coded.from_codes(codes, levels, declared, ordered=declared and kind.ordered)


def to_numpy(column: Any, dtype: type, missing: float) -> np.ndarray:
    """Read the buffers directly: Arrow's own conversion imports pandas, which takes 0.2 s."""
    array = pc.cast(column, pa.from_numpy_dtype(dtype), safe=False)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    values: np.ndarray = np.frombuffer(array.buffers()[1] or b"", dtype)
    values = values[array.offset : array.offset + len(array)]
    if not array.null_count:
        return values
    return np.where(to_numpy(array.is_valid(), np.uint8, 0), values, missing)
