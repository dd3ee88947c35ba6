"""The columns that a model reads, with what was learned from them: levels and fill values."""

from __future__ import annotations

import math
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.limits import MOST_LEVELS
from exactlogit.data.options import Missing
from exactlogit.data.reading.cells import as_levels, as_numbers, read_value
from exactlogit.data.reading.table import MISSING, Coded, Table, as_text, is_missing, subject
from exactlogit.errors import InputError, listed, unknown_name

FILLING = ("impute", "indicator")  # the ways with missing values that keep their rows
GAP_LEVEL = "(missing)"
SHORTEST_WORD = 3  # anything shorter is a code, in which letter case may matter
INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_VISIBLE = str.maketrans("", "", INVISIBLE)


@dataclass(frozen=True)
class NumberSource:
    name: str
    fill: float | None = None  # what stands in for a missing value
    had_gaps: bool | None = None  # in training; None if a saved model does not say
    range: tuple[float, float] | None = None  # of the values in training, rounded outwards
    unit: str = ""  # the currency or percent sign that it had in training

    @classmethod
    def learn(cls, table: Table, name: str, weights: Floats, missing: Missing) -> NumberSource:
        numbers = as_numbers(table, name)
        gaps = np.isnan(numbers)
        ends = None if gaps.all() else _rounded_range(numbers[~gaps])
        fill = weighted_quantiles(numbers, weights, [0.5])[0] if missing in FILLING else None
        return cls(name, fill, bool(gaps.any()), ends, table.about(name).unit)

    def read(self, table: Table) -> Floats:
        if (unit := table.about(self.name).unit) not in ("", self.unit):
            raise InputError(
                f"{subject(self.name)} holds numbers in {unit}, but in training they were "
                f"{'in ' + self.unit if self.unit else 'plain'}. Write them as they were then."
            )
        numbers = as_numbers(table, self.name)
        return _filled(table, self.name, numbers, np.isnan(numbers), self.fill)


@dataclass(frozen=True)
class CategorySource:
    name: str
    levels: tuple[str, ...]  # the first is the reference
    fill: str | None = None
    had_gaps: bool | None = None

    @classmethod
    def learn(
        cls, table: Table, name: str, weights: Floats, missing: Missing, reference: object = None
    ) -> CategorySource:
        coded = merged_levels(table, name)
        if not 0 < len(coded.values) <= MOST_LEVELS:
            raise InputError(
                f"{subject(name)} has {len(coded.values):,} levels, and a categorical column must "
                f"have 1 to {MOST_LEVELS:,}. Group them, or name the column in the option `drop`."
            )
        totals = dict(zip(map(str, coded.values), coded.counts(weights), strict=True))
        levels = list(totals) if coded.ordered else sorted(totals, key=natural_order)
        fill = max(levels, key=totals.__getitem__) if missing in FILLING else None
        had_gaps = bool(is_missing(coded).any())
        if had_gaps and missing == "indicator":
            levels, fill = list(dict.fromkeys([*levels, GAP_LEVEL])), GAP_LEVEL
        if reference is not None:
            label = label_of(as_text(reference), table.about(name).codes)
            levels.insert(0, levels.pop(level_position(name, levels, label)))
        return cls(name, tuple(levels), fill, had_gaps)

    @property
    def holds_numbers(self) -> bool:
        return all(read_value(level) is not None for level in self.levels if level != GAP_LEVEL)

    def unseen(self, table: Table) -> list[str]:
        """The table's levels that are none of these."""
        values = self._cells(table).values
        places = match_levels(values, self.levels)
        return [str(value) for value, place in zip(values, places, strict=True) if place is None]

    def read(self, table: Table) -> Ints:
        """Each row's position in `levels`."""
        coded = self._cells(table)
        positions = match_levels(coded.values, self.levels)
        if None in positions:
            row, value = coded.first([position is None for position in positions])
            raise InputError(
                f"{subject(self.name)} holds {value!r} in {table.where(row)}, a level that the "
                f"model has not seen. It knows {listed(self.levels)}. To score the table all the "
                "same, predict with the option `unseen` set to 'blank' or 'reference'."
            )
        codes = coded.spread(positions, MISSING)
        fill = None if self.fill is None else self.levels.index(self.fill)
        return _filled(table, self.name, codes, codes == MISSING, fill)

    def _cells(self, table: Table) -> Coded:
        """A model that was trained on bare codes does not know a file's labels for them."""
        coded, codes = as_levels(table.columns[self.name]), table.about(self.name).codes
        if codes and self.holds_numbers:
            return coded.recoded(
                [v if v in self.levels else code_of(v, codes) for v in coded.values]
            )
        return coded


