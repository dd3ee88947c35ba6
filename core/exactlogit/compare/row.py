"""One run's record: what was run, and how it ended."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields

FORMAT_VERSION = 1

FAILURES = ("crashed", "killed", "error")


@dataclass(frozen=True, kw_only=True)
class Row:
    """A value that a run did not yield is None. docs/compare.md describes each field."""

    data: str
    k: int | None
    criterion: str | None
    method: str
    formulation: str | None = None
    backend: str | None = None
    solver: str | None = None
    baseline: str | None = None
    options: dict[str, object] = field(default_factory=dict)
    status: str = "pending"
    reason: str | None = None
    objective: float | None = None
    bound: float | None = None
    gap: float | None = None
    optimum: float | None = None  # these three compare the rows of one problem
    distance: float | None = None
    behind_best: float | None = None
    loglik: float | None = None
    surrogate_status: str | None = None
    surrogate_objective: float | None = None
    surrogate_bound: float | None = None
    surrogate_gap: float | None = None
    root_relaxation: float | None = None
    rows: int | None = None
    columns: int | None = None
    nonzeros: int | None = None
    build_seconds: float | None = None
    load_seconds: float | None = None
    solve_seconds: float | None = None
    seconds: float | None = None
    nodes: int | None = None
    selected: list[str] | None = None
    intercept: float | None = None
    coef: dict[str, float] | None = None
    surrogate_coef: dict[str, float] | None = None
    train_gini: float | None = None
    train_accuracy: float | None = None
    test_gini: float | None = None
    test_accuracy: float | None = None
    lowerings: list[str] | None = None
    notes: list[str] | None = None
    presolve: bool | None = None
    seed: int
    threads: int
    time_limit: float
    node_limit: int | None
    gap_limit: float
    deadline: float
    versions: dict[str, str]
    key: str = ""
    format_version: int = FORMAT_VERSION
    history: list[list[float | None]] = field(default_factory=list)  # seconds, incumbent, bound

    @property
    def problem(self) -> str:
        """The name of the problem. Rows that share it answer the same question."""
        size = [] if self.k is None else [f"k={self.k}"]
        return ", ".join([self.data, *size, *([self.criterion.upper()] if self.criterion else [])])

    @property
    def finished(self) -> bool:
        """Whether a solver ended by itself, with its own model solved to the gap asked for."""
        ended = self.status in ("optimal", "gap_reached", "approximate")
        return ended and self.surrogate_status != "failed"


COLUMNS = tuple(field.name for field in fields(Row) if field.name != "history")


def grouped(rows: Iterable[Row], name: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    return dict(groups)
