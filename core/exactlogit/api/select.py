"""The front door: a table in, the best subset out."""

from typing import Any

from exactlogit.api.options import Options
from exactlogit.api.result import Result, solve
from exactlogit.data.dataset import Dataset
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError
from exactlogit.problem.problem import Problem


def select(X: Any, y: Any = None, **options: Any) -> Result:
    """Find the best subset of X's columns for a logistic regression of y, and prove it.

    `X` is an array, a data frame or a file's path, and `y` is the labels or the name of a column.
    Give `k` for the likeliest model of at most k variables, `criterion="aic"` or `"bic"` for the
    best by that criterion, or both. The keywords are the fields of `exactlogit.Options`.
    """
    parsed = Options.parse(options)
    return solve(state_problem(prepare(X, y, parsed), parsed), parsed)


def state_problem(dataset: Dataset, options: Options) -> Problem:
    """The question that the options ask of a dataset."""
    criterion = options.criterion or ("bic" if options.k is None else None)
    if criterion == "bic" and dataset.weights.sum() < 2:
        raise InputError(
            f"Weights are frequencies, and BIC takes their sum ({dataset.weights.sum():g}) as the "
            "number of rows. Scale them to sum to the number of observations."
        )
    return Problem(dataset, options.k, criterion, options.ridge, options.rules_for(dataset))
