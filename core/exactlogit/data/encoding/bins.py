"""A column's bins as plain data: what each one holds, and what training saw in it."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints

FEWEST_ROWS = 10  # the event rate of fewer is chance
MISSING_BIN, UNSEEN_BIN = -2, -1


@dataclass(frozen=True)
class Bins:
    """The ranges and codes of a number, or the groups of a category's levels.

    Two more bins always follow them: one for missing values, and one for unseen levels.
    """

    name: str  # of the table's column
    cuts: tuple[float, ...] = ()  # each one starts a range
    special: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    takes_gaps: bool = True  # otherwise a gap is refused or filled in, as in any column
    events: tuple[float, ...] = ()  # the weight of each bin's training rows, by class
    non_events: tuple[float, ...] = ()

    def __len__(self) -> int:
        return (len(self.groups) or len(self.cuts) + 1 + len(self.special)) + 2

    @property
    def labels(self) -> list[str]:
        if self.groups:
            own = [", ".join(levels) for levels in self.groups]
        else:
            own = [*_ranges(self.cuts), *(f"code {shown(code)}" for code in self.special)]
        return [*own, "(missing)", "(unseen)"]

    def check(self, known: Container[tuple[str, ...]]) -> None:
        """For a saved model. `known` has the leaves that its encoder can read."""
        reads: list[tuple[str, ...]]
        reads = [("is", self.name, level) for levels in self.groups for level in levels]
        whole = len(self.events) == len(self.non_events) == len(self)
        readable = all(leaf in known for leaf in reads or [("column", self.name)])
        if not (whole and readable and all(a < b for a, b in pairwise(self.cuts))):
            raise ValueError(f"the bins of {self.name!r} are damaged")

    def of_numbers(self, numbers: Floats) -> Ints:
        places = np.zeros(len(numbers), np.int64)
        for cut in self.cuts:  # for so few cuts, this is quicker than a binary search
            places += numbers >= cut
        for place, code in enumerate(self.special, len(self.cuts) + 1):
            places[numbers == code] = place
        return places

    def of_levels(self, levels: tuple[str, ...]) -> Ints:
        places = {level: place for place, group in enumerate(self.groups) for level in group}
        return np.array([places.get(level, len(self) + UNSEEN_BIN) for level in levels])

    @cached_property
    def rows(self) -> Floats:
        return np.add(self.events, self.non_events)

    @cached_property
    def estimated(self) -> Bools:
        """The bins that have rows enough for an effect of their own. The others are neutral."""
        enough = self.rows >= FEWEST_ROWS * (1 - 1e-9)
        return enough & (enough.sum() > 1)

    @cached_property
    def woe(self) -> Floats:
        """The weight of evidence: the log of a bin's share of non-events over that of events."""
        events, non_events = np.array([self.events, self.non_events])
        half = 0.5 * (events * non_events == 0)  # it keeps a bin of one class finite
        ratio = (non_events + half) / (events + half) * events.sum() / non_events.sum()
        return np.where(self.estimated, np.log(ratio), 0.0)

    @property
    def information_value(self) -> float:
        events, non_events = np.array([self.events, self.non_events])
        return float((non_events / non_events.sum() - events / events.sum()) @ self.woe)


def shown(number: float) -> str:
    """With all its digits, so that whoever applies a card by hand finds the same bin."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _ranges(cuts: tuple[float, ...]) -> list[str]:
    if not (ends := list(map(shown, cuts))):
        return ["any number"]
    return [f"< {ends[0]}", *(f"{a} to < {b}" for a, b in pairwise(ends)), f">= {ends[-1]}"]
