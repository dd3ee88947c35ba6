"""Fits a chosen subset again on rows that had no part in choosing it."""

from dataclasses import replace

from exactlogit.analysis.submodel import selected_columns
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError
from exactlogit.problem.problem import Problem
from exactlogit.problem.rules.selection import MinSize
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome
from exactlogit.solve.pipeline import solve


def refitted_on(rows: Dataset, result: Outcome) -> Outcome | None:
    """Without the ridge and the rules, which would bias it. None if there is nothing to fit."""
    if not result.selected:
        return None
    variables = tuple(v for v, chosen in zip(rows.variables, result.flags, strict=True) if chosen)
    data = replace(rows, x=rows.x[:, selected_columns(result)], variables=variables, notes=())
    problem = Problem(data, len(variables), rules=(MinSize(len(variables)),))
    try:
        return solve(problem, SolveOptions.parse({"progress": False, "threads": 1}))
    except InputError:  # as when a wild value leaves a column no digits
        return None
