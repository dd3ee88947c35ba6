"""Spreadsheets, read by calamine."""

from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from exactlogit.data.cells import is_missing, tidy
from exactlogit.data.frames import listed_cells
from exactlogit.data.layout import ROWS_SEARCHED, assemble, find_header
from exactlogit.data.limits import check_size
from exactlogit.data.notation import Notation
from exactlogit.data.options import DataOptions
from exactlogit.data.table import Table, as_text
from exactlogit.errors import InputError, listed, unknown_name


def read_workbook(path: Path, options: DataOptions) -> Table:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = _choose_sheet(book, options.sheet)
            check_size(sheet.height, sheet.width)
            grid = sheet.to_python(skip_empty_area=False) if sheet.height else []
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from None
    top = [list(map(as_text, row)) for row in grid[: ROWS_SEARCHED + (options.header or 0)]]
    header = find_header(top, options.header)
    names = top[header - 1] if header else [""] * len(top[0])
    cells = np.array(grid, object)[header:]
    cells[cells == ""] = None
    columns = [listed_cells(column) for column in cells.T.tolist()]
    blanks = [is_missing(tidy(column, ())) for column in columns]
    rows = np.arange(header, len(grid)) + 1
    return assemble(names, columns, blanks, header, rows, Notation.infer((), options.decimal))


def _choose_sheet(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    if name is not None:
        if name not in book.sheet_names:
            raise unknown_name("sheet", name, book.sheet_names)
        return book.get_sheet_by_name(name, load_merged_cells=False)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [
        book.get_sheet_by_name(name, load_merged_cells=False)
        for name in visible or book.sheet_names
    ]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        raise InputError(
            f"The workbook has tables on several sheets: {listed(s.name for s in tables)}. "
            "Choose one with the option `sheet`."
        )
    return (tables or sheets)[0]