def code_of(label: object, codes: Mapping[str, float]) -> str:
    return as_text(codes.get(as_text(label), label))


def label_of(text: str, codes: Mapping[str, float]) -> str:
    """In a Stata or SPSS file, a user may name a level by its label or by its code."""
    labels = {as_text(code): label for label, code in codes.items()}
    return text if text in codes else labels.get(text, text)


def match_levels(values: Sequence[object], levels: Sequence[object]) -> list[int | None]:
    """Each value's level: the one spelled the same, or else the only one that means the same."""
    exact = {as_text(level): position for position, level in enumerate(levels)}
    loose: dict[object, int | None] = {}
    for text, position in exact.items():
        loose[meaning(text)] = None if meaning(text) in loose else position
    return [exact.get(text, loose.get(meaning(text))) for text in map(as_text, values)]


def level_position(name: str, levels: Sequence[str], level: object) -> int:
    [position] = match_levels([level], levels)
    if position is None:
        raise unknown_name(f"level of {name!r}:", level, levels)
    return position


def meaning(text: str) -> float | str:
    number = read_value(text := folded(text))
    return text if number is None else number


def folded(text: str) -> str:
    """What all the spellings of one level have in common: no letter case, and no odd spaces."""
    return _evenly_spaced(text).casefold()


def _evenly_spaced(text: str) -> str:
    return " ".join(text.translate(_VISIBLE).split())


def merged_levels(table: Table, name: str) -> Coded:
    """'Male' and 'MALE' are one level. Short codes such as 'Aa' and 'AA' may not be."""
    coded = as_levels(table.columns[name])
    spellings = defaultdict(list)
    for text in map(str, coded.values):
        spellings[folded(text)].append(text)
    level: dict[str, str] = {}
    for key, texts in spellings.items():
        if len(key) >= SHORTEST_WORD or key == "no" or len(set(map(_evenly_spaced, texts))) == 1:
            level |= dict.fromkeys(texts, min(texts, key=lambda text: text != _evenly_spaced(text)))
        elif not coded.declared:
            row, other = coded.first([value in texts[1:] for value in coded.values])
            raise InputError(
                f"{subject(name)} holds {texts[0]!r}, and {other!r} in {table.where(row)}. Spell "
                "them alike if they are one level, or name the column in the option "
                "`categorical` if they are two."
            )
    return coded.recoded([level.get(str(value), value) for value in coded.values])


def natural_order(text: str) -> tuple[object, ...]:
    """Numbers by value, then texts by the alphabet, with A2 before A10."""
    if (number := read_value(text)) is not None:
        return 0, number, text
    parts = re.split(r"(\d{1,18})", text.casefold())
    return 1, [int(part) if j % 2 else part for j, part in enumerate(parts)], text


def weighted_quantiles(values: Floats, weights: Floats, shares: Sequence[float]) -> list[float]:
    """Those of the rows repeated by their weights, leaving out NaN. Of nothing, they are 0.

    A share that falls between two values gives their mean, as a median does.
    """
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return [0.0] * len(shares)
    below = np.cumsum(weights[order])
    places = np.searchsorted(below, below[-1] * np.outer([1 - 1e-12, 1 + 1e-12], shares))
    return values[order[places]].mean(axis=0).tolist()


def _rounded_range(numbers: Floats) -> tuple[float, float]:
    """Wider by at most a thousandth at each end, lest a saved model hold somebody's exact value."""
    low, high = (Decimal(repr(float(end))) for end in (numbers.min(), numbers.max()))
    if low == high:
        return float(low), float(high)
    step = Decimal(10) ** ((high - low).adjusted() - 3)
    ends = float(math.floor(low / step) * step), float(math.ceil(high / step) * step)
    return max(ends[0], -sys.float_info.max), min(ends[1], sys.float_info.max)


def _filled(
    table: Table, name: str, values: np.ndarray, missing: Bools, fill: float | None
) -> np.ndarray:
    if not missing.any():
        return values
    if fill is None:
        raise InputError(
            f"{subject(name)} has no value in {table.where(int(missing.argmax()))}. Fill it in, "
            "or fit the model with the option `missing` set to 'impute'."
        )
    return np.where(missing, fill, values)
