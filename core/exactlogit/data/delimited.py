"""CSV and its kin. CleverCSV finds the separator, and Arrow splits the fields."""

import csv
import io
import re
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from exactlogit.arrays import Bools, Ints
from exactlogit.data.arrow import arrow_cells, to_numpy
from exactlogit.data.layout import ROWS_SEARCHED, assemble, find_header
from exactlogit.data.limits import MOST_FILE_BYTES, check_size
from exactlogit.data.notation import Notation
from exactlogit.data.options import DataOptions, marks_of, split_names
from exactlogit.data.table import Cells, Table, counted, plain_text
from exactlogit.errors import InputError

SEPARATORS = [",", ";", "\t", "|"]
CHARACTERS_SNIFFED = 10_000
CELLS_SAMPLED = 2_000
BLOCK_BYTES = 2**22


def read_delimited(path: Path, options: DataOptions) -> Table:
    content = _as_utf8(path, options.encoding)
    start = content[:BLOCK_BYTES].decode("utf-8-sig", "ignore")
    separator = options.separator or _find_separator(start)
    lines = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
    top = list(islice(lines, ROWS_SEARCHED + (options.header or 0)))
    header = find_header(top, options.header)
    names = list(map(plain_text, top[header - 1])) if header else [""] * max(map(len, top))
    check_size(content.count(b"\n"), len(names))
    fields, rows = _split(content, separator, len(names), header)
    del content
    notation = Notation.infer(_sample(fields), options.decimal, separator)
    blanks, columns = list(map(_blank, fields)), []
    for name, verbatim in zip(names, _possible_categories(names, options), strict=True):
        text, marks = fields.pop(0), marks_of(name, options.missing_marks)  # frees it as it goes
        columns.append(arrow_cells(text) if verbatim else _numbers_or_text(text, notation, marks))
    return assemble(names, columns, blanks, header, rows, notation)


def _as_utf8(path: Path, encoding: str) -> bytearray:
    content = bytearray()
    try:
        with io.TextIOWrapper(pa.input_stream(str(path)), encoding) as file:
            while block := file.read(BLOCK_BYTES):
                content += block.encode()
                if len(content) > MOST_FILE_BYTES:
                    raise InputError(f"The file is over the limit of {MOST_FILE_BYTES >> 30} GB.")
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding} text. Save it as UTF-8, or set the option `encoding`: "
            "Excel on Windows often writes cp1252, and utf-16 for 'Unicode text'."
        ) from None
    if not content.endswith(b"\n"):  # or Arrow could not skip a header that stands alone
        content += b"\n"
    return content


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
    rows = np.delete(np.arange(len(fields) + len(skipped)), skipped) + header + 1
    # Arrow lets a quote that is never closed swallow the rest of the file into the last field.
    last = "".join(fields.columns[-1][-1:].drop_null().to_pylist())
    if "\n" in last and not content.rstrip().endswith(b'"'):
        raise InputError(f"Row {rows[-1]} opens a quote that is never closed. Close or remove it.")
    return fields.columns, rows


def _misfit_error(row: pyarrow.csv.InvalidRow, separator: str) -> InputError:
    return InputError(
        f"Row {row.number} ({row.text[:40]!r}) has "
        f"{counted(row.actual_columns, 'field')} separated by {separator!r}, but there are "
        f"{counted(row.expected_columns, 'column name')}. Remove or complete the row, and put "
        "quotes around any value that holds the separator. The options `separator` and `header` "
        "correct a wrong guess at the layout."
    )


def _sample(fields: list[pa.ChunkedArray]) -> chain[str]:
    rows = max(20, CELLS_SAMPLED // len(fields))
    return chain.from_iterable(column.drop_null()[:rows].to_pylist() for column in fields)


def _possible_categories(names: list[str], options: DataOptions) -> list[bool]:
    """Codes stay as they are written, for 1.10 and 1.1 may be different ones."""
    named = {name.casefold() for name in split_names(options.categorical, names)}
    formula = (options.formula or "").replace("`", "")
    return [name.casefold() in named or f"C({name})" in formula for name in names]


def _numbers_or_text(column: pa.ChunkedArray, notation: Notation, marks: tuple[str, ...]) -> Cells:
    """Convert plain numbers in bulk. Anything else is left for a closer look."""
    plain = column
    if notation.decimal == "," or "." in notation.doubtful:
        if pc.any(pc.match_substring(column, ".")).as_py():
            return arrow_cells(column)
        plain = pc.replace_substring(column, notation.decimal, ".")
    with suppress(pa.ArrowInvalid):
        return to_numpy(plain, np.float64, np.nan)
    with suppress(pa.ArrowInvalid):  # by chunks, so that a column of words fails at its first
        chunks = (_without_marks(chunk, marks) for chunk in plain.chunks)
        return np.concatenate([to_numpy(chunk, np.float64, np.nan) for chunk in chunks])
    return arrow_cells(column)


def _without_marks(column: pa.Array, marks: tuple[str, ...]) -> pa.Array:
    """Padding trimmed, and each mark such as NA replaced by nan."""
    words = "|".join(re.escape(mark) for mark in ("", *marks))
    return pc.replace_substring_regex(pc.ascii_trim_whitespace(column), f"(?i)^({words})$", "nan")


def _blank(column: pa.ChunkedArray) -> Bools:
    return to_numpy(pc.utf8_is_space(column), np.uint8, 1).view(bool)
