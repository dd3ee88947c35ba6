"""Sizes past which a table is refused at once, before it fills the memory."""

from pathlib import Path

from exactlogit.errors import InputError
from exactlogit.runtime.memory import require_memory

MOST_ROWS = 50_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 1_000_000_000
MOST_LEVELS = 2_000
MOST_FILE_BYTES = 8 * 2**30


def check_size(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The data come to {count:,} {unit}, and the limit is {limit:,}. "
                "Use fewer columns, or a sample of the rows."
            )


def require_room(path: Path, rows: int, columns: int, bytes_per_cell: int, more: int = 0) -> None:
    """Before a file is read, which takes `more` bytes beside those for its cells."""
    check_size(rows, columns)
    require_memory(more + bytes_per_cell * rows * columns, f"Reading {path.name}")
