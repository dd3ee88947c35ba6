"""What a rule is: something that turns into linear rows over z, or bounds on coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from exactlogit.data.dataset import Dataset


@dataclass(frozen=True)
class Row:
    """lower <= the sum of the selected variables' values <= upper. Keys are variable positions."""

    values: Mapping[int, float]
    lower: float = -np.inf
    upper: float = np.inf


@dataclass(frozen=True)
class CoefficientBound:
    """Bounds in the user's units on one dataset column. They hold if its variable is selected."""

    column: int
    lower: float = -np.inf
    upper: float = np.inf


class Rule(ABC):
    """A side constraint in the user's names. `str(rule)` is how messages speak of it."""

    @abstractmethod
    def restrictions(self, dataset: Dataset) -> Iterable[Row | CoefficientBound]:
        """What the rule means on this dataset."""

    def split(self, dataset: Dataset) -> Sequence["Rule"]:
        """Smaller rules that together mean this one, so that a conflict can name just a part."""
        return ()
