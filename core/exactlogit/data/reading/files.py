"""Reading a table from a file. Each format's library is imported only when it is needed."""

import csv
import os
from pathlib import Path

from exactlogit.data.options import DataOptions
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import Table
from exactlogit.errors import InputError
from exactlogit.runtime.memory import memory_errors_explained

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
STATISTICAL = (".dta", ".sas7bdat", ".xpt", ".sav", ".zsav", ".por")


@memory_errors_explained()
def read_file(path: str | os.PathLike[str], options: DataOptions, notation: Notation) -> Table:
    path = Path(path).expanduser()
    try:
        if not path.exists() or path.is_dir():
            raise InputError(f"There is no file {path}.")
        return _read_by_suffix(path, options, notation)
    except InputError:
        raise
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {str(error).rstrip('.')}.") from None


def _read_by_suffix(path: Path, options: DataOptions, notation: Notation) -> Table:
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from exactlogit.data.reading.workbook import read_workbook

        return read_workbook(path, options, notation)
    if suffix in PARQUET:
        from exactlogit.data.reading.arrow import read_parquet

        return read_parquet(path, notation)
    if suffix in STATISTICAL:
        from exactlogit.data.reading.statistical import read_statistical

        return read_statistical(path, options, notation)
    from exactlogit.data.reading.delimited import read_delimited

    return read_delimited(path, options, notation)
