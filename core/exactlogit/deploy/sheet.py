"""CSV that a spreadsheet shows as it is written."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace

from exactlogit.data.reading.notation import is_number

FORMULA_STARTS = ("=", "+", "-", "@")

# After its sign, such a text has no brackets, operators or links for a spreadsheet to act on.
_IDENTIFIER = re.compile(r"[-+@][\w .-]*=*|\+[A-Za-z0-9+/]{7,}=*")  # the second is base 64


def to_csv(rows: Iterable[Iterable[object]], spare_ids: bool = False) -> str:
    """With `spare_ids`, a text such as -Xy9 stays as it is, so that the rows can be joined."""
    lines: list[str] = []
    # An apostrophe keeps a spreadsheet from running a text as a formula.
    inert = ((f"'{c}" if needs_apostrophe(c, spare_ids) else c for c in row) for row in rows)
    # With its own line ending, the writer quotes a cell that holds either of the two characters.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(inert)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def needs_apostrophe(cell: object, spare_ids: bool) -> bool:
    if not (isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)):
        return False
    return not (is_number(cell) or (spare_ids and _IDENTIFIER.fullmatch(cell.lstrip())))
