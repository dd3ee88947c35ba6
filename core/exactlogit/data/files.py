"""Reading a table from a file. Each format's library is imported only when it is needed."""

from __future__ import annotations

import csv
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from exactlogit.data.cells import as_numbers, tidy
from exactlogit.data.options import DataOptions, split_names
from exactlogit.data.table import Coded, Table
from exactlogit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")


def read_table(path: str | os.PathLike[str], options: DataOptions | None = None) -> pd.DataFrame:
    """A file as a pandas frame. A column that is not wholly numbers stays text.

    To fit a file, pass its path instead: that is quicker, and messages then give its row numbers.
    """
    import pandas as pd

    options = options or DataOptions()
    table = read_file(path, options)
    codes = {table.find(name) for name in split_names(options.categorical, table.columns)}
    columns = {}
    for name in table.columns:
        cells = tidy(table.columns[name], options.missing_marks)
        if name not in codes:
            with suppress(InputError):  # it is refused later, if a model uses it
                cells = as_numbers(table.with_columns({name: cells}), name)
        columns[name] = cells.spread(cells.values, None) if isinstance(cells, Coded) else cells
    return pd.DataFrame(columns)


def read_file(path: str | os.PathLike[str], options: DataOptions) -> Table:
    path = Path(path).expanduser()
    try:
        if not path.exists() or path.is_dir():
            raise InputError(f"There is no file {path}.")
        return _read_by_suffix(path, options)
    except InputError:
        raise
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {str(error).rstrip('.')}.") from None


def _read_by_suffix(path: Path, options: DataOptions) -> Table:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from exactlogit.data.workbook import read_workbook

        return read_workbook(path, options)
    if suffix in PARQUET:
        from exactlogit.data.arrow import read_parquet

        return read_parquet(path, options)
    from exactlogit.data.delimited import read_delimited

    return read_delimited(path, options)
