"""Repeats a selection on bootstrap resamples, for `stability` and `validate`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.parallel import FINISHED, run_all
from exactlogit.analysis.parts import Part
from exactlogit.analysis.stability import Choice
from exactlogit.arrays import Floats, Ints
from exactlogit.data.reading.table import counted
from exactlogit.errors import InputError
from exactlogit.solve.outcome import Outcome

WHOLE_SHARE = 0.5  # of a time limit; if the whole table needs more, no resample would finish

Choose = Callable[[Part[Any]], Choice]


def choices_on_resamples(
    choose: Choose, training: Part[Any], whole: Outcome, asked: int, deadline: Deadline
) -> tuple[list[Choice], list[str]]:
    """The choices of the resamples whose search finished, and notes on the others."""
    options, weights = training.options, np.nan_to_num(training.frequencies(training.X))
    if weights.sum() < 2:
        raise InputError(
            f"Weights are frequencies, and a resample draws their sum ({weights.sum():g}) in rows. "
            "Scale them to sum to the number of observations."
        )
    groups = training.groups(training.X, weights > 0)
    if groups is not None and not groups.any():
        raise InputError("All the rows are in one group, so every resample would be the table.")
    given_up = whole.status == "time_limit" and options.time_limit is None
    task = partial(_on_resample, choose, training, weights, groups)
    # Only a finished search counts, so a few with all the time beat many with a little.
    numbers = range(0 if given_up else asked)
    answers = run_all(task, numbers, deadline.limit(options), equal_shares=False)
    failures = [answer for answer in answers if isinstance(answer, str)]
    if len(failures) == asked:
        raise InputError(f"No resample could be fitted. {failures[0]}")
    choices = [each for each in answers if isinstance(each, Choice) and each.status in FINISHED]
    notes = list(_notes(choices, failures, asked))
    if whole.status != "optimal":
        notes.append(f"The whole table's model is not proven best: its gap is {whole.gap:.2%}.")
    return choices, notes


def resampled_weights(weights: Floats, groups: Ints | None, seed: int, number: int) -> Floats:
    """As many rows as the table has, or as many groups, drawn with replacement."""
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number]))
    if groups is None:
        return random.multinomial(round(weights.sum()), weights / weights.sum()).astype(float)
    size, drawn = groups.max() + 1, weights.copy()
    drawn[weights > 0] *= random.multinomial(size, np.full(size, 1 / size))[groups]
    return drawn


def _on_resample(
    choose: Choose,
    training: Part[Any],
    weights: Floats,
    groups: Ints | None,
    number: int,
    options: Any,
) -> Choice | str:
    """A resample's choice, or why it has none. Its counts are weights, so no row is copied."""
    part = Part(training.X, training.y, options)
    try:
        return choose(part.with_weights(resampled_weights(weights, groups, options.seed, number)))
    except InputError as error:
        return str(error)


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
