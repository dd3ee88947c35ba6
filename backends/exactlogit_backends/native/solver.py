"""From a Model to a search, and from the search's subsets back to points of the Model."""

from dataclasses import replace

import numpy as np

from exactlogit.numerics import Candidate, SubsetProblem, single_threaded_blas
from exactlogit.plugin import (
    Bools,
    Floats,
    InputError,
    Ints,
    Model,
    Settings,
    Solution,
    Termination,
    signals_held,
    subset_problem,
)
from exactlogit_backends.native.proof.groups import merge_groups
from exactlogit_backends.native.search import Search
from exactlogit_backends.native.strategy import Strategy

MOST_COLUMNS = 10_000
LONGEST_REPEAT = 60.0  # seconds: hours on a cluster are not redone on one thread

TIES_NOTE = (
    "Very many subsets tie with this one. The search compared some of them, so a tie with fewer "
    "coefficients may exist."
)


@signals_held()
def solve_model(model: Model, settings: Settings, strategy: Strategy) -> Solution:
    problem, group = merge_groups(subset_problem(model))
    if (columns := len(problem.owner) - 1) > MOST_COLUMNS:
        raise InputError(
            f"The search takes up to {MOST_COLUMNS:,} columns, and this table has {columns:,}. "
            "Drop some first."
        )
    start = None
    if model.start is not None:
        start = np.bincount(group, model.start[model.integer] > 0.5) > 0
    with single_threaded_blas():
        whole = search = _searched(problem, settings, strategy, start)
        if search.depends_on_timing():
            search = _repeated_on_one_thread(problem, search, settings)
    state = search.state
    points = [_point(model, group, found) for found in state.incumbents.ranked]
    finished = Termination.SOLVED if points else Termination.INFEASIBLE
    return Solution(
        search.stop_reason or finished,
        points[0] if points else None,
        state.bound(),
        nodes=state.counts.nodes,
        fits=state.counts.fits,
        runners_up=tuple(points[1:]),
        outside_bound=state.outside_bound(),
        notes=(*whole.notes, *([TIES_NOTE] if state.incumbents.ties_cut_short else [])),
        workers=whole.workers,
    )


def _searched(
    problem: SubsetProblem, settings: Settings, strategy: Strategy, start: Bools | None
) -> Search:
    if settings.checkpoint is None:
        return Search(problem, settings, strategy, start).run()
    from exactlogit_backends.native.checkpoint.writer import CheckpointWriter

    with CheckpointWriter(problem, settings) as checkpoint:
        search = Search(problem, settings, strategy, start, checkpoint).run()
    search.notes += checkpoint.all_notes
    return search


def _repeated_on_one_thread(problem: SubsetProblem, search: Search, settings: Settings) -> Search:
    """Which of very many ties is met first depends on the threads, unless there is only one."""
    is_long_run = settings.checkpoint is not None or settings.cluster is not None
    limit = min(search.time_left(), LONGEST_REPEAT if is_long_run else np.inf)
    alone = replace(settings, threads=1, time_limit=limit, checkpoint=None, cluster=None)
    again = Search(problem, alone, search.strategy, search.start).run()
    return search if again.stop_reason else again


def _point(model: Model, group: Ints, found: Candidate) -> Floats:
    assert model.loss is not None
    x = np.zeros(model.n_columns)
    x[model.loss.beta], x[model.integer] = found.fit.beta, found.selected[group]
    return x
