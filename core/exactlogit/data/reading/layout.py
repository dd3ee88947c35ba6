"""Where the table lies in a file that was laid out for people: under a title, among blanks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Ints
from exactlogit.data.reading.notation import Notation, is_number
from exactlogit.data.reading.table import Cells, Table, Written, counted
from exactlogit.errors import InputError

ROWS_SEARCHED = 100


def find_header(rows: Sequence[Sequence[str]], stated: int | None) -> int:
    """The number of the row that holds the names, counting from 1, or 0 if there is none."""
    filled = {
        number: cells
        for number, row in enumerate(rows, 1)
        if (cells := list(filter(None, map(str.strip, row))))
    }
    if not filled:
        raise InputError("The file is empty.")
    if stated is not None:
        if stated and stated not in filled:
            raise InputError(f"The option `header` points at row {stated}, which is empty.")
        return stated
    # Titles and export details are narrower than the table. A row of names may leave its first
    # cell blank, above the row labels, and a row of group names is followed by a fuller one.
    typical = np.median([len(cells) for cells in filled.values()])
    width = {n: len(cells) - bool(rows[n - 1][0].strip()) for n, cells in filled.items()}
    header, *below = [number for number, cells in filled.items() if len(cells) > typical / 2]
    for number in below:
        if width[number] < width[header] or any(map(is_number, filled[number])):
            break
        if width[number] > width[header]:
            header = number
    _require_names(filled[header], header)
    return header


def _require_names(cells: list[str], row: int) -> None:
    positions = [str(position) for position in range(len(cells))]
    if all(map(is_number, cells)) and cells != positions:
        raise InputError(
            f"Row {row} holds only numbers, so the file seems to have no column names. Set the "
            "option `header` to 0 to call them x0, x1, ..., or to the number of their row."
        )


class Column(NamedTuple):
    name: str
    cells: Cells
    written: Written
    blank: Bools


def assemble(columns: Sequence[Column], header: int, rows: Ints, notation: Notation) -> Table:
    """The table under a header, without its empty margins and its empty rows."""
    kept = [column for column in columns if column.name.strip() or not column.blank.all()]
    names, cells, written, blanks = zip(*(kept or columns), strict=True)
    # In a single column, an empty line is how a missing value is written.
    empty = np.logical_and.reduce(blanks) & (len(kept) != 1)
    notes = [f"Skipped {counted(header - 1, 'row')} above the column names."] * (header > 1)
    skipped = int(rows.max(initial=header)) - header - int((~empty).sum())
    notes += [f"Skipped {counted(skipped, 'empty row')}."] * (skipped > 0)
    table = Table.of(names, cells, rows, written, row_phrase="row {}", notation=notation)
    return replace(table, first_row=header + 1).take(~empty).noting(*notes)
