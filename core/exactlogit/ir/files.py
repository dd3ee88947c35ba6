"""Writes a Model as LP or MPS text. Every library's own writer loses the constant or the sets."""

from collections.abc import Iterator, Sequence
from math import inf

from exactlogit.ir.model import Model
from exactlogit.ir.names import column_names, identifier
from exactlogit.ir.rows import entries, one_sided_rows

TERMS_A_LINE = 4  # readers limit the length of a line


def lp_lines(model: Model, comments: Sequence[str] = ()) -> Iterator[str]:
    """The CPLEX LP format, for a model with no links and no loss."""
    names = column_names(model)
    yield from (f"\\ {comment}" for comment in comments)
    yield "Minimize"
    # Zero costs are written too: they declare every column, in the model's order. The constant is
    # the cost of a fixed column, since Gurobi and CBC take a bare number for a column's name.
    costs = _sum([*names, "Constant"], [*model.cost.tolist(), model.constant])
    yield f" objective: {costs}"
    yield "Subject To"
    for row in one_sided_rows(model, names):
        yield f" {row.name}: {_sum(row.columns, row.values)} {row.sense} {row.limit}"
    yield from ("Bounds", " Constant = 1")
    for name, lower, upper in zip(names, model.lower.tolist(), model.upper.tolist(), strict=True):
        yield (
            f" {name} free" if (lower, upper) == (-inf, inf) else f" {lower} <= {name} <= {upper:+}"
        )
    if model.integer.any():
        yield "Generals"
        yield from (f" {names[j]}" for j in model.integer.nonzero()[0])
    if model.sos:
        yield "SOS"
    for name, kind, members in _sets(model, names):
        yield f" {name}: S{kind}:: " + _wrapped([f"{m}:{weight}" for m, weight in members])
    yield "End"


def mps_lines(model: Model, comments: Sequence[str] = ()) -> Iterator[str]:
    """The free MPS format, for a model with no links and no loss."""
    names, rows = column_names(model), list(one_sided_rows(model, range(model.n_columns)))
    senses = {"<=": "L", ">=": "G", "=": "E"}
    by_column = [[("objective", cost)] for cost in model.cost.tolist()]
    for row in rows:
        for column, value in zip(row.columns, row.values, strict=True):
            by_column[column].append((row.name, value))
    yield from (f"* {comment}" for comment in comments)
    yield from ("NAME exactlogit FREE", "ROWS", " N objective")
    yield from (f" {senses[row.sense]} {row.name}" for row in rows)
    yield "COLUMNS"
    for name, integer, terms in zip(names, model.integer, by_column, strict=True):
        lines = [f"    {name} {row} {value}" for row, value in terms]
        yield from [_marker("INTORG"), *lines, _marker("INTEND")] if integer else lines
    yield from ("RHS", f"    rhs objective {0.0 - model.constant}")
    yield from (f"    rhs {row.name} {row.limit}" for row in rows if row.limit)
    yield "BOUNDS"
    for name, lower, upper in zip(names, model.lower.tolist(), model.upper.tolist(), strict=True):
        yield from _mps_bounds(name, lower, upper)
    if model.sos:
        yield "SOS"
    for name, kind, members in _sets(model, names):
        yield f" S{kind} {name}"
        yield from (f"    {member} {weight}" for member, weight in members)
    yield "ENDATA"


def _mps_bounds(name: str, lower: float, upper: float) -> list[str]:
    if (lower, upper) == (-inf, inf):
        return [f" FR bound {name}"]
    return [
        f" MI bound {name}" if lower == -inf else f" LO bound {name} {lower}",
        f" PL bound {name}" if upper == inf else f" UP bound {name} {upper}",
    ]


def _marker(word: str) -> str:
    return f"    MARKER 'MARKER' '{word}'"


def _sets(model: Model, names: list[str]) -> Iterator[tuple[str, int, list[tuple[str, float]]]]:
    for number, family in enumerate(model.sos):
        for position, (members, weights) in enumerate(entries(family.sets, names)):
            if members:
                name = f"{identifier(family.name)}_sos{number}_{position}"
                yield name, family.kind, list(zip(members, weights, strict=True))


def _sum(names: list[str], values: list[float]) -> str:
    return _wrapped([f"{value:+} {name}" for name, value in zip(names, values, strict=True)])


def _wrapped(terms: list[str]) -> str:
    starts = range(0, len(terms), TERMS_A_LINE)
    return "\n   ".join(" ".join(terms[start : start + TERMS_A_LINE]) for start in starts)
