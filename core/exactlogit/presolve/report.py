"""What presolve proved, for `verify`, and what it did, in the user's names."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats


class HeadStart(NamedTuple):
    """A subset that meets the rules, and a lower bound, from before the back end ran."""

    selected: Bools
    bound: float = -np.inf
    discarded: float = np.inf  # a lower bound on the subsets that the model no longer holds
    searched: bool = False  # it is a search's best, and competes with the back end's
    beta: Floats | None = None  # its coefficients


@dataclass(frozen=True)
class PresolveReport:
    incumbent: float  # the objective of the best model that it found
    bound: float
    forced: list[str]
    removed: list[str]
    undecided: int
    covers: list[list[str]]  # the best model has at least one variable of each
    unbounded: list[str]  # columns for which no finite big-M was proven
    rows: int  # after equal ones were merged
    bounded_rows: int  # those whose predictor has a proven finite range
    fits: int
    seconds: float

    def __str__(self) -> str:
        return (
            f"{len(self.forced)} forced in, {len(self.removed)} removed, {self.undecided} "
            f"undecided, {len(self.covers)} covers, {self.rows:,} rows, {self.seconds:.2f} s"
        )
