"""Writes special ordered sets with binaries, and links that tie each member to them."""

from typing import ClassVar

import numpy as np

from exactlogit.arrays import Floats, Ints, SparseRows, starts_of
from exactlogit.ir.builder import ModelBuilder
from exactlogit.ir.constructs import SOS1, SOS2, Links, OrderedSets
from exactlogit.ir.model import Model
from exactlogit.plugins.lowering import Rewrite


class SOS1ToBinaries(Rewrite):
    """Links each member to a binary, of which a set has at most one."""

    name, order = "SOS1 to binaries", 200
    construct: ClassVar[type[OrderedSets]] = SOS1

    def rewrite(self, model: Model) -> Model:
        builder = ModelBuilder(model.without(self.construct))
        start = [] if model.start is None else [model.start]
        for family in model.all(self.construct):
            members, on = family.members, _add_switches(builder, family)
            builder.add(Links(members, on, model.lower[members], model.upper[members]))
            if model.start is not None:
                start += _switches_at(model.start[members], family)
        return builder.build(np.concatenate(start) if start else None)


class SOS2ToBinaries(SOS1ToBinaries):
    """Links each pair of neighbours to a binary, of which a set has at most one."""

    name, construct = "SOS2 to binaries", SOS2


def _add_switches(builder: ModelBuilder, family: OrderedSets) -> Ints:
    """One binary opens a window of `kind` neighbours. Returns each member's "may be nonzero"."""
    name, sets, count = f"{family.name}_sos{family.kind}", family.sets, len(family.sets.indices)
    opens = builder.add_columns(f"{name}_opens", count, lower=0, upper=1, integer=True)
    builder.add_rows(f"{name}_one", SparseRows(sets.indptr, opens, np.ones(count)), upper=1)
    if family.kind == 1:
        return opens
    on = builder.add_columns(f"{name}_on", count, lower=0, upper=1, integer=True)
    values = np.c_[np.ones(count), -np.ones(count), -1.0 * _follows(sets)]
    rows = SparseRows.rectangular(np.c_[on, opens, np.roll(opens, 1)], values)
    builder.add_rows(f"{name}_on", rows, lower=0, upper=0)
    return on


def _follows(sets: SparseRows) -> np.ndarray:
    """Whether each member has a neighbour before it in its set."""
    return np.diff(sets.row_of_entries(), prepend=-1) == 0


def _switches_at(values: Floats, family: OrderedSets) -> list[Floats]:
    """The new columns at a feasible point: each window opens at its set's first nonzero."""
    nonzero = abs(values) > 1e-9
    seen = starts_of(nonzero)
    earlier = seen[:-1] - seen[family.sets.indptr[family.sets.row_of_entries()]]
    opens = (nonzero & (earlier == 0)).astype(float)
    if family.kind == 1:
        return [opens]
    return [opens, opens + np.roll(opens, 1) * _follows(family.sets)]
