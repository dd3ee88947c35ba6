"""A value for each bin of a column, as one CASE that reads like the card."""

from collections.abc import Callable, Sequence

from exactlogit.data.encoding.bins import MISSING_BIN, UNSEEN_BIN, Bins
from exactlogit.data.encoding.expressions import Expression
from exactlogit.deploy.sql.syntax import among, case, number, text


def by_bin(
    bins: Bins, values: Sequence[float], cell: str, leaf: Callable[[Expression], str]
) -> str:
    """`cell` is the column as a number or as a level. If it is NULL, so is the answer."""
    literals = [str(value) if isinstance(value, int) else number(value) for value in values]
    if bins.groups:
        tests = [among(cell, map(text, levels)) for levels in bins.groups]
        branches = [*zip(tests, literals, strict=False)]
        rest = literals[UNSEEN_BIN]
    else:
        codes = [f"{cell} = {number(code)}" for code in bins.special]
        ranges = [f"{cell} < {number(cut)}" for cut in bins.cuts]
        branches = [*zip(codes, literals[len(ranges) + 1 :], strict=False)]
        branches += zip(ranges, literals, strict=False)
        rest = literals[len(ranges)]
    if bins.takes_gaps:
        branches.insert(0, (f"{leaf(('missing', bins.name))} = 1", literals[MISSING_BIN]))
    return case([*branches, (f"{cell} IS NOT NULL", rest)])
