"""Runs gathered over seeds and problems. A method is judged by its median seed on each problem."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.compare.row import Clock, Row, grouped
from exactlogit.solve.verify import PROOF_TOLERANCE

SECONDS_SHIFT, NODES_SHIFT = 1.0, 100.0  # so that no ratio of two trifles decides a mean
SHORTEST_SECONDS = 0.01  # in a profile quicker runs count as this, since their ratios are noise

Measure = Callable[[Row], float | None]


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One method's runs on a problem, or on all. docs/reference/studies.md describes each field."""

    problem: str | None
    method: str
    runs: int
    solved: int
    proven: int
    found_best: int
    unsupported: int
    mean_seconds: float | None
    median_seconds: float | None
    least_seconds: float | None
    most_seconds: float | None
    mean_nodes: float | None
    median_nodes: float | None
    median_cuts: float | None
    median_root_bound: float | None
    median_gap: float | None


def by_method(rows: Sequence[Row], clock: Clock = "wall") -> list[Summary]:
    return [_summary(None, runs, clock) for runs in _methods(rows).values()]


def by_problem(rows: Sequence[Row], clock: Clock = "wall") -> list[Summary]:
    return [
        _summary(problem, runs, clock)
        for problem, rivals in _problems(rows).items()
        for runs in _methods(rivals).values()
    ]


def time_ratios(rows: Sequence[Row], clock: Clock = "wall") -> dict[str, Floats]:
    """Each method's median time on each problem, over the least of these. Unsolved is infinite."""

    def seconds(row: Row) -> float:
        return max(row.seconds_on(clock) or 0.0, SHORTEST_SECONDS) if row.finished else np.inf

    times = _costs([row for row in rows if not row.baseline], seconds)
    quickest = np.min(list(times.values()), axis=0, initial=np.inf)
    return {name: each / np.where(quickest < np.inf, quickest, 1) for name, each in times.items()}


def objective_excesses(rows: Sequence[Row]) -> dict[str, Floats]:
    """The median percentage by which each method's own subset misses each problem's best."""

    def excess(row: Row) -> float:
        if (behind := row.chosen_behind_best) is None:
            return np.inf
        best = (row.objective or 0.0) - (row.behind_best or 0.0)
        return 100 * behind / max(best, 1.0) if behind > PROOF_TOLERANCE else 0.0

    return _costs(rows, excess)


def median_runs(rows: Sequence[Row]) -> list[Row]:
    """For the rows of one problem, each method's middle run: the worse one, if there are two."""

    def rank(row: Row) -> tuple[bool, float]:
        gap = row.surrogate_gap if row.surrogate_status else row.gap
        return (False, row.seconds or 0.0) if row.finished else (True, 1.0 if gap is None else gap)

    return [sorted(runs, key=rank)[len(runs) // 2] for runs in _methods(rows).values()]


def _summary(problem: str | None, runs: Sequence[Row], clock: Clock) -> Summary:
    def seconds(row: Row) -> float:
        taken = row.seconds_on(clock) or 0.0
        return taken if row.finished or row.status == "heuristic" else max(taken, row.time_limit)

    def medians(measure: Measure) -> list[float]:
        each = (_median(map(measure, seeds)) for seeds in _problems(runs).values())
        return [value for value in each if value is not None]

    unsupported = sum(row.status == "unsupported" for row in runs)
    ran = unsupported < len(runs)
    times = medians(seconds) if ran else []
    behind = (row.chosen_behind_best for row in runs)
    return Summary(
        problem=problem,
        method=runs[0].method,
        runs=len(runs),
        solved=sum(row.finished for row in runs),
        proven=sum(row.status == "optimal" for row in runs),
        found_best=sum(each is not None and each <= PROOF_TOLERANCE for each in behind),
        unsupported=unsupported,
        mean_seconds=_shifted_geometric_mean(times, SECONDS_SHIFT),
        median_seconds=_median(times),
        least_seconds=min(map(seconds, runs)) if ran else None,
        most_seconds=max(map(seconds, runs)) if ran else None,
        mean_nodes=_shifted_geometric_mean(medians(lambda row: row.nodes), NODES_SHIFT),
        median_nodes=_median(medians(lambda row: row.nodes)),
        median_cuts=_median(medians(lambda row: row.cuts)),
        median_root_bound=_median(medians(lambda row: row.root_bound)),
        median_gap=_median(medians(_gap)) if ran else None,
    )


def _gap(row: Row) -> float | None:
    """A run that died has proven nothing, and must not drop out of its method's median."""
    return 1.0 if row.gap is None and not row.baseline else row.gap


def _costs(rows: Sequence[Row], cost: Callable[[Row], float]) -> dict[str, Floats]:
    """A median for each problem, for each method that could run at all."""
    problems, costs = list(_problems(rows)), {}
    for method, runs in _methods(rows).items():
        if any(row.status != "unsupported" for row in runs):
            seeds = _problems(runs)
            each = ([cost(row) for row in seeds.get(problem, ())] for problem in problems)
            costs[method] = np.array([np.median(values or [np.inf]) for values in each])
    return costs


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.median(known)) if known else None


def _shifted_geometric_mean(values: Sequence[float], shift: float) -> float | None:
    return float(shift * np.expm1(np.log1p(np.divide(values, shift)).mean())) if values else None


def _methods(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row.method)


def _problems(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row.problem)
