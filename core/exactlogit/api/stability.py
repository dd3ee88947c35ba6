"""`stability`: the selection redone on bootstrap resamples."""

from dataclasses import replace
from typing import Any, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.parallel import uninterrupted
from exactlogit.analysis.parts import Part
from exactlogit.analysis.stability import Choice, Selections
from exactlogit.api.keywords import StabilityKeywords, spelled_out
from exactlogit.api.options import StabilityOptions
from exactlogit.api.resamples import WHOLE_SHARE, choices_on_resamples
from exactlogit.api.result import Result, warn_of
from exactlogit.api.samples import sample_problem
from exactlogit.api.select import best_model, state_problem
from exactlogit.api.splits import split_table
from exactlogit.data.prepare import prepare
from exactlogit.report.choosing import stability_text
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.pipeline import solve


class Stability(Selections[Result]):
    """The model of the whole table, and the choices of the resamples whose search finished."""

    def __repr__(self) -> str:
        return stability_text(self)


@spelled_out(StabilityOptions)
def stability(X: Any, y: Any = None, **options: Unpack[StabilityKeywords]) -> Stability:
    """Redo the encoding, imputation and selection on each of `resamples` bootstrap resamples.

    `X` and `y` are as for `select`. `seed` alone decides the resamples.
    """
    with memory_errors_explained():
        found = resample(X, y, StabilityOptions.parse(options))
    warn_of(found.result.warnings)
    return found


def resample(X: Any, y: Any, options: StabilityOptions) -> Stability:
    deadline = Deadline.after(options.time_limit)
    split = split_table(X, y, options, options, read=True)
    dataset = split.dataset()
    problem, groups = state_problem(dataset, options), split.training_groups(dataset)
    with signals_held():
        result = replace(best_model(problem, options, deadline.share(WHOLE_SHARE)), groups=groups)
        choices, notes = choices_on_resamples(
            _choose, split.training, result, options.resamples, deadline
        )
    return Stability(result, choices, [*result.notes, *notes])


def _choose(resample: Part[StabilityOptions]) -> Choice:
    options = resample.options
    deadline = Deadline.after(options.time_limit)
    problem = sample_problem(prepare(resample.X, resample.y, options), options)
    if not deadline.left:
        return Choice([], "time_limit")
    outcome = uninterrupted(solve(problem, deadline.limit(options)))
    return Choice(outcome.selected, outcome.status)
