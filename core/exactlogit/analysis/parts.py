"""Some rows of a table with their labels, to train a model on or to judge it on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from exactlogit.analysis.sample import Sample
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.encoder import Encoder
from exactlogit.data.encoding.expressions import columns_read
from exactlogit.data.encoding.rows import FILLING_NOTES, weights_of
from exactlogit.data.encoding.sampling import rate_offset
from exactlogit.data.encoding.sources import NumberSource, merged_levels
from exactlogit.data.encoding.variables import Variable
from exactlogit.data.held_out import held_out
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.cells import tidied
from exactlogit.data.reading.frames import attach, require_aligned
from exactlogit.data.reading.table import (
    OFFSET,
    SAMPLING,
    TARGET,
    WEIGHTS,
    Table,
    is_missing,
    subject,
)
from exactlogit.deploy.model import ScoringModel
from exactlogit.errors import InputError

Given = TypeVar("Given", bound=DataOptions)

ROLES = ("weights", "sampling_weights", "offset")  # options that name a column, or are an array
GROUP = "group"  # what a message calls an array of groups


class Located(NamedTuple):
    """A sample, and where its rows are in the table."""

    sample: Sample
    table: Table  # with any offset that came as an array
    used: Bools


@dataclass(frozen=True, eq=False)
class Part(Generic[Given]):
    """The rows that are not in it have a weight of 0 in `options`."""

    X: Any
    y: Any
    options: Given
    group: Any = None  # a column's name, or an array
    source: str = ""  # which rows these are, in words
    divided: bool = False  # other rows of the table belong to another part

    def with_weights(self, weights: Floats) -> "Part[Given]":
        """A column that gave the weights before is still no candidate."""
        old = (str(self.options.weights),) if is_name(self.options.weights) else ()
        changes = {"weights": weights, "drop": self.options.drop + old}
        return replace(self, options=self.options.model_copy(update=changes))

    def locate(self, like: Dataset) -> Located:
        """The rows, encoded as those of another dataset were."""
        assert like.encoder is not None
        encoder, options = like.encoder, self.options
        roles = {name: getattr(options, name) for name in ROLES}
        require_aligned(X=self.X, y=self.y, group=self.group, **roles)
        table = replace(encoder.read(self.X, options), positional=False)
        if options.offset is not None and not is_name(options.offset):
            table = attach(table, OFFSET, options.offset)
            # The offset is now a column of these rows, and no longer an array that they lack.
            offset = ("+", 0.0, encoder.offset_expression)
            numbers = (NumberSource(OFFSET), *encoder.numbers)
            encoder = replace(encoder, offset_expression=offset, numbers=numbers)
        data = held_out(replace(like, encoder=encoder), table, self.y, options)
        if data.y.all() or not data.y.any():
            raise InputError("The rows have only one class, and the measures need both.")
        data, used = replace(data, notes=self.own(data.notes)), self._used(table, encoder)
        groups = self.groups(table, used)
        sample = Sample(data, groups, _unseen(encoder, table.take(used)), self.source)
        return Located(sample, table, used)

    def own(self, notes: Iterable[str]) -> tuple[str, ...]:
        """The rows of another part are not left out by the user, and need no such note."""
        return tuple(n for n in notes if not (self.divided and n.endswith(" of weight 0.")))

    def groups(self, table: Table, rows: Bools) -> Ints | None:
        """The group of each of these rows, numbered from 0."""
        if self.group is None:
            return None
        column, name = column_of(table, GROUP, self.group, self.options)
        codes = merged_levels(column, name).codes
        if (lacking := rows & (codes < 0)).any():
            row = table.where(int(lacking.argmax()))
            raise InputError(f"{subject(name)} has no group in {row}.")
        return np.unique(codes[rows], return_inverse=True)[1]

    def frequencies(self, table: Table) -> Floats:
        """The weight of each row as it was given, or NaN."""
        if self.options.weights is None:
            return np.ones(len(table))
        return weights_of(*column_of(table, WEIGHTS, self.options.weights, self.options))

    def _used(self, table: Table, encoder: Encoder) -> Bools:
        """The rows that `held_out` keeps."""
        options = self.options
        target = [encoder.target_expression] if self.y is None else []
        needed = columns_read([*target, encoder.offset_expression])
        needed += encoder.sources() if options.missing == "drop" else []
        used = np.ones(len(table), bool)
        for given in (*needed, *([] if self.y is None else [self.y])):
            column, name = column_of(table, TARGET, given, options)
            used &= ~is_missing(column.columns[name])
        for role, given in ((WEIGHTS, options.weights), (SAMPLING, options.sampling_weights)):
            if given is not None:
                used &= weights_of(*column_of(table, role, given, options)) > 0
        return used


def other_table(given: Any, options: Given, group: Any = None) -> Part[Given]:
    """A second table, or a pair (X, y). What came as an array belongs to the first alone."""
    X, y = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    arrays = dict.fromkeys(role for role in ROLES if not is_name(getattr(options, role)))
    source = f"of {Path(X).name}" if isinstance(X, str | PathLike) else "of the test table"
    return Part(X, y, options.model_copy(update=arrays), group if is_name(group) else None, source)


def is_name(given: Any) -> bool:
    return isinstance(given, str | Integral)


def column_of(table: Table, role: str, given: Any, options: DataOptions) -> tuple[Table, str]:
    """A tidy table of one column, which is named or is given as an array, and its name."""
    name = table.find(given) if is_name(given) else role
    table = table if is_name(given) else attach(table, role, given)
    return tidied(table, [name], options.missing_marks), name


def labelled_rows(model: ScoringModel, part: Part[DataOptions]) -> Sample:
    """Rows for a model whose training table is gone."""
    encoder, options = model.encoder, part.options
    if options.offset is not None:
        encoder = replace(encoder, offset_expression=encoder.offset_of(options.offset))
    reading = options.model_copy(update={"missing_marks": encoder.missing_marks})
    sample, table, used = replace(part, options=reading).locate(_outline(encoder))
    # Scoring refuses a column that has lost all its values, and counts those that are unusual.
    rows = table.take(used)
    scores = model.score(rows, offset=rows.columns.get(OFFSET), unseen="reference")
    others = (
        note for note in sample.data.notes if not note.startswith(tuple(FILLING_NOTES.values()))
    )
    data = replace(sample.data, notes=(*others, *scores.warnings), event_rate=options.event_rate)
    if options.event_rate is not None:
        shift = rate_offset(data.y, data.weights, options.event_rate)
        data = replace(data, offset=data.offset + shift, rate_offset=shift)
    return replace(sample, data=data)


def _outline(encoder: Encoder) -> Dataset:
    """A dataset of no rows, that has only its encoding."""
    variables = tuple(Variable(recipe.name, recipe.columns) for recipe in encoder.recipes)
    none = np.empty(0)
    labels = encoder.event, encoder.non_event
    return Dataset(none, none > 0, none, none, variables, *labels, encoder=encoder)


def _unseen(encoder: Encoder, table: Table) -> dict[str, Bools]:
    names = [source.name for source in encoder.categories if source.name in encoder.sources()]
    reader = encoder.reader(table, names, None)
    return {name: reader.holds(name, levels) for name, levels in reader.admit_unseen().items()}
