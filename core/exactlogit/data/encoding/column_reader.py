"""Computes a model's columns on one table, and tells how that table differs from training."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.encoding.bins import MISSING_BIN, Bins
from exactlogit.data.encoding.expressions import Expression, evaluate
from exactlogit.data.encoding.sources import CategorySource, NumberSource
from exactlogit.data.encoding.variables import Recipe
from exactlogit.data.reading.cells import as_numbers
from exactlogit.data.reading.table import Table, is_missing
from exactlogit.errors import InputError
from exactlogit.runtime.memory import require_memory


class ColumnReader:
    """Evaluates expressions on a tidy table."""

    def __init__(
        self,
        table: Table,
        numbers: Iterable[NumberSource],
        categories: Iterable[CategorySource],
        bins: Iterable[Bins] = (),
    ) -> None:
        self.table = table
        self.numbers = {source.name: source for source in numbers}
        self.categories = {source.name: source for source in categories}
        self.bins = {each.name: each for each in bins}
        self._codes: dict[str, np.ndarray] = {}
        self._numbers_read: dict[str, NumberSource] = {}

    def values(self, expression: Expression) -> Floats:
        """The value per row, or NaN where it cannot be computed, as in a division by zero."""
        values = np.broadcast_to(evaluate(expression, self._leaf), len(self.table))
        return (
            np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values
        )

    def column(self, name: str, expression: Expression) -> Floats:
        """The value per row, or an error for the first row that cannot be computed."""
        values = self.values(expression)
        if (undefined := np.isnan(values)).any():
            row = self.table.where(int(undefined.argmax()))
            raise InputError(
                f"{name!r} is undefined or infinite in {row}. "
                "Shift or clip its argument, as in log(x + 1), or remove the row."
            )
        return values

    def matrix(self, recipes: Sequence[Recipe]) -> Floats:
        names = [name for recipe in recipes for name in recipe.columns]
        expressions = [expression for recipe in recipes for expression in recipe.expressions]
        require_memory(
            8 * len(self.table) * len(names),
            f"Encoding {len(self.table):,} rows as {len(names):,} columns",
            "Use fewer interactions or levels, or a sample of the rows.",
        )
        x = np.empty((len(self.table), len(names)), order="F")
        for j, (name, expression) in enumerate(zip(names, expressions, strict=True)):
            x[:, j] = self.column(name, expression)
        return x

    def admit_unseen(self) -> dict[str, list[str]]:
        """Take in each column's new levels. Like the reference level, they have no coefficient."""
        present = [s for s in self.categories.values() if s.name in self.table.columns]
        unseen = {source: levels for source in present if (levels := source.unseen(self.table))}
        for source, levels in unseen.items():
            self.categories[source.name] = replace(source, levels=(*source.levels, *levels))
        return {source.name: levels for source, levels in unseen.items()}

    def holds(self, name: str, levels: Iterable[str]) -> Bools:
        wanted, known = set(levels), self.categories[name].levels
        return np.array([level in wanted for level in known])[self.codes(name)]

    def codes(self, name: str) -> Ints:
        """Each row's position among a category's levels."""
        if name not in self._codes:
            self._codes[name] = self.categories[name].read(self.table)
        return self._codes[name]

    def bin_of(self, name: str) -> Ints:
        """Each row's position among a column's bins."""
        bins = self.bins[name]
        if bins.groups:
            places = bins.of_levels(self.categories[name].levels)[self.codes(name)]
        else:
            places = bins.of_numbers(self._leaf("column", name))
        if bins.takes_gaps:
            places[is_missing(self.table.columns[name])] = len(bins) + MISSING_BIN
        return places

    def filled(self) -> dict[str, int]:
        """How many values were filled in, for each column read so far that had any."""
        binned = {b.name for b in self.bins.values() if b.takes_gaps and b.rows[MISSING_BIN]}
        read = [name for name in (*self._numbers_read, *self._codes) if name not in binned]
        return _counts({name: is_missing(self.table.columns[name]) for name in read})

    def outside(self) -> dict[str, int]:
        """How many values lie outside the training range, for each such column read so far."""
        flags = {}
        for name, source in self._numbers_read.items():
            if source.range is not None and name not in self.bins:  # the outer bins have no end
                numbers = as_numbers(self.table, name)
                flags[name] = (numbers < source.range[0]) | (numbers > source.range[1])
        return _counts(flags)

    def emptied(self) -> list[str]:
        """The columns that had no gaps in training, and have no value at all in this table."""
        sources = self.numbers | self.categories
        complete = {name for name, source in sources.items() if source.had_gaps is False}
        return [
            name
            for name, cells in self.table.columns.items()
            if name in complete and len(cells) and is_missing(cells).all()
        ]

    def _leaf(self, kind: str, name: str, *details: Any) -> Floats:
        if kind == "bins":
            return np.array(details, float)[self.bin_of(name)]
        if kind == "column":
            return self._numbers_read.setdefault(name, self.numbers[name]).read(self.table)
        flags = self.holds(name, details) if kind == "is" else is_missing(self.table.columns[name])
        return flags.astype(float)


def _counts(flags: dict[str, Bools]) -> dict[str, int]:
    return {name: int(rows.sum()) for name, rows in flags.items() if rows.any()}
