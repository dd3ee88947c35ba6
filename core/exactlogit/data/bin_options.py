"""What a user can say about bins."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from exactlogit.errors import InputError
from exactlogit.runtime.optionset import Flag, OptionSet

EVERY = "*"
BY_COLUMN = ("trend", "cuts", "special")

Coding = Literal["woe", "bins", "thresholds"]
Trend = Literal["monotone", "up", "down", "any"]


def _entries(given: Any) -> Iterator[tuple[str, list[Any]]]:
    """{"a": [1, 2]} and "a=1,2" say the same. Values without a name are for every column."""
    match given:
        case Mapping():
            yield from ((str(name), _values(values)) for name, values in given.items())
        case str():
            name, _, values = given.rpartition("=")
            yield name.strip() or EVERY, _values(values)
        case [str(name), tuple(values) | list(values)]:
            yield name, list(values)
        case Iterable():
            yield from (entry for part in given for entry in _entries(part))
        case _ if given is not None:
            yield EVERY, [given]


def _values(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [text.strip() for text in given.split(",") if text.strip()]
    return list(given) if isinstance(given, Iterable) else [given]


def _trends(given: Any) -> list[tuple[str, tuple[str, ...]]]:
    entries = [(name, tuple(map(str, words))) for name, words in _entries(given)]
    if any(len(words) != 1 for _, words in entries):
        raise ValueError("give one of monotone, up, down and any for a column")
    return entries


def _cuts(given: Any) -> list[tuple[str, list[float]]]:
    try:
        entries = [(name, sorted(set(map(float, cuts)))) for name, cuts in _entries(given)]
    except (TypeError, ValueError):
        raise ValueError("cut points are numbers, as in age=25,40,60") from None
    if any(name == EVERY or not all(map(math.isfinite, cuts)) for name, cuts in entries):
        raise ValueError("name a column and its finite cut points, as in age=25,40,60")
    return entries


def _codes(given: Any) -> list[tuple[str, list[str]]]:
    return [(name, list(map(str, codes))) for name, codes in _entries(given)]


class BinningOptions(OptionSet):
    binning: Annotated[Coding | None, Flag("woe|bins|thresholds")] = Field(
        default=None,
        description="Cut each column into bins, and use their weight of evidence, a coefficient "
        "for each bin, or a yes/no variable for each cut point.",
    )
    max_bins: Annotated[int, Flag("N")] = Field(
        default=8,
        ge=2,
        le=50,
        description="The most bins of a column, beside those for gaps and codes. 8 by default.",
    )
    min_bin_share: Annotated[float, Flag("SHARE")] = Field(
        default=0.05, ge=0, le=0.5, description="A bin's least share of the rows. 0.05 by default."
    )
    trend: Annotated[
        tuple[tuple[str, tuple[Trend]], ...], BeforeValidator(_trends), Flag("[COL=]TREND")
    ] = Field(
        default=(),
        description="How the event rate may run over a number's bins: monotone (the default), "
        "up, down or any.",
    )
    cuts: Annotated[
        tuple[tuple[str, tuple[float, ...]], ...], BeforeValidator(_cuts), Flag("COL=A,B")
    ] = Field(default=(), description="Fix a column's cut points. Each one starts a bin.")
    special: Annotated[
        tuple[tuple[str, tuple[str, ...]], ...], BeforeValidator(_codes), Flag("[COL=]A,B")
    ] = Field(default=(), description="Codes that each get a bin, in one column or all.")

    def trend_of(self, column: str) -> Trend:
        trends = dict(self.trend)
        return trends.get(column, trends.get(EVERY, ("monotone",)))[0]

    def special_of(self, column: str) -> list[str]:
        return [code for name, codes in self.special if name == column for code in codes]

    def with_bins_of(self, find: Callable[[str], str]) -> dict[str, Any]:
        """The options that name columns, with each name as `find` spells it."""
        if self.binning is None and (stated := [name for name in BY_COLUMN if getattr(self, name)]):
            raise InputError(f"The option `{stated[0]}` is about bins. Set `binning` too.")
        return {
            option: tuple(
                (name if name == EVERY else find(name), values)
                for name, values in getattr(self, option)
            )
            for option in BY_COLUMN
        }
