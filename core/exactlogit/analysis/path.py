"""The best model of every size, scored on the training table and on a test table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.analysis.metrics import Metrics, score
from exactlogit.analysis.samples import log_odds
from exactlogit.analysis.sizes import largest_size, solve_sizes
from exactlogit.analysis.steps import SizePath, Step
from exactlogit.api.options import LONGEST_PATH, PathOptions
from exactlogit.api.result import Result
from exactlogit.api.select import state_problem
from exactlogit.arrays import logistic
from exactlogit.data.dataset import Dataset
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError
from exactlogit.runtime.parallel import gather
from exactlogit.solve.verify import PROOF_TOLERANCE

OFF_THE_PATH = (
    "Some variables have several coefficients, so a subset off the path may have a lower AIC or "
    "BIC. Set the option `criterion` to search for it."
)


def path(X: Any, y: Any = None, *, test: Any = None, **options: Any) -> SizePath:
    """The best subset of every size from 0 to `k`, each with its proof.

    `test` is a table that holds the target too, or a pair (X, y). It is only scored: its rows play
    no part in any fit or choice. The other keywords are those of `select`, and `plateau`.
    """
    parsed = PathOptions.parse(options)
    return trace(prepare(X, y, parsed), parsed, test)


def trace(dataset: Dataset, options: PathOptions, test: Any = None) -> SizePath:
    # A test table that cannot be used should say so before the search.
    test_rows = None if test is None else _test_rows(dataset, test, options)
    if options.k is None:
        options = options.model_copy(update={"k": LONGEST_PATH})
    whole = state_problem(dataset, options)
    sizes = gather(solve_sizes(whole, options), 1 + largest_size(whole), options.progress)
    if not sizes:
        raise KeyboardInterrupt
    steps = [
        Step(k, result, _scored(result, dataset), _scored(result, test_rows) if test_rows else None)
        for k, result in _with_shared_bounds(sizes)
    ]
    notes = dict.fromkeys(_notes(steps, largest_size(whole), test_rows))
    return SizePath(steps, options.plateau, list(notes))


def _with_shared_bounds(sizes: list[tuple[int, Result]]) -> list[tuple[int, Result]]:
    """A larger size allows every smaller subset, so its bound holds for the smaller sizes too."""
    shared, bound = [], -np.inf
    for k, result in reversed(sizes):
        bound = min(max(bound, result.bound), result.objective)
        status = "optimal" if result.objective - bound <= PROOF_TOLERANCE else result.status
        shared.append((k, replace(result, bound=bound, status=status)))
    return shared[::-1]


def _notes(steps: list[Step], largest: int, test_rows: Dataset | None) -> Iterator[str]:
    yield from (note for step in steps for note in step.result.notes)
    yield from (f"In the test table: {note}" for note in (test_rows.notes if test_rows else ()))
    problem = steps[-1].result.problem
    if not problem.criterion and len(problem.owner) > len(problem.dataset.variables):
        yield OFF_THE_PATH
    if steps[-1].k < largest:
        yield f"The run was stopped at size {steps[-1].k}."


def _scored(result: Result, rows: Dataset) -> Metrics:
    return score(rows.y, logistic(log_odds(result, rows)), rows.weights)


def _test_rows(dataset: Dataset, test: Any, options: PathOptions) -> Dataset:
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    weights = options.weights if isinstance(options.weights, str) else None
    try:
        rows = held_out(dataset, X, y, options.model_copy(update={"weights": weights}))
    except InputError as error:
        raise InputError(f"The test table cannot be used. {error}") from None
    if rows.y.all() or not rows.y.any():
        raise InputError("The test table has only one class, and AUC needs both.")
    return rows
