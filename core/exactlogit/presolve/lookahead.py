"""Lookahead: the native search, for a fixed amount of work. It often decides every variable."""

from contextlib import suppress

from exactlogit.arrays import Bools
from exactlogit.errors import InputError
from exactlogit.plugins.backend import Backend, Settings, Solution, Termination
from exactlogit.plugins.formulation import exact_model, starting_at
from exactlogit.plugins.registry import registry
from exactlogit.presolve.effort import Effort
from exactlogit.problem.problem import Problem

SEARCH = "native"


def search_backend() -> Backend:
    return registry().backends.create(SEARCH, {})


def look_ahead(problem: Problem, start: Bools, effort: Effort) -> tuple[Bools, Solution]:
    """The best subset that the search finds, and how far it came. One thread, so it repeats."""
    model, design = starting_at(exact_model(problem), start), problem.design
    nodes = effort.nodes(design.n_rows, len(design.columns))
    solution = Solution(Termination.FAILED)
    with suppress(InputError):  # too wide or too large for it
        solution = search_backend().solve(model, Settings(None, effort.seconds, nodes))
    return start if solution.x is None else model.values("z", solution.x) > 0.5, solution
