"""A table reduced to numbers, with the names that results are reported in."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, starts_of
from exactlogit.data.encoding.variables import Variable
from exactlogit.errors import unknown_name

if TYPE_CHECKING:
    from exactlogit.data.encoding.encoder import Encoder


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite numbers in the user's units, with both classes present and every weight positive."""

    x: Floats  # (rows, columns): the variables' columns, in the variables' order
    y: Bools  # True for the event
    weights: Floats
    offset: Floats
    variables: tuple[Variable, ...]
    event: object = True
    non_event: object = False
    notes: tuple[str, ...] = ()
    encoder: Encoder | None = None  # turns another table into the same columns
    event_is_a_guess: bool = False  # nobody named it, and the labels do not make it plain
    gaps: dict[str, Bools] = field(default_factory=dict)  # by source, the rows that were filled in
    codes: dict[str, list[str]] = field(default_factory=dict)  # by source, far values such as -999
    sampling: Floats | None = None  # the factor of each weight that is no frequency
    event_rate: float | None = None  # in the population, if it is known
    rate_offset: float = 0.0  # the part of `offset` that leaves the population's intercept to fit

    @property
    def counts(self) -> Floats:
        """How many observations each row is."""
        return self.weights if self.sampling is None else self.weights / self.sampling

    @property
    def observations(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def degrees(self) -> Ints:
        """Each variable's degrees of freedom, which a criterion charges for."""
        return np.array([v.degrees or len(v.columns) for v in self.variables], np.int64)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(name for variable in self.variables for name in variable.columns)

    @cached_property
    def starts(self) -> Ints:
        """Variable v owns the columns starts[v] to starts[v + 1] of `x`."""
        return starts_of([len(variable.columns) for variable in self.variables])

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        """For each of the table's columns, the variables that are computed from it."""
        readers: dict[str, list[int]] = {}
        for position, variable in enumerate(self.variables):
            for source in variable.sources:
                readers.setdefault(source, []).append(position)
        return readers

    def has(self, name: str) -> bool:
        return name in self._positions

    def position(self, name: str) -> int:
        """The index of a variable, or an error that offers the nearest name."""
        if name not in self._positions:
            raise unknown_name("variable", name, self.names)
        return self._positions[name]
