"""Writes "z = 0 implies beta = 0" as big-M rows, or as special ordered sets.

Either way keeps the model's columns in place, and appends any that it needs.
"""

from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats, SparseRows
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import SOS1, Links
from exactlogit.ir.model import Model

LARGEST_BIG_M = 1e4
"""A z within 1e-9 of 0 passes for 0 in any solver. Past this M that frees its coefficient."""

TIGHTEST_TOLERANCE = 1e-9
LEAK = LARGEST_BIG_M * TIGHTEST_TOLERANCE  # the most that a "zero" z may leave to its beta


def links_to_big_m(model: Model) -> Model:
    """Add the rows lower * z <= beta <= upper * z. Links that are too wide for it stay links."""
    if model.links is None:
        return model
    links, largest = _within_column_bounds(model, model.links), LARGEST_BIG_M
    builder = _with_bound_rows(model, links, largest)
    wide = ~(_is_short(-links.lower, largest) & _is_short(links.upper, largest))
    if wide.any():
        builder.add(links.only(wide))
    return builder.build(model.start)


def links_to_sos1(model: Model) -> Model:
    """Replace each link by the SOS1 {1 - z, beta}, which needs no bound on beta.

    The link's bounds become the column's, with a row for a bound that excludes 0.
    """
    if model.links is None:
        return model
    links = _within_column_bounds(model, model.links)
    builder = _with_bound_rows(model, links, largest=0.0)
    z, z_of_link = np.unique(links.z, return_inverse=True)
    off = builder.add_columns("z_off", len(z), lower=0, upper=1)
    builder.add_rows("z_off", SparseRows.rectangular(np.c_[z, off], 1.0), lower=1, upper=1)
    pairs = SparseRows.rectangular(np.c_[off[z_of_link], links.beta], [1.0, 2.0])
    builder.add(SOS1("link", pairs))
    return builder.build(None if model.start is None else np.r_[model.start, 1 - model.start[z]])


def largest_big_m(model: Model) -> float:
    """The largest multiplier of a z in the rows that these functions wrote."""
    largest, starts = 0.0, model.matrix.indptr
    for name, block in model.rows.items():
        if name.startswith(("link_lower", "link_upper")):
            entries = model.matrix.data[starts[block.span.start] : starts[block.span.stop]]
            largest = max(largest, abs(entries).max(initial=0.0))
    return float(largest)


def _within_column_bounds(model: Model, links: Links) -> Links:
    return replace(
        links,
        lower=np.maximum(links.lower, model.lower[links.beta]),
        upper=np.minimum(links.upper, model.upper[links.beta]),
    )


def _is_short(reach: Floats, largest: float) -> Bools:
    return np.isfinite(reach) & (reach <= largest)


def _with_bound_rows(model: Model, links: Links, largest: float) -> ModelBuilder:
    """Bound each linked column, and write the sides that reach no further than `largest`."""
    lower, upper = model.lower.copy(), model.upper.copy()
    np.maximum.at(lower, links.beta, np.minimum(links.lower, 0))
    np.minimum.at(upper, links.beta, np.maximum(links.upper, 0))
    builder = ModelBuilder(replace(model, lower=lower, upper=upper).without(Links))
    for name, sign, bound in (("link_lower", -1, links.lower), ("link_upper", 1, links.upper)):
        # A bound of 0 needs no row: the column's own bound says it.
        written = _is_short(sign * bound, largest) & (bound != 0)
        if written.any():
            columns = np.c_[links.beta, links.z][written]
            values = sign * np.c_[np.ones(len(bound)), -bound][written]
            while name in builder.rows:
                name += "_again"
            builder.add_rows(name, SparseRows.rectangular(columns, values), upper=0)
    return builder
