"""One message for all that keeps a table from being used, so that one more run is enough."""

import shlex
from collections.abc import Mapping

from exactlogit.errors import MOST_NAMES_LISTED, InputError, listed


def all_refusals(
    by_column: Mapping[str, InputError], gaps: InputError | None, can_drop: bool
) -> InputError:
    """`gaps` is the refusal of the other columns' missing values, if they have any."""
    names = list(by_column)
    faults = [str(by_column[name]) for name in names[:MOST_NAMES_LISTED]]
    if rest := names[MOST_NAMES_LISTED:]:
        faults.append(f"These cannot be used as they are either: {listed(rest)}.")
    flags, keywords = f"--drop {shlex.quote(','.join(names))}", f"drop={names!r}"
    if gaps:
        faults.append(str(gaps))
        flags, keywords = f"{flags} --missing impute", f"{keywords}, missing='impute'"
    lines = faults
    if len(faults) > 1:
        lines = ["The table has several things to settle.", *(f"- {fault}" for fault in faults)]
    if can_drop:
        lines.append(f"To go on without what is refused, add {keywords} in Python, or: {flags}")
    return InputError("\n".join(lines))
