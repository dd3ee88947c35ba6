"""Tables from Arrow data: Parquet files, polars frames and the fields of a text file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exactlogit.data.frames import as_value, listed_cells
from exactlogit.data.limits import check_size
from exactlogit.data.notation import Notation
from exactlogit.data.options import DataOptions
from exactlogit.data.table import MISSING, Cells, Coded, Table, column_names

PANDAS_INDEX = "__index_level_"


def from_arrow(data: Any) -> Table:
    table = data if isinstance(data, pa.Table) else pa.table(data)
    names = column_names(table.column_names, len(table))
    columns = map(arrow_cells, table.columns)
    return Table(dict(zip(names, columns, strict=True)), np.arange(len(table)))


def read_parquet(path: Path, options: DataOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith(PANDAS_INDEX)]
        check_size(file.metadata.num_rows, len(names))
        return replace(from_arrow(file.read(names)), notation=Notation.infer((), options.decimal))


def arrow_cells(column: pa.ChunkedArray) -> Cells:
    kind = column.type
    if pa.types.is_floating(kind):
        return to_numpy(column, np.float64, np.nan)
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
