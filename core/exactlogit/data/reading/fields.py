"""A text file's fields as cells. Plain numbers are converted in bulk, and the rest stays text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exactlogit.data.options import MISSING_MARKS
from exactlogit.data.reading.arrow import arrow_cells, to_numpy
from exactlogit.data.reading.dates import are_months
from exactlogit.data.reading.notation import (
    Notation,
    is_number,
    only_mark,
    shared_unit,
    shown_mark,
    split_unit,
)
from exactlogit.data.reading.table import Cells, Coded, Written

FIRST_CELLS, MORE_CELLS = 20, 1000  # how many are searched for a column's decimal mark


def read_fields(
    column: pa.ChunkedArray, notation: Notation, marks: Sequence[str]
) -> tuple[Cells, Written]:
    words = [mark for mark in marks if not is_number(mark)]  # a number is matched by its value
    sample = _present(column[:FIRST_CELLS].to_pylist(), words)
    if all(map(is_number, sample[:1])) and not are_months(sample):
        with suppress(pa.ArrowInvalid):
            if read := _in_bulk(column, sample, notation, words):
                return read
    cells = arrow_cells(column)
    assert isinstance(cells, Coded)
    return cells, Written(_shown(_present(cells.values[:MORE_CELLS], words), notation))


def _in_bulk(
    column: pa.ChunkedArray, sample: list[str], notation: Notation, words: Sequence[str]
) -> tuple[Cells, Written] | None:
    """One cell may tell the decimal mark, since the conversion fails on any that disagrees."""
    shown = next(filter(None, map(only_mark, sample)), None)
    decimal = notation.stated or ("." if notation.points_only else shown)
    if decimal is None:
        marked = _with_marks(column)
        shown = next(filter(None, map(only_mark, marked)), None)
        decimal = shown if marked else "."
    if decimal == "," and notation.allows_comma and not contains(column, "."):
        column = pc.replace_substring(column, ",", ".")
    elif decimal != ".":
        return None
    return _numbers(column, words), Written(shown, marks=_own_marks_in(column, words))


def contains(column: pa.ChunkedArray, character: str) -> bool:
    """A search of the raw bytes, which is many times faster than one of each cell."""
    buffers = filter(None, (chunk.buffers()[2] for chunk in column.chunks))
    return any(character.encode() in buffer.to_pybytes() for buffer in buffers)


def _present(cells: Iterable[object], words: Sequence[str]) -> list[str]:
    missing = {"", *map(str.casefold, words)}
    texts = (cell.strip() for cell in cells if isinstance(cell, str))
    return [text for text in texts if text.casefold() not in missing]


def _with_marks(column: pa.ChunkedArray) -> list[str]:
    if not (contains(column, ".") or contains(column, ",")):
        return []
    marked = column.filter(pc.match_substring_regex(column, r"\d[.,]|[.,]\d"))
    return _present(marked[:MORE_CELLS].to_pylist(), ())


def _shown(texts: list[str], notation: Notation) -> str | None:
    """The decimal mark that these texts show, if they are all numbers."""
    numbers = [split_unit(text)[0] for text in texts] if shared_unit(texts) else texts
    mark = shown_mark(numbers) if all(map(is_number, numbers)) and not are_months(texts) else None
    return mark if mark == "." or notation.allows_comma else None


def _numbers(column: pa.ChunkedArray, words: Sequence[str]) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return to_numpy(column, np.float64, np.nan)
    trimmed = map(pc.ascii_trim_whitespace, column.chunks)  # by chunks, to fail at the first word
    chunks = (pc.replace_substring_regex(chunk, _any_of("", *words), "nan") for chunk in trimmed)
    return np.concatenate([to_numpy(chunk, np.float64, np.nan) for chunk in chunks])


def _own_marks_in(column: pa.ChunkedArray, words: Sequence[str]) -> tuple[str, ...]:
    own = (word for word in words if word and word not in MISSING_MARKS)
    return tuple(w for w in own if pc.any(pc.match_substring_regex(column, _any_of(w))).as_py())


def _any_of(*words: str) -> str:
    return f"(?i)^ *({'|'.join(map(re.escape, words))}) *$"
