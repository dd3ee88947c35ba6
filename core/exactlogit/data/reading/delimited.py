"""CSV and its kin, which Arrow splits into fields."""

import csv
import io
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from exactlogit.arrays import Ints
from exactlogit.data.limits import require_room
from exactlogit.data.options import DataOptions, marks_of, named_categories
from exactlogit.data.reading.arrow import arrow_cells, to_numpy
from exactlogit.data.reading.fields import contains, read_fields
from exactlogit.data.reading.layout import ROWS_SEARCHED, Column, assemble, find_header
from exactlogit.data.reading.notation import Notation
from exactlogit.data.reading.table import Table, Written, counted, plain_text
from exactlogit.data.reading.text import BLOCK_BYTES, find_separator, read_text, without_padding
from exactlogit.errors import InputError

BYTES_PER_CELL = 12  # beside its text: an offset and a number


def read_delimited(path: Path, options: DataOptions, notation: Notation) -> Table:
    content = read_text(path, options.encoding)
    separator = options.separator or find_separator(_start(content))
    if separator == " ":
        content = without_padding(content)
    names, header = _names(_start(content), separator, options.header)
    lines = content.count(b"\n")
    require_room(path, lines, len(names), BYTES_PER_CELL, more=len(content))
    fields, rows = _split(content, separator, len(names), header)
    _require_closed_quotes(content, fields, rows, separator)
    del content
    notation = replace(notation, separator=separator if len(names) > 1 else None)
    columns = []
    for name, verbatim in zip(names, named_categories(names, options), strict=True):
        text, marks = fields.pop(0), marks_of(name, options.missing_marks)  # frees it as it goes
        read = (arrow_cells(text), Written()) if verbatim else read_fields(text, notation, marks)
        columns.append(
            Column(name, *read, to_numpy(pc.utf8_is_space(text), np.uint8, 1).view(bool))
        )
    return assemble(columns, header, rows, notation)


def _start(content: bytearray) -> str:
    return content[:BLOCK_BYTES].decode(errors="ignore")


def _names(start: str, separator: str, stated: int | None) -> tuple[list[str], int]:
    """A name for each field, and the number of the row that holds them."""
    lines = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=separator != " ")
    top = list(islice(lines, ROWS_SEARCHED + (stated or 0)))
    header = find_header(top, stated)
    if not header:
        return [""] * max(map(len, top)), header
    names, rows = top[header - 1], [row for row in top[header:] if any(row)]
    for position, name in enumerate(names):
        if _holds_rows(name, position, len(names), separator):
            raise _stray_quote(header)
    if rows and all(len(row) == len(names) + 1 for row in rows):
        quoted = f'\n"{rows[0][0]}"{separator}' in start
        if not (quoted or any(row[-1] for row in rows)):  # each row ends with a separator
            names = [*names, ""]
        elif quoted or (separator != "," and len({row[0] for row in rows}) == len(rows)):
            names = ["", *names]  # R gives its row names no heading
    return list(map(plain_text, names)), header


def _split(
    content: bytearray, separator: str, width: int, header: int
) -> tuple[list[pa.ChunkedArray], Ints]:
    """The fields under the header as text, and each row's number in the file."""
    misfits = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "error" if row.text.replace(separator, "").strip() else "skip"

    keys = [str(position) for position in range(width)]
    reading = pyarrow.csv.ReadOptions(
        column_names=keys,
        skip_rows_after_names=header,
        block_size=BLOCK_BYTES,
        use_threads=False,  # threads do not know a row's number
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(keys, pa.string()), null_values=[""], strings_can_be_null=True
    )
    try:
        fields = pyarrow.csv.read_csv(pa.BufferReader(content), reading, parsing, as_text)
    except pa.ArrowInvalid:
        if not misfits:
            raise
        raise _misfit_error(misfits[-1], separator) from None
    skipped = [row.number - header - 1 for row in misfits]
    return fields.columns, np.delete(np.arange(len(fields) + len(skipped)), skipped) + header + 1


def _misfit_error(row: pyarrow.csv.InvalidRow, separator: str) -> InputError:
    if "\n" in row.text and row.text.count(separator) >= 2 * row.expected_columns - 2:
        return _stray_quote(row.number)
    return InputError(
        f"Row {row.number} ({row.text[:40]!r}) has "
        f"{counted(row.actual_columns, 'field')} separated by {separator!r}, but there are "
        f"{counted(row.expected_columns, 'column name')}. Remove or complete the row, and put "
        "quotes around any value that holds the separator. The options `separator` and `header` "
        "correct a wrong guess at the layout."
    )


def _require_closed_quotes(
    content: bytearray, fields: list[pa.ChunkedArray], rows: Ints, separator: str
) -> None:
    """A stray quote makes one cell of all the rows up to the next quote, or to the file's end."""
    if not len(rows) or b'"' not in content:
        return
    last = "".join(fields[-1][-1:].drop_null().to_pylist())
    if last.endswith("\n") and not content.rstrip().endswith(b'\n"'):
        raise _stray_quote(rows[-1])
    for position, column in enumerate(fields):
        if contains(column, "\n"):
            broken = pc.match_substring(column, "\n")
            places = np.flatnonzero(to_numpy(broken, np.uint8, 0))
            for row, text in zip(rows[places], column.filter(broken).to_pylist(), strict=True):
                if _holds_rows(text, position, len(fields), separator):
                    raise _stray_quote(row)


def _holds_rows(text: str, position: int, width: int, separator: str) -> bool:
    """Whether a cell's first line would complete its row, and its last would begin another."""
    first, *others = (line.count(separator) for line in text.split("\n"))
    return bool(others) and (first, others[-1]) == (width - 1 - position, position)


def _stray_quote(row: int) -> InputError:
    return InputError(
        f"Row {row} opens a quote that takes in the rows after it. Close or remove the quote, or "
        "if the cell does hold several lines, join them."
    )
