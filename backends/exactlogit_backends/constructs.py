"""Links and special ordered sets, in the form that solvers take them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactlogit.plugin import Construct, Floats, LazyCuts, Model, Settings, entries

SETS = frozenset({Construct.SOS1, Construct.SOS2})
SETS_LINKS_AND_CUTS = frozenset[type[Construct]]({*SETS, Construct.LINK, LazyCuts})

LARGEST_BIG_M = 1e4
LEAK = 1e-5  # the most that a switch which passes for 0 may leave to its column


class Indicator(NamedTuple):
    """When the binary `switch` equals `value`, sign * column <= limit."""

    switch: Any
    value: bool
    sign: float
    column: Any
    limit: float


def column_fields(model: Model) -> tuple[list[float], list[float], list[float], list[str]]:
    """Lower and upper bounds, costs, and kinds: "C", "I" or "B". Links narrow the bounds."""
    lower, upper = _bounds(model)
    binary = (lower >= 0) & (upper <= 1)
    kinds = np.where(model.integer, np.where(binary, "B", "I"), "C")
    return lower.tolist(), upper.tolist(), model.cost.tolist(), kinds.tolist()


def indicators(model: Model, columns: Sequence[Any]) -> Iterator[Indicator]:
    """What the links say beyond the bounds of `column_fields`."""
    if (links := model.links) is None:
        return
    for sign, limits in ((1.0, links.upper), (-1.0, -links.lower)):
        for beta, z, limit in zip(links.beta, links.z, limits.tolist(), strict=True):
            if limit != 0:
                yield Indicator(columns[z], limit < 0, sign, columns[beta], min(limit, 0.0))


def ordered_sets(
    model: Model, columns: Sequence[Any]
) -> Iterator[tuple[int, list[Any], list[int]]]:
    """The kind, members and weights of each set that can bind. The weights are 1, 2, 3 and on."""
    for family in model.sos:
        for members, weights in entries(family.sets, columns):
            if len(members) > family.kind:
                ordered = [members[i] for i in np.argsort(weights)]
                yield family.kind, ordered, list(range(1, len(members) + 1))


def tight_enough_for_links(settings: Settings, model: Model) -> Settings:
    """Solvers turn an indicator on a bounded column into a big-M row of their own."""
    if model.links is None:
        return settings
    reach = np.abs(np.array(_bounds(model))[:, model.links.beta])
    big_m = min(reach[np.isfinite(reach)].max(initial=1.0), LARGEST_BIG_M)
    return replace(settings, tolerance=min(settings.tolerance, float(LEAK / big_m)))


def _bounds(model: Model) -> tuple[Floats, Floats]:
    lower, upper = model.lower.copy(), model.upper.copy()
    if (links := model.links) is not None:
        np.maximum.at(lower, links.beta, np.minimum(links.lower, 0))
        np.minimum.at(upper, links.beta, np.maximum(links.upper, 0))
    return lower, upper
