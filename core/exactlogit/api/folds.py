"""One fold of a cross-validation. It needs no scikit-learn, which a worker is spared loading."""

from typing import Any, NamedTuple

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.fitted import FittedModel
from exactlogit.analysis.sizes import fitted_sizes
from exactlogit.analysis.submodel import log_odds
from exactlogit.api.options import Options
from exactlogit.api.samples import canonical, sample_problem
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.table import Table
from exactlogit.errors import InputError
from exactlogit.runtime.interrupts import stop_requested


class Prediction(NamedTuple):
    """The best subset of one size, and its log-odds on the rows that were held out."""

    selected: list[str]
    status: str
    log_odds: Floats


class Fold(NamedTuple):
    """The labels and weights of the rows that were held out, and a prediction for each size."""

    y: Bools
    weights: Floats
    predictions: dict[int, Prediction]


def try_sizes(table: Table, y: Any, split: tuple[Ints, Ints], options: Options) -> Fold:
    """The other rows get weight 0, which removes them before anything is learned."""
    deadline = Deadline.after(options.time_limit)
    weights = np.ones(len(y)) if options.weights is None else np.ravel(options.weights)
    train, test = (
        options.model_copy(update={"weights": weights * np.bincount(rows, minlength=len(y))})
        for rows in (np.arange(len(y))[part] for part in split)
    )
    try:
        sample = canonical(prepare(table, y, train))
        rows = held_out(sample, table, y, test)
        models = fitted_sizes(
            FittedModel, sample_problem(sample, train), train, train.firth, deadline
        )
        predictions = {k: Prediction(m.selected, m.status, log_odds(m, rows)) for k, m in models}
    except InputError as error:
        raise InputError(f"A fold of the cross-validation cannot be used. {error}") from None
    if stop_requested():  # the fold lacks sizes
        raise KeyboardInterrupt
    return Fold(rows.y, rows.weights, predictions)
