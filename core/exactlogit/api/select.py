"""The front door: a table in, the best subset out."""

from typing import Any, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.keywords import SelectKeywords, spelled_out
from exactlogit.api.options import Options
from exactlogit.api.result import Result, warn_of
from exactlogit.data.dataset import Dataset
from exactlogit.data.prepare import prepare
from exactlogit.problem.criteria import Criterion, require_observations
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.pipeline import solve


@spelled_out(Options)
def select(X: Any, y: Any = None, **options: Unpack[SelectKeywords]) -> Result:
    """Find the best subset of X's columns for a logistic regression of y, and prove it.

    `X` is an array, a data frame or a file's path, and `y` is the labels or the name of a column.
    Give `k` for the likeliest model of at most k variables, `criterion="aic"` or `"bic"` for the
    best by that criterion, or both.
    """
    parsed = Options.parse(options)
    deadline = Deadline.after(parsed.time_limit)
    with memory_errors_explained():
        result = best_model(state_problem(prepare(X, y, parsed), parsed), parsed, deadline)
    warn_of(result.warnings)
    return result


def best_model(problem: Problem, options: Options, deadline: Deadline) -> Result:
    """Search, and make what is found fit to ship, in the time that is left."""
    with signals_held():
        return Result.of(solve(problem, deadline.limit(options)), options.firth, deadline)


def state_problem(dataset: Dataset, options: Options) -> Problem:
    """The question that the options ask of a dataset."""
    unnamed: Criterion | None = "gic" if options.penalty else "bic" if options.k is None else None
    criterion = options.criterion or unnamed
    require_observations(criterion, dataset.observations)
    return Problem(
        dataset,
        options.k,
        criterion,
        options.ridge,
        options.rules_for(dataset),
        own_penalty=options.penalty or 0.0,
        ebic_gamma=options.ebic_gamma,
    )
