"""A comparison as one self-contained HTML page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from exactlogit.compare import tables
from exactlogit.compare.comparison import Comparison
from exactlogit.compare.figures import Drawn, Figures
from exactlogit.compare.row import Row
from exactlogit.compare.tables import grid
from exactlogit.report.page import render
from exactlogit.runtime.outputs import write_text


def write_report(path: Path, title: str, comparison: Comparison, figures: Figures | None) -> None:
    """Without matplotlib there are no figures, and the page still holds every table."""
    seeds = comparison.by_problem()
    page = render(
        "comparison.html",
        title=title,
        can_plot=figures is not None,
        facts=_facts(comparison),
        by_method=grid(comparison.by_method(), tables.BY_METHOD),
        by_problem=grid(seeds if len(seeds) < len(comparison.rows) else [], tables.BY_PROBLEM),
        clock=tables.clock_of(comparison.clock),
        problems=[
            _section(name, rows, figures.of_problem[name] if figures else {})
            for name, rows in comparison.problems.items()
        ],
        figures=figures.of_study if figures else {},
    )
    write_text(path, page)


def _section(name: str, rows: Sequence[Row], figures: Drawn) -> dict[str, Any]:
    return {
        "name": name,
        "optimum": rows[0].optimum,
        "outcome": grid(rows, tables.OUTCOME),
        "surrogate": grid([row for row in rows if row.surrogate_status], tables.SURROGATE),
        "effort": grid([row for row in rows if row.rows is not None], tables.EFFORT),
        "remarks": tables.remarks_on(rows),
        "notes": _notes(rows),
        "figures": figures,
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
    versions |= dict.fromkeys(row.solver_version for row in rows if row.solver_version)
    deadline = max(row.deadline for row in rows)
    return {
        "Runs": ", ".join(counts),
        "Fairness": f"{tables.limits_of(rows)} A run is killed after {deadline:g} s. "
        "Imports and compiling are outside the clock.",
        "Aids": tables.aids_of(rows),
        "Versions": ", ".join(versions),
    }
