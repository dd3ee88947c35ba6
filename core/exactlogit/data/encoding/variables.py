"""A variable as the search sees it, and the recipe by which its columns are computed."""

from dataclasses import dataclass, field

from exactlogit.data.encoding.expressions import Expression


@dataclass(frozen=True)
class Variable:
    """What the user counts as one feature. Its columns enter a model together or not at all."""

    name: str
    columns: tuple[str, ...]
    numeric: bool = True
    requires: tuple[str, ...] = ()  # the main effects of an interaction
    reference: str | None = None  # the level of a categorical that has no column
    # A study recognises its table by the text of its variables, so what follows stays out of it.
    sources: tuple[str, ...] = field(default=(), repr=False)  # the table's columns that it reads
    replaces: tuple[str, ...] = field(default=(), repr=False)  # whose columns a polynomial holds
    builds_on: tuple[str, ...] = field(default=(), repr=False)  # those that have its lower powers
    gap_columns: tuple[str, ...] = field(default=(), repr=False)  # those that mark missing values
    degrees: int | None = field(default=None, repr=False)  # of freedom, if not one for each column
    binning: str | None = field(default=None, repr=False)  # "woe" or "bins", if it is binned
    threshold_of: str | None = field(default=None, repr=False)  # "age", if it is "age >= 40"


@dataclass(frozen=True)
class Recipe:
    """A variable's columns, and how each is computed."""

    name: str
    columns: tuple[str, ...]
    expressions: tuple[Expression, ...]


Encoded = tuple[Variable, Recipe]
