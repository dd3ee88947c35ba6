"""One fold of a cross-validation. It needs no scikit-learn, which a worker is spared loading."""

from typing import NamedTuple

import numpy as np

from exactlogit.analysis.samples import canonical, log_odds, sample_problem
from exactlogit.analysis.sizes import solve_sizes
from exactlogit.api.options import Options
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.data.table import Table
from exactlogit.errors import InputError
from exactlogit.runtime.parallel import finished


class Trial(NamedTuple):
    """The best subset of one size, and its log-odds on the rows that were held out."""

    selected: list[str]
    proven: bool
    log_odds: Floats


class Fold(NamedTuple):
    """The labels and weights of the rows that were held out, and a trial for each size."""

    y: Bools
    weights: Floats
    trials: dict[int, Trial]


def try_sizes(table: Table, y: Bools, split: tuple[Ints, Ints], options: Options) -> Fold:
    """The other rows get weight 0, which removes them before anything is learned."""
    weights = np.ones(len(y)) if options.weights is None else np.ravel(options.weights)
    train, test = (
        options.model_copy(update={"weights": weights * np.bincount(rows, minlength=len(y))})
        for rows in (np.arange(len(y))[part] for part in split)
    )
    try:
        sample = canonical(prepare(table, y, train))
        rows = held_out(sample, table, y, test)
        trials = {
            k: Trial(result.selected, result.status == "optimal", log_odds(finished(result), rows))
            for k, result in solve_sizes(sample_problem(sample, train), train)
        }
    except InputError as error:
        raise InputError(f"A fold of the cross-validation cannot be used. {error}") from None
    return Fold(rows.y, rows.weights, trials)
