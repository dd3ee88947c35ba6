"""CSV that a spreadsheet shows as it is written."""

import csv
from collections.abc import Iterable
from types import SimpleNamespace

from exactlogit.data.notation import is_number

FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    lines: list[str] = []
    # With its own line ending, the writer quotes a cell that holds either of the two characters.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_inert, row) for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) and not is_number(cell):
        return "'" + cell
    return cell
