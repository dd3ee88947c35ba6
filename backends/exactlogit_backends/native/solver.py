"""From a Model to a search, and from the search's subsets back to points of the Model."""

from dataclasses import replace

import numpy as np

from exactlogit.numerics import Candidate, SubsetProblem, single_threaded_blas
from exactlogit.plugin import Floats, Ints, Model, Settings, Solution, Termination
from exactlogit_backends.native.groups import merge_groups
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy

TIES_NOTE = (
    "Very many subsets tie with this one. The search compared some of them, so a tie with fewer "
    "coefficients may exist."
)


def solve_model(model: Model, settings: Settings, strategy: Strategy) -> Solution:
    problem, group = merge_groups(SubsetProblem.from_model(model))
    start = None
    if model.start is not None:
        start = np.bincount(group, model.start[model.integer] > 0.5) > 0
    with single_threaded_blas():
        search = Search(problem, settings, strategy, start).run()
        if search.depends_on_timing():
            search = _repeated_on_one_thread(search, settings)
    best, *others = [_point(model, group, found) for found in search.incumbents.ranked] or [None]
    finished = Termination.INFEASIBLE if best is None else Termination.SOLVED
    return Solution(
        search.stop or finished,
        best,
        search.bound(),
        nodes=search.nodes,
        fits=search.fits,
        runners_up=tuple(point for point in others if point is not None),
        outside_bound=search.outside_bound(),
        notes=(TIES_NOTE,) if search.incumbents.ties_cut_short else (),
    )


def _repeated_on_one_thread(search: Search, settings: Settings) -> Search:
    """Which of very many ties is met first depends on the threads, unless there is only one."""
    alone = replace(settings, threads=1, time_limit=search.time_left())
    again = Search(search.problem, alone, search.strategy, search.start).run()
    return search if again.stop else again


def _point(model: Model, group: Ints, found: Candidate) -> Floats:
    assert model.loss is not None
    x = np.zeros(model.n_columns)
    x[model.loss.beta], x[model.integer] = found.fit.beta, found.selected[group]
    return x
