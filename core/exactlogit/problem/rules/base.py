"""What a rule is: something that turns into linear rows over z, or limits on coefficients."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from exactlogit.arrays import Bools, Floats, SparseRows, starts_of
from exactlogit.data.dataset import Dataset
from exactlogit.numerics.polyhedron import CoefficientRows


@dataclass(frozen=True)
class Row:
    """lower <= the sum of the selected variables' values <= upper. Keys are variable positions."""

    values: Mapping[int, float]
    lower: float = -np.inf
    upper: float = np.inf

    @classmethod
    def ruling_out(cls, selected: Bools) -> Self:
        """The row that this subset breaks, and no other."""
        signs = np.where(selected, 1.0, -1.0).tolist()
        return cls(dict(enumerate(signs)), upper=float(selected.sum() - 1))

    def suits(self, dataset: Dataset) -> bool:
        return _is_sound(self, len(dataset.variables))


def row_matrix(rows: Sequence[Row]) -> SparseRows:
    return SparseRows(
        starts_of([len(row.values) for row in rows]),
        np.array([variable for row in rows for variable in row.values], np.int64),
        np.array([value for row in rows for value in row.values.values()], float),
    )


@dataclass(frozen=True)
class CoefficientBound:
    """Bounds in the user's units on one dataset column. They hold if its variable is selected."""

    column: int
    lower: float = -np.inf
    upper: float = np.inf

    def suits(self, dataset: Dataset) -> bool:
        known = self.column in range(len(dataset.column_names))
        return known and self.lower < np.inf and self.upper > -np.inf


def box_of(bounds: Iterable[CoefficientBound], n_columns: int) -> tuple[Floats, Floats]:
    lower, upper = np.full(n_columns, -np.inf), np.full(n_columns, np.inf)
    for bound in bounds:
        lower[bound.column] = max(lower[bound.column], bound.lower)
        upper[bound.column] = min(upper[bound.column], bound.upper)
    return lower, upper


@dataclass(frozen=True)
class CoefficientRow:
    """lower <= the sum of each value times a coefficient <= upper, in the user's units.

    Keys are dataset columns. The coefficients of a variable that is not selected are 0.
    """

    values: Mapping[int, float]
    lower: float = -np.inf
    upper: float = np.inf

    def suits(self, dataset: Dataset) -> bool:
        return _is_sound(self, len(dataset.column_names))


def _is_sound(row: Row | CoefficientRow, width: int) -> bool:
    known = all(map(range(width).__contains__, row.values))
    finite = all(map(math.isfinite, row.values.values()))
    return known and finite and row.lower < np.inf and row.upper > -np.inf


def coefficient_rows(rows: Sequence[CoefficientRow], n_columns: int) -> CoefficientRows:
    """Over the dataset's columns, and scaled so that each row's largest value is about 1."""
    matrix = np.zeros((len(rows), n_columns))
    for line, row in zip(matrix, rows, strict=True):
        line[list(row.values)] = list(row.values.values())
    lower, upper = np.array([[row.lower, row.upper] for row in rows], float).T
    return CoefficientRows(matrix, lower, upper).normalised()


Part = Row | CoefficientBound | CoefficientRow


class Rule(ABC):
    """A side constraint in the user's names. `str(rule)` is how messages speak of it."""

    on_the_fit: ClassVar[bool] = False  # it is a `FittedRule`

    @abstractmethod
    def restrictions(self, dataset: Dataset) -> Iterable[Part]:
        """What the rule means on this dataset."""

    def split(self, dataset: Dataset) -> Sequence["Rule"]:
        """Smaller rules that together mean this one, so that a conflict can name just a part."""
        return ()

    def on_sample(self, sample: Dataset) -> Sequence["Rule"]:
        """What stands for this rule on a fold or a resample, which may lack a rare level."""
        return [self]
