"""A result as plain text."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from exactlogit.formulation import INTERCEPT

if TYPE_CHECKING:
    from exactlogit.result import Result
    from exactlogit.surrogate import Surrogate

WIDTH = 96

MEANINGS = {
    "optimal": "proven best",
    "gap_reached": "within the gap asked for, not proven best",
    "time_limit": "stopped at the time limit, not proven best",
    "node_limit": "stopped at the node limit, not proven best",
    "interrupted": "stopped by the user, not proven best",
    "approximate": "the solver finished, but its bound does not prove this model best",
}


def summarise(result: Result) -> str:
    sections = [_goal(result), _table(_facts(result)), _coefficients(result), _notes(result)]
    return "\n\n".join(section for section in sections if section)


def printable(text: str) -> str:
    """A user's text with control characters spelled out, so that a terminal only shows it."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _goal(result: Result) -> str:
    problem = result.problem
    size = "" if problem.k is None else f" of at most {problem.k}"
    by = f" by {problem.criterion.upper()}" if problem.criterion else ""
    return (
        f"Best subset{size}{by}: {len(result.selected)} of {len(problem.dataset.variables)} "
        f"variables, on {len(problem.dataset.y):,} rows"
    )


def _facts(result: Result) -> dict[str, str]:
    problem, run = result.problem, result.run
    measure = (problem.criterion or "").upper() or "-logL"
    counts = {"nodes": run.nodes, "fits": run.fits}
    work = "".join(f", {count:,} {name}" for name, count in counts.items() if count is not None)
    return {
        "status": f"{result.status} ({MEANINGS[result.status]})",
        "objective": f"{result.objective:.4f} ({measure}{' with ridge' if problem.ridge else ''})",
        "bound": f"{result.bound:.4f} (gap {result.gap:.2%})",
        "logL": f"{result.loglik:.4f}",
        "event": str(result.event),
        "run": f"{run.seconds:.3f} s, {run.formulation} on {run.backend}{work}",
        **({"presolve": str(result.presolve)} if result.presolve else {}),
        **({"surrogate": _surrogate(result.surrogate)} if result.surrogate else {}),
    }


def _surrogate(surrogate: Surrogate) -> str:
    facts = {
        "objective": surrogate.objective,
        "bound": surrogate.bound,
        "distance from refit": surrogate.distance,
    }
    known = (f"{name} {value:.4f}" for name, value in facts.items() if value is not None)
    return ", ".join([surrogate.status, *known])


def _coefficients(result: Result) -> str:
    values = {INTERCEPT: result.intercept, **result.coef}
    return _table({"": "coefficient"} | {name: f"{value: .6g}" for name, value in values.items()})


def _notes(result: Result) -> str:
    return "\n".join(
        textwrap.fill(printable(note), WIDTH, initial_indent="Note: ", subsequent_indent="      ")
        for note in result.notes
    )


def _table(rows: dict[str, str]) -> str:
    cells = [(printable(name), printable(value)) for name, value in rows.items()]
    width = max(len(name) for name, _ in cells)
    return "\n".join(f"  {name:{width}}  {value}" for name, value in cells)
