"""Scores new rows, and tells how they differ from those that the model was fitted on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.expressions import Expression
from exactlogit.data.options import DataOptions, FileOptions
from exactlogit.errors import InputError, listed
from exactlogit.runtime.optionset import Flag

LARGEST_TERM = 1e300  # of the log-odds, so that their sum cannot overflow
FEWEST_IN_BATCH = 2  # a gap in a lone row is no sign of a broken feed


class ScoringWarning(UserWarning):
    """Some values were filled in, or lie outside the range that the model was fitted on."""


class ScoringOptions(FileOptions):
    unseen: Annotated[Literal["error", "blank", "reference"], Flag("error|blank|reference")] = (
        Field(
            default="error",
            description="On a level that the model has not seen: stop, leave the row without a "
            "probability, or score it as the reference level.",
        )
    )
    undefined: Annotated[Literal["error", "blank"] | None, Flag("error|blank")] = Field(
        default=None,
        description="On a term that cannot be computed, such as a division by zero: stop, or "
        "leave the row without a probability. It is blank by default only if `unseen` is.",
    )

    @property
    def blanks_undefined(self) -> bool:
        return (self.undefined or self.unseen) == "blank"

    def reading(self, **more: Any) -> DataOptions:
        return DataOptions(**self.model_dump(include=set(FileOptions.model_fields)), **more)


class Term(NamedTuple):
    name: str
    coefficient: float
    expression: Expression


@dataclass(frozen=True, eq=False)
class Scores:
    """The log-odds of each row, NaN if it was left blank, and counts of what was unusual."""

    log_odds: Floats
    filled: dict[str, int]  # missing values, by column
    outside: dict[str, int]  # values outside the training range, by column
    unseen: dict[str, int]  # levels that training did not have, by column
    undefined: dict[str, int]  # values that cannot be computed, by term
    points: Floats | None = None  # if the model is a scorecard or a risk score
    points_lost: dict[str, Floats] = field(default_factory=dict)  # against each one's best bin

    def reasons(self, most: int = 3) -> list[list[str]]:
        """For each row, the variables on which it lost the most points, the costliest first."""
        names = list(self.points_lost)
        lost = np.reshape(list(self.points_lost.values()), (len(names), len(self.log_odds))).T
        order = np.argsort(-lost, axis=1, kind="stable")[:, :most]
        rows = zip(order.tolist(), (lost > 0).sum(axis=1).tolist(), strict=True)
        return [[names[j] for j in places[:count]] for places, count in rows]

    @property
    def probability(self) -> Floats:
        return logistic(self.log_odds)

    @property
    def notes(self) -> list[str]:
        return [
            *self.warnings,
            *_told("Levels not seen in training", self.unseen),
            *_told("Values that cannot be computed", self.undefined),
        ]

    @property
    def warnings(self) -> list[str]:
        """The notes on what the caller did not ask for by an option."""
        return [
            *_told("Missing values filled in", self.filled),
            *_told("Values outside the training range", self.outside),
        ]


def score_rows(
    reader: ColumnReader, intercept: float, terms: Sequence[Term], options: ScoringOptions
) -> Scores:
    _refuse_emptied(reader)
    new_levels = {} if options.unseen == "error" else reader.admit_unseen()
    unseen = {name: reader.holds(name, levels) for name, levels in new_levels.items()}
    log_odds, undefined = np.full(len(reader.table), intercept), {}
    for term in terms:
        contribution = _contribution(reader, term)
        if (failed := np.isnan(contribution)).any():
            if not options.blanks_undefined:
                raise _undefined_error(term.name, reader.table.where(int(failed.argmax())))
            undefined[term.name] = failed
        log_odds += contribution
    if options.unseen == "blank":
        for rows in unseen.values():
            log_odds[rows] = np.nan
    return Scores(log_odds, reader.filled(), reader.outside(), _counts(unseen), _counts(undefined))


def _contribution(reader: ColumnReader, term: Term) -> Floats:
    values = reader.values(term.expression)
    with np.errstate(over="ignore"):
        product = term.coefficient * values
    return np.where(np.abs(product) <= LARGEST_TERM, product, np.nan)


def _refuse_emptied(reader: ColumnReader) -> None:
    if len(reader.table) >= FEWEST_IN_BATCH and (names := reader.emptied()):
        raise InputError(
            f"{'Column' if len(names) == 1 else 'Each of'} {listed(names)} has no value in any "
            "row, though it had no gaps in training. Check where the table comes from, or fill "
            "the values in yourself."
        )


def _undefined_error(name: str, row: str) -> InputError:
    return InputError(
        f"{name!r} is undefined or infinite in {row}. Correct the row, or predict with the option "
        "`undefined` set to 'blank' to leave such rows without a probability."
    )


def _counts(flags: Mapping[str, Bools]) -> dict[str, int]:
    return {name: int(rows.sum()) for name, rows in flags.items()}


def _told(what: str, counts: Mapping[str, int]) -> Iterator[str]:
    if counts:
        yield f"{what}: {', '.join(f'{n:,} in {name!r}' for name, n in counts.items())}."
