"""CSV and its kin. CleverCSV finds the separator, and Arrow splits the fields."""

import csv
import io
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from exactlogit.arrays import Ints
from exactlogit.data.arrow import arrow_cells, to_numpy
from exactlogit.data.layout import ROWS_SEARCHED, assemble, find_header
from exactlogit.data.limits import MOST_FILE_BYTES, check_size
from exactlogit.data.notation import Notation
from exactlogit.data.options import DataOptions, split_names
from exactlogit.data.table import Cells, Table, counted, plain_text
from exactlogit.errors import InputError

SEPARATORS = [",", ";", "\t", "|"]
CHARACTERS_SNIFFED = 10_000
CELLS_SAMPLED = 2_000
BLOCK_BYTES = 2**24


def read_delimited(path: Path, options: DataOptions) -> Table:
    text = _read_text(path, options.encoding)
    separator = options.separator or _find_separator(text)
    top, starts = _top_rows(text, separator, ROWS_SEARCHED + (options.header or 0))
    header = find_header(top, options.header)
    names = top[header - 1] if header else [""] * max(map(len, top))
    check_size(text.count("\n"), len(names))
    fields, rows = _split(text[starts[header] :], separator, len(names), header)
    notation = Notation.infer(_sample(fields), options.decimal, separator)
    verbatim = _possible_categories([plain_text(name) for name in names], options)
    columns = [
        arrow_cells(column) if keep else _numbers_or_text(column, notation)
        for column, keep in zip(fields.columns, verbatim, strict=True)
    ]
    return assemble(names, columns, header, rows, notation)


def _read_text(path: Path, encoding: str) -> str:
    try:
        with io.TextIOWrapper(pa.input_stream(str(path)), encoding) as file:
            blocks = iter(lambda: file.read(BLOCK_BYTES), "")
            text = "".join(islice(blocks, MOST_FILE_BYTES // BLOCK_BYTES))
            if file.read(1):
                raise InputError(f"The file is over the limit of {MOST_FILE_BYTES >> 30} GB.")
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as UTF-8, or set the option `encoding`: "
            "Excel on Windows often writes cp1252, and utf-16 for 'Unicode text'."
        ) from None
    return text.removeprefix("\ufeff")


def _find_separator(text: str) -> str:
    sample = text[: text.find("\n", CHARACTERS_SNIFFED) + 1 or None]
    present = [separator for separator in SEPARATORS if separator in sample]
    if len(present) < 2:  # nothing to choose between, so spare the import
        return [*present, ","][0]
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise InputError("It is unclear what separates the fields. Set the option `separator`.")
    return dialect.delimiter


def _top_rows(text: str, separator: str, count: int) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the position in the text at which each one starts."""
    stream = io.StringIO(text[:BLOCK_BYTES])
    rows, starts = [], [0]
    for row in islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), count):
        rows.append(row)
        starts.append(stream.tell())
    return rows, starts


def _split(body: str, separator: str, width: int, header: int) -> tuple[pa.Table, Ints]:
    """The fields under the header as text, and each row's number in the file."""
    misfits = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "error" if row.text.replace(separator, "").strip() else "skip"

    keys = [str(position) for position in range(width)]
    try:
        fields = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode() or b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if not misfits:
            raise
        raise _misfit_error(misfits[-1], header, separator) from None
    skipped = [row.number - 1 for row in misfits]
    rows = np.delete(np.arange(len(fields) + len(skipped)), skipped) + header + 1
    # Arrow lets a quote that is never closed swallow the rest of the file into the last field.
    last = "".join(fields.columns[-1][-1:].drop_null().to_pylist())
    if "\n" in last and not body.rstrip().endswith('"'):
        raise InputError(f"Row {rows[-1]} opens a quote that is never closed. Close or remove it.")
    return fields, rows


def _misfit_error(row: pyarrow.csv.InvalidRow, header: int, separator: str) -> InputError:
    return InputError(
        f"Row {row.number + header} ({row.text[:40]!r}) has "
        f"{counted(row.actual_columns, 'field')} separated by {separator!r}, but there are "
        f"{counted(row.expected_columns, 'column name')}. Remove or complete the row, and put "
        "quotes around any value that holds the separator. The options `separator` and `header` "
        "correct a wrong guess at the layout."
    )


def _sample(fields: pa.Table) -> chain[str]:
    rows = max(20, CELLS_SAMPLED // fields.num_columns)
    return chain.from_iterable(c.drop_null()[:rows].to_pylist() for c in fields.columns)


def _possible_categories(names: list[str], options: DataOptions) -> list[bool]:
    """Codes stay as they are written, for 1.10 and 1.1 may be different ones."""
    named = {name.casefold() for name in split_names(options.categorical, names)}
    formula = (options.formula or "").replace("`", "")
    return [name.casefold() in named or f"C({name})" in formula for name in names]


def _numbers_or_text(column: pa.ChunkedArray, notation: Notation) -> Cells:
    """Convert plain numbers in bulk. Anything else is left for a closer look."""
    plain = column
    if notation.decimal == "," or "." in notation.doubtful:
        if pc.any(pc.match_substring(column, ".")).as_py():
            return arrow_cells(column)
        plain = pc.replace_substring(column, notation.decimal, ".")
    try:
        return to_numpy(pc.cast(plain, pa.float64()), np.float64, np.nan)
    except pa.ArrowInvalid:
        return arrow_cells(column)
