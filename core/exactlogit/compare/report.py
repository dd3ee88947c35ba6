"""A comparison as one self-contained HTML page."""

from collections import Counter
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from exactlogit.compare import plots
from exactlogit.compare.comparison import Comparison
from exactlogit.compare.row import Row, grouped
from exactlogit.compare.tables import EFFORT, OUTCOME, SURROGATE, grid, limits_of, remarks_on
from exactlogit.report.page import render
from exactlogit.runtime.outputs import write_text


def write_report(path: Path, title: str, comparison: Comparison) -> None:
    """Without matplotlib the page still holds every table."""
    rows, can_plot = comparison.rows, find_spec("matplotlib") is not None

    def draw(plot: Callable[..., Any], *arguments: Any) -> Any:
        return plot(*arguments) if can_plot else None

    problems = grouped(rows, lambda row: row.problem)
    formulations = {row.formulation for row in rows}
    page = render(
        "comparison.html",
        title=title,
        can_plot=can_plot,
        facts=_facts(comparison),
        problems=[_section(name, runs, draw) for name, runs in problems.items()],
        time_profile=draw(plots.time_profile, rows),
        quality_profile=draw(plots.quality_profile, rows),
        tangents=draw(plots.loss_with_tangents) if formulations & {"sato", "venter"} else None,
        chords=draw(plots.loss_with_chords) if formulations & {"sato", "venter"} else None,
    )
    write_text(path, page)


def _section(name: str, rows: Sequence[Row], draw: Callable[..., Any]) -> dict[str, Any]:
    return {
        "name": name,
        "optimum": rows[0].optimum,
        "outcome": grid(rows, OUTCOME),
        "surrogate": grid([row for row in rows if row.surrogate_status], SURROGATE),
        "effort": grid([row for row in rows if row.rows is not None], EFFORT),
        "remarks": remarks_on(rows),
        "notes": _notes(rows),
        "gaps": draw(plots.gap_over_time, rows),
        "accuracy": draw(plots.accuracy_against_time, rows),
        "features": draw(plots.chosen_features, rows),
    }


def _notes(rows: Sequence[Row]) -> dict[str, str]:
    """Each note once, with the methods that it is about."""
    methods: dict[str, dict[str, None]] = {}
    for row in rows:
        for note in row.notes or ():
            methods.setdefault(note, {})[row.method] = None
    return {note: "; ".join(names) for note, names in methods.items()}


def _facts(comparison: Comparison) -> dict[str, str]:
    rows = comparison.rows
    counts = [f"{count} {status}" for status, count in Counter(r.status for r in rows).items()]
    counts += [f"{comparison.missing} not yet run"] if comparison.missing else []
    if not rows:
        return {"Runs": ", ".join(counts)}
    versions = dict.fromkeys(f"{name} {v}" for row in rows for name, v in row.versions.items())
    deadline = max(row.deadline for row in rows)
    return {
        "Runs": ", ".join(counts),
        "Fairness": f"{limits_of(rows[0])} A run is killed after {deadline:g} s. "
        "Imports and compiling are outside the clock.",
        "Versions": ", ".join(versions),
    }
