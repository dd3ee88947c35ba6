"""What a run's record says of its course: its histories, and the solver's own choice."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

from exactlogit.plugins.backend import Solution, Termination
from exactlogit.plugins.formulation import Formulated, subset_at
from exactlogit.problem.problem import Problem
from exactlogit.runtime.progress import Moment, ProgressDisplay
from exactlogit.solve.outcome import Outcome, Run
from exactlogit.solve.preparation import Prepared
from exactlogit.solve.verify import Verdict


def with_history(run: Run, prepared: Prepared, display: ProgressDisplay, earlier: int) -> Run:
    """A surrogate's reports, which follow the `earlier` ones, say less about the true problem."""
    if prepared.formulated.exact:
        return replace(run, history=tuple(display.history))
    before, own = display.history[:earlier], tuple(display.history[earlier:])
    true = (Moment(now.seconds, math.inf, prepared.formulated.true_bound(now.bound)) for now in own)
    return replace(run, history=(*before, *true), surrogate_history=own)


def with_own_choice(
    run: Run, problem: Problem, formulated: Formulated, solution: Solution, verdict: Verdict
) -> Run:
    """A solver that is stopped while it still holds its warm start has chosen nothing."""
    own, model = verdict.own, formulated.model
    if own is None or solution.x is None:
        return run
    start = None if solution.termination is Termination.SOLVED else model.start
    if start is not None and (subset_at(model, start)[0] == subset_at(model, solution.x)[0]).all():
        return run
    names = list(compress(problem.dataset.names, own.selected))
    return replace(run, own_selected=names, own_objective=own.objective)


def finished(outcome: Outcome, seconds: float) -> Run:
    run, surrogate = outcome.run, outcome.surrogate
    history = _ending_at(run.history, Moment(seconds, outcome.objective, outcome.bound))
    own: tuple[Moment, ...] = ()
    if surrogate:
        objective = math.inf if surrogate.objective is None else surrogate.objective
        bound = -math.inf if surrogate.bound is None else surrogate.bound
        own = _ending_at(run.surrogate_history, Moment(seconds, objective, bound))
    return replace(run, seconds=seconds, history=history, surrogate_history=own)


def _ending_at(reported: Iterable[Moment], last: Moment) -> tuple[Moment, ...]:
    """The best values so far at each moment, and none better than those that were verified.

    A solver's own reports fall back when a loop of cuts restarts it, and may be withdrawn later.
    """
    objective, bound, history = math.inf, -math.inf, []
    for now in reported:
        objective, bound = min(objective, now.objective), max(bound, now.bound)
        history.append(Moment(now.seconds, max(objective, last.objective), min(bound, last.bound)))
    return (*history, last)
