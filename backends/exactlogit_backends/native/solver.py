"""From a Model to a search, and from the search's subsets back to points of the Model."""

from dataclasses import replace

import numpy as np

from exactlogit.numerics import Candidate, SubsetProblem, single_threaded_blas, with_sample
from exactlogit.plugin import Bools, Floats, Ints, Model, Settings, Solution, Termination
from exactlogit_backends.native.proof.groups import merge_groups
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy

LONGEST_REPEAT = 60.0  # seconds: hours on a cluster are not redone on one thread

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
        problem = replace(problem, design=with_sample(problem.design))
        whole = search = _searched(problem, settings, strategy, start)
        if search.depends_on_timing():
            search = _repeated_on_one_thread(search, settings)
    points = [_point(model, group, found) for found in search.incumbents.ranked]
    finished = Termination.SOLVED if points else Termination.INFEASIBLE
    return Solution(
        search.stop or finished,
        points[0] if points else None,
        search.state.bound(),
        nodes=search.state.counts.nodes,
        fits=search.state.counts.fits,
        runners_up=tuple(points[1:]),
        outside_bound=search.state.outside_bound(),
        notes=(*whole.notes, *([TIES_NOTE] if search.incumbents.ties_cut_short else [])),
        workers=whole.workers,
    )


def _searched(
    problem: SubsetProblem, settings: Settings, strategy: Strategy, start: Bools | None
) -> Search:
    if settings.checkpoint is None:
        return Search(problem, settings, strategy, start).run()
    from exactlogit_backends.native.checkpoint.writer import CheckpointWriter, sigterm_deferred

    keeper = CheckpointWriter(problem, settings)
    with sigterm_deferred():
        search = Search(problem, settings, strategy, start, keeper).run()
    search.notes += keeper.all_notes
    return search


def _repeated_on_one_thread(search: Search, settings: Settings) -> Search:
    """Which of very many ties is met first depends on the threads, unless there is only one."""
    is_long_run = settings.checkpoint is not None or settings.cluster is not None
    limit = min(search.time_left(), LONGEST_REPEAT if is_long_run else np.inf)
    alone = replace(settings, threads=1, time_limit=limit, checkpoint=None, cluster=None)
    again = Search(search.problem, alone, search.strategy, search.start).run()
    return search if again.stop else again


def _point(model: Model, group: Ints, found: Candidate) -> Floats:
    assert model.loss is not None
    x = np.zeros(model.n_columns)
    x[model.loss.beta], x[model.integer] = found.fit.beta, found.selected[group]
    return x
