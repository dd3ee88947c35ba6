"""Recognises a column that merely numbers the rows. In a sorted table it predicts the target."""

import re

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.data.reading.cells import as_numbers, read_value
from exactlogit.data.reading.table import Coded, Table, is_missing
from exactlogit.errors import InputError

FEWEST_ROWS = 20  # fewer values may well be distinct, or consecutive, by chance
STEPS_OF_ONE = 0.75  # their share in a running number, which skips the rows that were filtered out

_UNIT = (
    "account|acct|app|applicant|application|case|client|cust|customer|employee|encounter|member|"
    "obs|observation|participant|patient|person|pt|rec|record|respondent|row|sample|seq|serial|"
    "student|subj|subject|user|usubj"
)
_NUMBERED = f"{_UNIT}|card|claim|contract|invoice|line|loan|order|policy|study|ticket|transaction"
_ID_NAME = re.compile(
    r"(.* )?(id|identifier|uid|uuid|guid|mrn|seqn|ssn)( .*)?|.* key"
    rf"|(.* )?({_NUMBERED}) ?(id|no|nr|nbr|num|number|code|index|ref)|{_UNIT}"
    r"|pid|key|no|nr|number|index|idx|rownames|unnamed \d+"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def numbers_rows(table: Table, name: str) -> bool:
    """Whether a tidy column is a running number, or distinct integers under an ID's name."""
    numbers = _distinct_integers(table, name)
    if numbers is None:
        return False
    steps = np.diff(numbers) * np.sign(numbers[-1] - numbers[0])
    runs = steps.min() > 0 and np.mean(steps == 1) >= STEPS_OF_ONE
    return bool(runs or _ID_NAME.fullmatch(" ".join(_WORD.findall(name)).lower()))


def _distinct_integers(table: Table, name: str) -> Floats | None:
    cells = table.columns[name]
    if isinstance(cells, Coded):
        first = [read_value(value, table.notation.decimal) for value in cells.values[:FEWEST_ROWS]]
    else:
        first = [value for value in cells[:FEWEST_ROWS].tolist() if value == value]
        if len(set(first)) < len(first):
            return None
    # The first values settle nearly every column, which keeps a large table quick.
    if any(value is None or value % 1 for value in first):
        return None
    present = ~is_missing(cells)
    distinct = cells.values if isinstance(cells, Coded) else np.unique(cells[present])
    if not FEWEST_ROWS <= len(distinct) == present.sum():
        return None
    try:
        numbers = as_numbers(table, name)[present]
    except InputError:
        return None
    return None if (numbers % 1).any() else numbers
