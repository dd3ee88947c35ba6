"""Small things that every driver needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from exactlogit.plugin import (
    Floats,
    InputError,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
)

INFINITY = 1e20  # solvers write infinity as a number of this size, or a larger one
LARGEST_INT = 2**31 - 1


@dataclass(frozen=True)
class Standing(Progress):
    """Progress that still holds if the solver is killed: a proven bound, and any new best point."""

    x: Floats | None = field(default=None, compare=False, repr=False)


def unclipped(value: float) -> float:
    return value if abs(value) < INFINITY else value * inf


def most_nodes(settings: Settings) -> int:
    return LARGEST_INT if settings.node_limit is None else min(settings.node_limit, LARGEST_INT)


def set_options(solver: str, options: Mapping[str, Any], put: Callable[[str, Any], object]) -> None:
    for name, value in options.items():
        try:
            put(name, value)
        except Exception as error:  # each library has its own, and several
            refusal = f"{solver} has no option {name!r} that takes the value {value!r}."
            raise InputError(refusal) from error


def gave_up(solver: str, reason: object) -> Solution:
    """A failure proves nothing, but it need not cost the user the best model found before it."""
    note = f"The solver's bound was discarded: {solver} reported {reason}."
    return Solution(Termination.FAILED, notes=(note,))


def too_large_for_the_licence(solver: str, model: Model, most: int) -> PluginError:
    return PluginError(
        f"The model has {model.n_columns:,} columns and {model.n_rows:,} rows, and the free "
        f"edition of {solver} takes {most:,} of each. Use a full licence, fewer rows of data, or "
        "the back end 'highs' or 'scip'."
    )
