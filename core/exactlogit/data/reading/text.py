"""A text file's content as UTF-8, and what separates its fields."""

import csv
import io
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from statistics import mode

import pyarrow as pa

from exactlogit.data.limits import MOST_FILE_BYTES
from exactlogit.data.reading.notation import is_number
from exactlogit.errors import InputError
from exactlogit.runtime.memory import require_memory

SEPARATORS = [",", ";", "\t", "|"]
CHARACTERS_SNIFFED = 10_000
BLOCK_BYTES = 2**22
JSON = "a JSON file"

_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x19]")
_PADDING = re.compile(rb'("[^"\n]*")|^ +| +$|( ) +', re.MULTILINE)
_KINDS_BY_SUFFIX = {
    "an R data file": (".rds", ".rda", ".rdata"),
    "a Python pickle": (".pkl", ".pickle", ".joblib"),
    "a NumPy file": (".npy", ".npz"),
    "an Arrow file": (".feather", ".arrow", ".ipc"),
    "an HDF5 file": (".h5", ".hdf5"),
    "a MATLAB file": (".mat",),
    JSON: (".json", ".jsonl", ".ndjson"),
    "a SAS catalogue of formats": (".sas7bcat",),
}


def read_text(path: Path, encoding: str) -> bytearray:
    content = bytearray()
    try:
        with io.TextIOWrapper(pa.input_stream(str(path)), encoding) as file:
            while block := file.read(BLOCK_BYTES):
                content += block.encode()
                _check_length(path, len(content))
    except UnicodeError:
        raise _not_text(path, encoding) from None
    if _is_binary(content) or _kind_by_suffix(path) == JSON:
        raise _not_text(path, encoding)
    if content.startswith(BOM_UTF8):
        del content[: len(BOM_UTF8)]
    if not content.endswith(b"\n"):  # or Arrow could not skip a header that stands alone
        content += b"\n"
    return content


def _check_length(path: Path, length: int) -> None:
    if length > MOST_FILE_BYTES:
        raise InputError(f"The file is over the limit of {MOST_FILE_BYTES >> 30} GB.")
    require_memory(length, f"Reading {path.name}, beyond what is read so far,")  # for its fields


def _is_binary(content: bytes | bytearray) -> bool:
    start = content[:CHARACTERS_SNIFFED].rstrip(b"\0")
    return start.startswith(b"%PDF") or 100 * len(_CONTROL_CHARACTER.findall(start)) > len(start)


def _not_text(path: Path, encoding: str) -> InputError:
    if kind := _binary_kind(path):
        return InputError(
            f"{path.name} is {kind}, not a table in text. Save the table as CSV, Parquet or a "
            "workbook, or as a Stata, SAS or SPSS file, under the usual suffix."
        )
    return InputError(
        f"{path.name} is not {encoding} text. Save it as UTF-8, or set the option `encoding`: "
        "Excel on Windows often writes cp1252, and utf-16 for 'Unicode text'."
    )


def _kind_by_suffix(path: Path) -> str | None:
    suffix = path.suffix.lower()
    return next((kind for kind, suffixes in _KINDS_BY_SUFFIX.items() if suffix in suffixes), None)


def _binary_kind(path: Path) -> str | None:
    import filetype

    if kind := _kind_by_suffix(path):
        return kind
    with pa.input_stream(str(path)) as file:
        start = file.read(CHARACTERS_SNIFFED)
    if not _is_binary(start) or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return None  # text in another encoding
    known = filetype.guess(start)
    return (
        f"a file of the type {known.extension.upper()}"
        if known
        else "a binary file (or needs the option `encoding`)"
    )


def find_separator(text: str) -> str:
    sample = text[: text.find("\n", CHARACTERS_SNIFFED) + 1 or None]
    present = [separator for separator in SEPARATORS if separator in sample]
    if _is_spaced(sample, present):
        return " "
    if len(present) < 2:  # nothing to choose between, so spare the import
        return [*present, ","][0]
    from clevercsv import Sniffer

    dialect = Sniffer().sniff(sample, delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise InputError("It is unclear what separates the fields. Set the option `separator`.")
    return dialect.delimiter


def _is_spaced(sample: str, rivals: list[str]) -> bool:
    """Whether spaces part the lines into a table with numbers. Beside a rival, it must be exact."""
    lines = list(filter(None, map(str.strip, sample.split("\n"))))
    if len(lines) < 2 or any(rival in lines[0] for rival in rivals):
        return False
    names, *rows = csv.reader(lines, delimiter=" ", skipinitialspace=True)
    width = mode(map(len, rows)) if rows else 0
    if rivals and not (all(len(row) == width for row in rows) and width - len(names) in (0, 1)):
        return False
    numeric = [any(map(is_number, row)) for row in rows]
    several_names = len(names) > 1 or (width > 2 and not numeric[0])  # the latter under a title
    return width > 1 and several_names and any(numeric)


def without_padding(content: bytearray) -> bytearray:
    """Aligned columns with one space between them. In an even table, two spaces are a gap."""
    lines = content[:CHARACTERS_SNIFFED].split(b"\n")[:-1] or [content[:CHARACTERS_SNIFFED]]
    even = b"  " not in lines[0] and len({line.count(b" ") for line in lines}) == 1
    if even or not any(padding in content for padding in (b"  ", b" \n", b"\n ")):
        return content
    return bytearray(_PADDING.sub(rb"\1\2", content))
