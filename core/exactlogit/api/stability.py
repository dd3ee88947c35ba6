"""`stability`: the selection redone on bootstrap resamples."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.parallel import FINISHED, run_all, uninterrupted
from exactlogit.analysis.stability import Choice, Votes
from exactlogit.api.keywords import StabilityKeywords, spelled_out
from exactlogit.api.options import StabilityOptions
from exactlogit.api.result import Result, warn_of
from exactlogit.api.samples import sample_problem
from exactlogit.api.select import best_model, state_problem
from exactlogit.arrays import Floats
from exactlogit.data.encoding.rows import weights_of
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.cells import tidied
from exactlogit.data.reading.frames import as_table, attach, require_aligned
from exactlogit.data.reading.table import WEIGHTS, Table, counted
from exactlogit.errors import InputError
from exactlogit.report.choosing import stability_text
from exactlogit.runtime.interrupts import signals_held
from exactlogit.runtime.memory import memory_errors_explained
from exactlogit.solve.pipeline import solve

WHOLE_SHARE = 0.5  # of a time limit; if the whole table needs more, no resample would finish


class Stability(Votes[Result]):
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
    require_aligned(X=X, y=y, weights=options.weights, offset=options.offset)
    table = as_table(X, options)
    problem = state_problem(prepare(table, y, options), options)
    choose = partial(_choose, table, y, _row_weights(table, options))
    with signals_held():
        result = best_model(problem, options, deadline.share(WHOLE_SHARE))
        given_up = result.status == "time_limit" and options.time_limit is None
        numbers = range(0 if given_up else options.resamples)
        # Only a finished search counts, so a few with all the time beat many with a little.
        answers = run_all(choose, numbers, deadline.limit(options), equal_shares=False)
    failures = [answer for answer in answers if isinstance(answer, str)]
    if len(failures) == options.resamples:
        raise InputError(f"No resample could be fitted. {failures[0]}")
    choices = [each for each in answers if isinstance(each, Choice) and each.status in FINISHED]
    notes = [*result.notes, *_notes(choices, failures, options.resamples)]
    if result.status != "optimal":
        notes.append(f"The whole table's model is not proven best: its gap is {result.gap:.2%}.")
    return Stability(result, choices, notes)


def _row_weights(table: Table, options: StabilityOptions) -> Floats:
    """A weight for each row as it was given, before any was dropped."""
    given = options.weights
    if given is None:
        return np.ones(len(table))
    name = table.find(given) if isinstance(given, str) else WEIGHTS
    table = table if isinstance(given, str) else attach(table, name, given)
    weights = np.nan_to_num(weights_of(tidied(table, [name], options.missing_marks), name))
    if weights.sum() < 2:
        raise InputError(
            f"Weights are frequencies, and a resample draws their sum ({weights.sum():g}) in rows. "
            "Scale them to sum to the number of observations."
        )
    return weights


def _choose(
    table: Table, y: Any, weights: Floats, number: int, options: StabilityOptions
) -> Choice | str:
    """A resample's choice, or why it has none. Its counts are weights, so no row is copied."""
    deadline = Deadline.after(options.time_limit)
    random = np.random.default_rng(np.random.SeedSequence(options.seed, spawn_key=[number]))
    counts = random.multinomial(round(weights.sum()), weights / weights.sum())
    old_weights = (options.weights,) if isinstance(options.weights, str) else ()
    options = options.model_copy(update={"weights": counts, "drop": options.drop + old_weights})
    try:
        problem = sample_problem(prepare(table, y, options), options)
        if not deadline.left:
            return Choice([], "time_limit")
        outcome = uninterrupted(solve(problem, deadline.limit(options)))
    except InputError as error:
        return str(error)
    return Choice(outcome.selected, outcome.status)


def _notes(choices: list[Choice], failures: list[str], asked: int) -> Iterator[str]:
    if unproven := sum(choice.status != "optimal" for choice in choices):
        yield f"In {counted(unproven, 'resample')}, the subset is not proven best."
    if failures:
        yield f"Left out {counted(len(failures), 'resample')} that failed. {failures[0]}"
    if unfinished := asked - len(choices) - len(failures):
        yield (
            f"Left out {unfinished:,} of {counted(asked, 'resample')}, because a limit or Ctrl-C "
            "stopped the search before it finished them."
        )
