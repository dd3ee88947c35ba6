"""One column of a frame, an array or a list as the cells of a table."""

from dataclasses import replace
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np

from exactlogit.data.reading.table import Cells, Coded, Value
from exactlogit.errors import InputError


def as_cells(column: Any, what: str = "A column") -> Cells:
    if hasattr(column, "iloc") and column.ndim == 1:
        return _series_cells(column)
    array = as_array(column)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{what} must hold one value per row, but has the shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "mM":
        array = np.where(np.isnat(array), "", array.astype(str))
    return listed_cells(array.tolist())


def listed_cells(cells: list[Any]) -> Cells:
    kinds = set(map(type, cells))
    if float in kinds and kinds <= {float, int, NoneType}:
        return np.array(cells, float)
    return Coded.of(cells if kinds <= {str, int, NoneType} else list(map(as_value, cells)))


def as_value(cell: Any) -> Value | None:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, complex):
        raise InputError(f"The table holds the complex number {cell}. Only real ones can be used.")
    if isinstance(cell, Decimal):
        cell = float(cell)
    if isinstance(cell, Value):
        return cell if cell == cell else None
    return None if cell is None or type(cell).__name__ in ("NAType", "NaTType") else str(cell)


def as_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):
        return np.where(np.ma.getmaskarray(data), np.array(None), np.asarray(data))
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError("The rows differ in length. Give each a value per column.") from None
    # In a list, numpy would turn the numbers beside a text into texts.
    return np.asarray(data, object) if array.dtype.kind in "US" and array is not data else array


def _series_cells(series: Any) -> Cells:
    if series.dtype.kind in "biuf":
        plain = isinstance(series.dtype, np.dtype) or not series.hasnans
        kind = np.float32 if "float32" in series.dtype.name.lower() else float
        return series.to_numpy() if plain else series.to_numpy(kind, na_value=np.nan)
    if series.dtype.name.startswith("dictionary"):  # Arrow's categorical type
        series = series.array.__arrow_array__().to_pandas()
    if series.dtype.name == "category":
        levels = [as_value(level) for level in series.cat.categories]
        codes = series.cat.codes.to_numpy(np.int64)
        return Coded.from_codes(codes, levels, declared=True, ordered=True)
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # cells such as lists, which have no hash
        return listed_cells(series.tolist())
    cells = listed_cells([*distinct.tolist(), None])  # the code -1 reaches the None
    return replace(cells, codes=cells.codes[codes]) if isinstance(cells, Coded) else cells[codes]
