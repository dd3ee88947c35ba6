"""Rows as text, for the terminal and for the report."""

from collections.abc import Sequence
from typing import NamedTuple

from exactlogit.compare.row import Row
from exactlogit.data.reading.table import counted

TEXT = ""
GUESSED_BIG_M = (
    "Without presolve, a surrogate proves little about the true problem, so its gap stays wide. "
    "The solver's progress shows in the surrogate gap."
)


class Column(NamedTuple):
    field: str
    title: str
    style: str = TEXT


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text: list[int]  # the columns that hold words


_METHOD = (Column("method", "method"), Column("seed", "seed", "d"))
OUTCOME = (
    *_METHOD,
    Column("status", "status"),
    Column("objective", "objective", ".4f"),
    Column("bound", "bound", ".4f"),
    Column("gap", "gap", ".2%"),
    Column("distance", "above optimum", ".4f"),
    Column("behind_best", "above best", ".4f"),
    Column("surrogate_gap", "surrogate gap", ".2%"),
    Column("seconds", "seconds", ".2f"),
    Column("test_gini", "test Gini", ".4f"),
    Column("test_accuracy", "test accuracy", ".2%"),
)
SURROGATE = (
    *_METHOD,
    Column("surrogate_status", "surrogate's status"),
    Column("surrogate_objective", "objective", ".4f"),
    Column("surrogate_bound", "bound", ".4f"),
    Column("root_relaxation", "root relaxation", ".4f"),
)
EFFORT = (
    *_METHOD,
    *(Column(name, name, ",d") for name in ("rows", "columns", "nonzeros", "nodes")),
    *(Column(f"{name}_seconds", f"{name} time", ".2f") for name in ("build", "load", "solve")),
    Column("lowerings", "lowerings"),
)


def grid(rows: Sequence[Row], columns: Sequence[Column]) -> Grid:
    shown = [column for column in columns if _says_something(column.field, rows)]
    return Grid(
        [column.title for column in shown],
        [[_cell(getattr(row, column.field), column.style) for column in shown] for row in rows],
        [place for place, column in enumerate(shown) if column.style == TEXT],
    )


def remarks_on(rows: Sequence[Row]) -> list[str]:
    """Why runs failed, and why a surrogate's gap may say little."""
    remarks = list(dict.fromkeys(f"{row.method}: {row.reason}" for row in rows if row.reason))
    unproven = any(r.surrogate_status and not r.presolve and r.status != "optimal" for r in rows)
    return remarks + [GUESSED_BIG_M] * unproven


def limits_of(row: Row) -> str:
    limits = [f"{row.time_limit:g} s", counted(row.threads, "thread")]
    limits += [] if row.node_limit is None else [counted(row.node_limit, "node")]
    limits += [f"a gap of {100 * row.gap_limit:g}%"] if row.gap_limit else []
    return f"Limits of each run: {', '.join(limits)}. Presolve is off unless the method says so."


def _says_something(field: str, rows: Sequence[Row]) -> bool:
    if field == "seed":
        return len({row.seed for row in rows}) > 1
    if field == "behind_best" and _says_something("distance", rows):
        return False
    return any(getattr(row, field) not in (None, []) for row in rows)


def _cell(value: object, style: str) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if value is None:
        return ""
    return format(value, f"z{style}" if isinstance(value, float) else style)  # z: no "-0.00"
