"""Lookahead: the native search, for a fixed amount of work. It often decides every variable."""

from contextlib import suppress

from exactlogit.arrays import Bools, Floats
from exactlogit.errors import InputError
from exactlogit.plugins.backend import Backend, Settings, Solution, Termination
from exactlogit.plugins.formulation import exact_model, starting_at, subset_at
from exactlogit.plugins.registry import registry
from exactlogit.presolve.effort import Effort
from exactlogit.problem.problem import Problem

SEARCH = "native"


def search_backend() -> Backend:
    return registry().backends.create(SEARCH, {})


def look_ahead(
    problem: Problem, start: Bools, effort: Effort
) -> tuple[Bools, Floats | None, Solution]:
    """The best subset found, its coefficients, and how far the search came on one thread."""
    model, design = starting_at(exact_model(problem), start), problem.design
    nodes = effort.nodes(design.n_rows, len(design.columns))
    solution = Solution(Termination.FAILED)
    with suppress(InputError):  # too wide or too large for it
        solution = search_backend().solve(model, Settings(None, effort.seconds, nodes))
    if solution.x is None:
        return start, None, solution
    selected, beta = subset_at(model, solution.x)
    return selected, beta, solution
