"""Spreadsheets, read by calamine."""

import posixpath
import re
from pathlib import Path
from types import NoneType
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from exactlogit.data.limits import require_room
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.columns import listed_cells
from exactlogit.data.reading.layout import ROWS_SEARCHED, Column, assemble, find_header
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import Table, Written, as_text
from exactlogit.errors import InputError, listed, unknown_name

BYTES_PER_CELL = 64  # a Python object, the lists that point to it, and a number
UNSAVED = object()  # a formula without its value
_UNSAVED_FORMULA = re.compile(  # an empty value is a real one only in a cell of the type "str"
    rb'<c (?![^>]*t="str")[^>]*\br="([A-Z]+)(\d+)"[^>]*>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*'
    rb"(?:<v ?/>|<v></v>|</c>)"
)


def read_workbook(path: Path, options: DataOptions, notation: Notation) -> Table:
    grid = _grid(path, options.sheet)
    searched = grid[: ROWS_SEARCHED + (options.header or 0)]
    top = [[_shown(cell) for cell in row] for row in searched]
    header = find_header(top, options.header)
    names = top[header - 1] if header else [""] * len(top[0])
    rows = np.arange(header, len(grid)) + 1
    columns = [
        _column(name, cells, header + 1)
        for name, cells in zip(names, grid[header:].T.tolist(), strict=True)
    ]
    return assemble(columns, header, rows, notation)


def _grid(path: Path, name: str | None) -> np.ndarray:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = _choose_sheet(book, name)
            unsaved = _unsaved_formulas(path, sheet.name)
            height, width = np.max([sheet.end or (0, 0), *unsaved], axis=0).astype(int) + 1
            require_room(path, height, width, BYTES_PER_CELL)
            grid = np.full((height, width), None)
            if sheet.end:
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                grid[: len(cells), : len(cells[0])] = cells
    except (CalamineError, BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from None
    grid[grid == ""] = None
    for place in unsaved:
        grid[place] = UNSAVED
    return grid


def _unsaved_formulas(path: Path, sheet: str) -> list[tuple[int, int]]:
    """Where a program wrote a formula and did not compute it. Calamine sees no cell there."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not is_zipfile(path):
        return []
    xml = _sheet_xml(path, sheet)
    found = _UNSAVED_FORMULA.findall(xml) if b"</f>" in xml else []
    return [(int(row) - 1, _column_number(letters) - 1) for letters, row in found]


def _sheet_xml(path: Path, sheet: str) -> bytes:
    with ZipFile(path) as archive:
        parts = {name.casefold().replace("\\", "/"): name for name in archive.namelist()}

        def read(part: str) -> bytes:
            return archive.read(parts[posixpath.join("/xl", part)[1:].casefold()])

        sheets = ElementTree.fromstring(read("workbook.xml")).iterfind(".//{*}sheet")
        [entry] = (entry for entry in sheets if entry.get("name") == sheet)
        [key] = (value for name, value in entry.items() if name.endswith("}id"))
        links = ElementTree.fromstring(read("_rels/workbook.xml.rels"))
        [target] = (link.attrib["Target"] for link in links if link.get("Id") == key)
        return read(target)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _shown(cell: Any) -> str:
    return "" if cell is None or cell is UNSAVED else as_text(getattr(cell, "value", cell))


def _column(name: str, cells: list[Any], first_row: int) -> Column:
    """An error such as #REF! is a missing value, in a row that is not empty."""
    kinds, fault, blank = set(map(type, cells)), None, np.zeros(len(cells), bool)
    if kinds & {str, NoneType}:
        blank[:] = [cell is None or (isinstance(cell, str) and cell.isspace()) for cell in cells]
    if object in kinds:
        fault = (
            f"has a formula in row {first_row + cells.index(UNSAVED)} whose value the workbook "
            "does not hold. Open the file in Excel or LibreOffice, and save it."
        )
    if kinds & {object, CellError}:
        cells = [None if type(cell) in (object, CellError) else cell for cell in cells]
    return Column(name, listed_cells(cells), Written(fault=fault), blank)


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
