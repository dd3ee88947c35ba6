"""Rows as text, for the terminal and for the report."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from exactlogit.compare.row import AID_NAMES, Clock, Row
from exactlogit.compare.summary import NODES_SHIFT, SECONDS_SHIFT, Summary
from exactlogit.data.reading.table import counted
from exactlogit.report.layout import Grid
from exactlogit.solve.verify import PROOF_TOLERANCE

TEXT = ""
GUESSED_BIG_M = (
    "A surrogate with a guessed big-M proves little about the true problem, so its gap stays wide. "
    "The solver's progress shows in the surrogate gap."
)
NOT_ITS_OWN = (
    "Where 'own objective' is higher or empty, the subset is not the formulation's own choice, "
    "and summaries and figures do not credit it."
)


class Column(NamedTuple):
    field: str
    title: str
    style: str = TEXT


_METHOD = (Column("method", "method"), Column("seed", "seed", "d"))
OUTCOME = (
    *_METHOD,
    Column("status", "status"),
    Column("objective", "objective", ".4f"),
    Column("own_objective", "own objective", ".4f"),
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
    *(Column(name, name, ",d") for name in ("rows", "columns", "nonzeros", "nodes", "cuts")),
    Column("root_bound", "root bound", ".4f"),
    *(Column(f"{name}_seconds", f"{name} time", ".2f") for name in ("build", "load", "solve")),
    Column("lowerings", "lowerings"),
)
_COUNTS = (
    *(Column(name, name, "d") for name in ("runs", "solved", "proven")),
    Column("found_best", "found best", "d"),
    Column("unsupported", "unsupported", "d"),
)
BY_METHOD = (
    Column("method", "method"),
    *_COUNTS,
    Column("mean_seconds", "mean seconds", ".2f"),
    Column("median_seconds", "median seconds", ".2f"),
    Column("mean_nodes", "mean nodes", ",.0f"),
    Column("median_gap", "median gap", ".1%"),
)
BY_PROBLEM = (
    Column("problem", "problem"),
    Column("method", "method"),
    *_COUNTS,
    *(Column(f"{name}_seconds", f"{name} seconds", ".2f") for name in ("median", "least", "most")),
    Column("median_nodes", "nodes", ",.0f"),
    Column("median_cuts", "cuts", ",.0f"),
    Column("median_root_bound", "root bound", ".2f"),
    Column("median_gap", "gap", ".1%"),
)


def grid(rows: Sequence[Row] | Sequence[Summary], columns: Sequence[Column]) -> Grid:
    shown = [column for column in columns if _says_something(column.field, rows)]
    return Grid(
        [column.title for column in shown],
        [[_cell(getattr(row, column.field), column.style) for column in shown] for row in rows],
        tuple(place for place, column in enumerate(shown) if column.style == TEXT),
    )


def remarks_on(rows: Sequence[Row]) -> list[str]:
    """Why runs failed, and why a surrogate's gap may say little."""
    remarks = list(dict.fromkeys(f"{row.method}: {row.reason}" for row in rows if row.reason))
    guessed = any(
        row.surrogate_bound and (row.bound or 0) < row.surrogate_bound / 2 for row in rows
    )
    return remarks + [GUESSED_BIG_M] * guessed + [NOT_ITS_OWN] * any(map(_is_borrowed, rows))


def limits_of(rows: Sequence[Row]) -> str:
    def either(texts: Iterable[str]) -> str:
        return " or ".join(dict.fromkeys(texts))

    limits = [
        either(f"{row.time_limit:g} s" for row in rows),
        either(counted(row.threads, "thread") for row in rows),
        either(counted(row.node_limit, "node") for row in rows if row.node_limit is not None),
        either(f"a gap of {100 * row.gap_limit:g}%" for row in rows if row.gap_limit),
    ]
    return f"Limits of each run: {', '.join(filter(None, limits))}."


def aids_of(rows: Sequence[Row]) -> str:
    """Which aids the formulations had, by method if they differ."""
    methods: dict[str, dict[str, None]] = {}
    for row in rows:
        if row.formulation and row.backend != "native":
            methods.setdefault(_aids(row), {})[row.method] = None
    if len(methods) <= 1:
        return f"Aids of every MILP run: {next(iter(methods))}." if methods else "No run had aids."
    return " ".join(f"Aids of {'; '.join(names)}: {aids}." for aids, names in methods.items())


def clock_of(clock: Clock) -> str:
    return (
        f"Times are {'CPU' if clock == 'cpu' else 'wall'} seconds, and an unsolved run counts as "
        "its whole limit. Means are shifted geometric means of each problem's median over seeds "
        f"(shifts {SECONDS_SHIFT:g} s and {NODES_SHIFT:g} nodes)."
    )


def _aids(row: Row) -> str:
    if row.aids is None:
        return "all of presolve" if row.presolve else "not recorded"
    return ", ".join(AID_NAMES[name] for name in row.aids) or "none"


def _is_borrowed(row: Row) -> bool:
    if not row.aids or row.objective is None:
        return False
    return row.own_objective is None or row.own_objective > row.objective + PROOF_TOLERANCE


def _says_something(field: str, rows: Sequence[Any]) -> bool:
    if field == "seed":
        return len({row.seed for row in rows}) > 1
    if field == "own_objective":
        return any(map(_is_borrowed, rows))
    if field == "unsupported":
        return any(row.unsupported for row in rows)
    if field in ("least_seconds", "most_seconds"):
        return any(row.runs > 1 for row in rows)
    if field == "behind_best" and _says_something("distance", rows):
        return False
    return any(getattr(row, field) not in (None, []) for row in rows)


def _cell(value: object, style: str) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if value is None:
        return ""
    return format(value, f"z{style}" if isinstance(value, float) else style)  # z: no "-0.00"
