"""How often each variable is chosen when the selection is redone on bootstrap resamples."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactlogit.analysis.display import stability_text
from exactlogit.analysis.samples import sample_problem
from exactlogit.api.options import StabilityOptions
from exactlogit.api.result import Result, solve
from exactlogit.api.select import state_problem
from exactlogit.arrays import Floats
from exactlogit.data.cells import tidied
from exactlogit.data.dataset import Dataset
from exactlogit.data.frames import as_table, attach
from exactlogit.data.prepare import prepare
from exactlogit.data.rows import weights_of
from exactlogit.data.table import WEIGHTS, Table, counted
from exactlogit.errors import InputError
from exactlogit.runtime.parallel import finished, run_all


class Choice(NamedTuple):
    """What one resample chose."""

    selected: list[str]
    status: str


@dataclass(frozen=True, repr=False)
class Stability:
    """The model of the whole table, and the choices of the resamples that could be fitted."""

    result: Result
    choices: list[Choice]
    notes: list[str]

    @property
    def frequency(self) -> dict[str, float]:
        """Each variable's share of the resamples, largest first."""
        counts = Counter(name for choice in self.choices for name in choice.selected)
        names = sorted(self.result.problem.dataset.names, key=lambda name: -counts[name])
        return {name: counts[name] / len(self.choices) for name in names}

    @property
    def subsets(self) -> dict[tuple[str, ...], float]:
        """Each chosen subset's share of the resamples, largest first."""
        counts = Counter(tuple(choice.selected) for choice in self.choices)
        return {subset: count / len(self.choices) for subset, count in counts.most_common()}

    @property
    def proven(self) -> int:
        """How many of the choices are proven best for their resample."""
        return sum(choice.status == "optimal" for choice in self.choices)

    def to_dict(self) -> dict[str, Any]:
        return {
            "selected": self.result.selected,
            "status": self.result.status,
            "resamples": len(self.choices),
            "proven": self.proven,
            "frequency": self.frequency,
            "subsets": [{"selected": list(s), "frequency": f} for s, f in self.subsets.items()],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return stability_text(self)


def stability(X: Any, y: Any = None, **options: Any) -> Stability:
    """Redo the encoding, imputation and selection on each of `resamples` bootstrap resamples.

    The keywords are those of `select`, and `resamples`. `seed` alone decides the resamples.
    """
    parsed = StabilityOptions.parse(options)
    return resample(X, y, prepare(X, y, parsed), parsed)


def resample(X: Any, y: Any, dataset: Dataset, options: StabilityOptions) -> Stability:
    """`dataset` is the whole table, already prepared."""
    table = as_table(X, options)
    weights = _row_weights(table, options)
    if weights.sum() < 2:
        raise InputError(
            f"Weights are frequencies, and a resample draws their sum ({weights.sum():g}) in rows. "
            "Scale them to sum to the number of observations."
        )
    result = solve(state_problem(dataset, options), options.share(0.0, 1 + options.resamples))
    seeds = np.random.SeedSequence(options.seed).spawn(options.resamples)
    choose, left = partial(_choose, table, y, weights), options.share(result.seconds, 1)
    outcomes = [] if result.status == "interrupted" else run_all(choose, seeds, left)
    choices = [outcome for outcome in outcomes if isinstance(outcome, Choice)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if not outcomes:
        raise KeyboardInterrupt
    if not choices:
        raise InputError(f"No resample could be fitted. {failures[0]}")
    notes = [*result.notes, *_notes(choices, failures, options)]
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
    return np.nan_to_num(weights_of(tidied(table, [name], options.missing_marks), name))


def _choose(
    table: Table, y: Any, weights: Floats, seed: np.random.SeedSequence, options: StabilityOptions
) -> Choice | str:
    """A resample's choice, or why it has none. Its counts are weights, so no row is copied."""
    counts = np.random.default_rng(seed).multinomial(round(weights.sum()), weights / weights.sum())
    old_weights = (options.weights,) if isinstance(options.weights, str) else ()
    options = options.model_copy(update={"weights": counts, "drop": options.drop + old_weights})
    try:
        result = finished(solve(sample_problem(prepare(table, y, options), options), options))
    except InputError as error:
        return str(error)
    return Choice(result.selected, result.status)


def _notes(choices: list[Choice], failures: list[str], options: StabilityOptions) -> list[str]:
    unproven, done = sum(c.status != "optimal" for c in choices), len(choices) + len(failures)
    notes = []
    if unproven:
        notes.append(f"In {counted(unproven, 'resample')}, the subset is not proven best.")
    if failures:
        notes.append(f"Left out {counted(len(failures), 'resample')} that failed. {failures[0]}")
    if done < options.resamples:
        notes.append(f"The run was stopped after {done:,} of {options.resamples:,} resamples.")
    return notes
