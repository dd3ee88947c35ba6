"""Rows that a model was not trained on, encoded as its training table was."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.column_reader import ColumnReader
from exactlogit.data.encoding.encoder import target_column
from exactlogit.data.encoding.expressions import columns_read
from exactlogit.data.encoding.labels import is_event
from exactlogit.data.encoding.rows import gaps_in, handle_missing, row_weights, without_zero_weights
from exactlogit.data.options import DataOptions
from exactlogit.data.reading.table import OFFSET, SAMPLING, TARGET, WEIGHTS
from exactlogit.errors import InputError, listed


def held_out(dataset: Dataset, X: Any, y: Any, options: DataOptions) -> Dataset:
    """Other rows, encoded and filled in by what was learned from the dataset's own.

    A level that the dataset lacks has no column, and so counts as the reference level.
    """
    encoder = dataset.encoder
    assert encoder is not None
    target = encoder.target_expression if y is None else ("column", _name(y, TARGET))
    if y is None and target == ("column", TARGET):
        raise InputError("The target was given as an array. Pass the test rows as a pair (X, y).")
    if encoder.offset_expression == ("column", OFFSET):
        raise InputError("The offset was given as an array. Make it a column of both tables.")
    names = _name(options.weights, WEIGHTS), _name(options.sampling_weights, SAMPLING)
    essential = [*columns_read([target, encoder.offset_expression]), *filter(None, names)]
    given = {"target": y, "weights": options.weights, "sampling_weights": options.sampling_weights}
    arrays = {role: value for role, value in given.items() if not isinstance(value, str)}
    table = encoder.reader(X, [*encoder.sources(), *essential], options, **arrays).table
    if not len(table):
        raise InputError("The table has no rows.")
    table = handle_missing(without_zero_weights(table, *names), options.missing, essential)
    weights, sampling = row_weights(table, *names)
    reader = ColumnReader(table, encoder.numbers, encoder.categories, encoder.bins)
    notes = [
        f"{listed(levels)} of {name!r} did not occur in training, and counted as "
        + ("a neutral bin." if name in reader.bins else f"{reader.categories[name].levels[0]!r}.")
        for name, levels in reader.admit_unseen().items()
    ]
    return replace(
        dataset,
        x=reader.matrix(encoder.recipes),
        y=is_event(*target_column(reader, target), encoder.event, encoder.non_event),
        weights=weights,
        sampling=sampling,
        offset=reader.column("offset", encoder.offset_expression) + dataset.rate_offset,
        gaps=gaps_in(table, encoder.sources()),
        notes=(*table.notes, *notes),
    )


def _name(given: Any, of_array: str) -> str | None:
    return given if isinstance(given, str | None) else of_array
