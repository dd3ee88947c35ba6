"""CSV that a spreadsheet shows as it is written."""

import csv
import io
from collections.abc import Iterable

from exactlogit.data.notation import is_number

FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) and not is_number(cell):
        return "'" + cell
    return cell
