"""The front door: a table in, the best subset out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.shippable import Shippable
from exactlogit.api.keywords import SelectKeywords, spelled_out
from exactlogit.api.options import HeldOutOptions, Options, SelectOptions
from exactlogit.api.result import Result, warn_of
from exactlogit.api.splits import split_table
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.labels import event_in_doubt
from exactlogit.errors import InputError
from exactlogit.problem.criteria import Criterion, require_observations
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.partial.solving import solve_or_prove_part
from exactlogit.solve.pipeline import solve

Found = TypeVar("Found", bound=Shippable)
Search = Callable[[Problem, Any, Deadline], Result]


@spelled_out(SelectOptions)
def select(X: Any, y: Any = None, **options: Unpack[SelectKeywords]) -> Result:
    """Find the best subset of X's columns for a logistic regression of y, and prove it.

    `X` is an array, a data frame or a file's path, and `y` is the labels or the name of a column.
    Give `k` for the likeliest model of at most k variables, `criterion="aic"` or `"bic"` for the
    best by that criterion, or both.
    """
    parsed = SelectOptions.parse(options)
    deadline = Deadline.after(parsed.time_limit)
    with memory_errors_explained():
        result = prepared_search(X, y, parsed, deadline, final_model)()
    warn_of(result.warnings)
    return result


def prepared_search(
    X: Any,
    y: Any,
    options: HeldOutOptions,
    deadline: Deadline,
    search: Callable[[Problem, Any, Deadline], Found],
) -> Callable[[], Found]:
    """The search on the training rows, ready to run. Bad input has been refused by then."""
    split = split_table(X, y, options, options)
    dataset = split.dataset()
    problem, test = state_problem(dataset, options), split.test_sample(dataset)
    groups = split.training_groups(dataset)
    return lambda: replace(search(problem, options, deadline), test=test, groups=groups)


def best_model(problem: Problem, options: Options, deadline: Deadline) -> Result:
    """Search, and make what is found fit to ship, in the time that is left."""
    with signals_held():
        return Result.of(solve(problem, deadline.limit(options)), options.firth, deadline)


def final_model(problem: Problem, options: Options, deadline: Deadline) -> Result:
    """The same, for a solve that is not one of many. Without a proof, it says what is proven."""
    with signals_held():
        outcome, proof = solve_or_prove_part(problem, deadline.limit(options))
        return replace(Result.of(outcome, options.firth, deadline), partial_proof=proof)


def state_problem(dataset: Dataset, options: Options) -> Problem:
    """The question that the options ask of a dataset."""
    if dataset.event_is_a_guess and (what := options.reversed_by_event):
        raise InputError(event_in_doubt(what, dataset.event, dataset.non_event))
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
