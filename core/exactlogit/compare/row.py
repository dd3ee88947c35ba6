"""One run's record: what was run, and how it ended."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Literal

FORMAT_VERSION = 1

FAILURES = ("crashed", "killed", "error")
AID_NAMES = {
    "warm_start": "warm start",
    "proven_big_m": "proven big-M",
    "fixing": "fixing",
    "lookahead": "lookahead",
    "merged_rows": "merged rows",
}

Clock = Literal["wall", "cpu"]


@dataclass(frozen=True, kw_only=True)
class Row:
    """A value that a run did not yield is None. docs/reference/studies.md describes each field.

    A new field needs a default, and goes last: older rows and their readers then keep working.
    """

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
    surrogate_history: list[list[float | None]] = field(default_factory=list)
    aids: list[str] | None = None
    own_selected: list[str] | None = None
    own_objective: float | None = None
    root_bound: float | None = None
    cuts: int | None = None
    cpu_seconds: float | None = None
    solver_version: str | None = None
    log: str | None = None

    @property
    def problem(self) -> str:
        """The name of the problem. Rows that share it answer the same question."""
        size = [] if self.k is None else [f"k={self.k}"]
        return ", ".join([self.data, *size, *([self.criterion.upper()] if self.criterion else [])])

    @property
    def finished(self) -> bool:
        """Whether a solver ended by itself, with its own model solved to the gap asked for."""
        approximated = (self.status, self.surrogate_status) == ("approximate", "solved")
        return approximated or self.status in ("optimal", "gap_reached")

    @property
    def chosen(self) -> list[str] | None:
        """The subset that the method is credited with: never presolve's, where that is recorded."""
        return self.selected if self.aids is None else self.own_selected

    @property
    def chosen_behind_best(self) -> float | None:
        """How far that subset's true objective is above the best that any run found."""
        own = self.objective if self.aids is None else self.own_objective
        if own is None or self.objective is None or self.behind_best is None:
            return None
        return own - self.objective + self.behind_best

    def seconds_on(self, clock: Clock) -> float | None:
        return self.cpu_seconds if clock == "cpu" else self.seconds


COLUMNS = tuple(field.name for field in fields(Row) if "history" not in field.name)


def grouped(rows: Iterable[Row], name: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[name(row)].append(row)
    return dict(groups)
