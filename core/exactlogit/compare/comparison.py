"""A study's rows, each measured against the best of its problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactlogit.compare.row import COLUMNS, FORMAT_VERSION, Clock, Row, grouped
from exactlogit.compare.summary import Summary, by_method, by_problem
from exactlogit.compare.tables import (
    BY_METHOD,
    OUTCOME,
    aids_of,
    clock_of,
    grid,
    limits_of,
    remarks_on,
)
from exactlogit.report.layout import grid_text
from exactlogit.runtime.outputs import printable
from exactlogit.solve.verify import PROOF_TOLERANCE

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    rows: list[Row]
    folder: Path
    reused: int  # rows that an earlier run had saved
    missing: int  # runs that Ctrl-C left undone
    clock: Clock = "wall"

    @property
    def problems(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.problem)

    def by_method(self) -> list[Summary]:
        """Each method over all problems and seeds."""
        return by_method(self.rows, self.clock)

    def by_problem(self) -> list[Summary]:
        """Each method on each problem, over its seeds."""
        return by_problem(self.rows, self.clock)

    def to_dict(self) -> dict[str, Any]:
        rows = [{name: getattr(row, name) for name in COLUMNS} for row in self.rows]
        counts = {"reused": self.reused, "missing": self.missing}
        return {"format_version": FORMAT_VERSION, "rows": rows, **counts}

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.to_dict()["rows"], columns=list(COLUMNS))

    def __repr__(self) -> str:
        parts = []
        for problem, rows in self.problems.items():
            remarks = map(printable, remarks_on(rows))
            parts.append("\n".join([printable(problem), grid_text(grid(rows, OUTCOME)), *remarks]))
        if len(methods := self.by_method()) < len(self.rows):
            parts.append(f"All runs\n{grid_text(grid(methods, BY_METHOD))}\n{clock_of(self.clock)}")
        ending = [limits_of(self.rows), printable(aids_of(self.rows))] if self.rows else []
        if self.missing:
            ending.append(f"Stopped with {self.missing:,} to go. Run it again to finish.")
        ending.append(
            f"See results.csv, report.html and for-paper/ in {printable(str(self.folder))}"
        )
        return "\n\n".join([*parts, "\n".join(ending)])


def with_distances(rows: Sequence[Row]) -> list[Row]:
    problems = grouped(rows, lambda row: row.problem).values()
    return [row for rivals in problems for row in _against_best(rivals)]


def _against_best(rows: list[Row]) -> list[Row]:
    """The best objective is the optimum only if some run's bound meets it, and none exceeds it."""
    best = min((row.objective for row in rows if row.objective is not None), default=None)
    if best is None:
        return rows
    bound = max((row.bound for row in rows if row.bound is not None), default=-float("inf"))
    proven = abs(best - bound) <= PROOF_TOLERANCE

    def placed(row: Row) -> Row:
        behind = None if row.objective is None else row.objective - best
        if not proven:
            return replace(row, behind_best=behind)
        return replace(row, behind_best=behind, optimum=best, distance=behind)

    return [placed(row) for row in rows]
