"""`path`: the best model of every size, scored on the training table and on a test table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.leaks import column_warnings, few_events_warnings
from exactlogit.analysis.parallel import counted_aloud
from exactlogit.analysis.path import Step, Steps
from exactlogit.analysis.sizes import fitted_sizes, largest_size
from exactlogit.analysis.submodel import metrics_on
from exactlogit.api.keywords import PathKeywords, spelled_out
from exactlogit.api.options import LONGEST_PATH, PathOptions
from exactlogit.api.result import Result, warn_of
from exactlogit.api.select import state_problem
from exactlogit.api.splits import split_table
from exactlogit.data.dataset import Dataset
from exactlogit.problem.problem import Problem
from exactlogit.report.choosing import path_plot, path_text
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.verify import PROOF_TOLERANCE

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

OFF_THE_PATH = (
    "Some variables have several coefficients, so a subset off the path may have a lower AIC or "
    "BIC. Set the option `criterion` to search for it."
)


class SizePath(Steps[Result]):
    """A step for each size that the rules allow. `path[k]` is the Result for that size."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([step.to_dict() for step in self.steps]).set_index("k")

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """AUC against size, with a line where it levels off."""
        return path_plot(self, ax)

    def __repr__(self) -> str:
        return path_text(self)


@spelled_out(PathOptions)
def path(X: Any, y: Any = None, **options: Unpack[PathKeywords]) -> SizePath:
    """The best subset of every size from 0 to `k`, each with its proof.

    `X` and `y` are as for `select`. `test` is a table that holds the target too, or a pair (X, y).
    It is only scored: its rows play no part in any fit or choice.
    """
    with memory_errors_explained():
        found = find_path(X, y, PathOptions.parse(options))
    warn_of(found.warnings)
    return found


def find_path(X: Any, y: Any, options: PathOptions) -> SizePath:
    deadline = Deadline.after(options.time_limit)
    split = split_table(X, y, options, options)
    dataset = split.dataset()
    test = split.test_sample(dataset)
    test_rows = test.data if test else None
    if options.k is None:
        options = options.model_copy(update={"k": LONGEST_PATH})
    whole = state_problem(dataset, options)
    largest = largest_size(whole)
    with signals_held():
        coming = _steps(whole, test_rows, options, deadline)
        steps = _with_shared_bounds(list(counted_aloud(coming, 1 + largest, options.progress)))
    groups = split.training_groups(dataset)
    steps = [replace(step, result=replace(step.result, groups=groups)) for step in steps]
    notes = dict.fromkeys(_notes(steps, largest, test_rows))
    return SizePath(steps, options.plateau, list(notes), _warnings(whole, steps))


def _steps(
    whole: Problem, test_rows: Dataset | None, options: PathOptions, deadline: Deadline
) -> Iterator[Step[Result]]:
    step = None
    for k, result in fitted_sizes(Result, whole, options, options.firth, deadline):
        if step and result.best is step.result.best:
            step = replace(step, k=k, result=result)
        else:
            tested = metrics_on(test_rows, result) if test_rows else None
            step = Step(k, result, metrics_on(whole.dataset, result), tested)
        yield step


def _with_shared_bounds(steps: list[Step[Result]]) -> list[Step[Result]]:
    """A larger size allows every smaller subset, so its bound holds for the smaller sizes too."""
    shared, bound = [], -np.inf
    for step in reversed(steps):
        result = step.result
        bound = min(max(bound, result.bound), result.objective)
        status = "optimal" if result.objective - bound <= PROOF_TOLERANCE else result.status
        shared.append(replace(step, result=replace(result, bound=bound, status=status)))
    return shared[::-1]


def _warnings(whole: Problem, steps: list[Step[Result]]) -> list[str]:
    """Too few events are mentioned once, for the first size that has them."""
    few_events = (
        f"From k = {step.k} on: {text}"
        for step in steps
        for text in few_events_warnings(whole.dataset, step.result.degrees)
    )
    refits = dict.fromkeys(text for step in steps for text in step.result.refit_warnings)
    return [*column_warnings(whole), *refits, *islice(few_events, 1)]


def _notes(steps: list[Step[Result]], largest: int, test_rows: Dataset | None) -> Iterator[str]:
    yield from (note for step in steps for note in step.result.notes)
    yield from (f"In the test table: {note}" for note in (test_rows.notes if test_rows else ()))
    problem = steps[-1].result.problem
    if not problem.criterion and len(problem.owner) > len(problem.dataset.variables):
        yield OFF_THE_PATH
    if steps[-1].k < largest:
        yield f"The run was stopped at size {steps[-1].k}."
