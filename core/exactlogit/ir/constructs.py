"""What a model can hold beside linear rows. Each kind is a class, and a plugin may add its own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from exactlogit.arrays import Bools, Floats, Ints, SparseRows

TOLERANCE = 2e-5
"""Above what solvers allow themselves. For bounds and rows it grows with the terms' size."""


def outside(values: Floats, lower: Floats, upper: Floats, sizes: Floats) -> Bools:
    # Solvers that answer through a text file give about eight digits.
    slack = TOLERANCE + 1e-6 * sizes
    return (values < lower - slack) | (values > upper + slack)


class Construct(ABC):
    """An instance is a part of a model: some constraints of one kind, or a term of the objective.

    A back end declares the classes that it takes, and a `Lowering` stands in for each other one.
    """

    label: ClassVar[str]

    LINK: ClassVar[type[Links]]
    SOS1: ClassVar[type[SOS1]]
    SOS2: ClassVar[type[SOS2]]
    LOGISTIC_LOSS: ClassVar[type[LogisticLoss]]

    @property
    def size(self) -> int:
        """How many constraints or terms it holds."""
        return 1

    @abstractmethod
    def broken(self, x: Floats) -> Bools:
        """For each of its constraints, whether the point breaks it by more than rounding."""

    def cost(self, x: Floats) -> float:
        """What it adds to the objective at the point."""
        return 0.0

    def describe(self, position: int, column_name: Callable[[int], str]) -> str:
        """How a message speaks of one of its constraints."""
        return f"the {self.label} number {position}"


@dataclass(frozen=True, eq=False)
class Links(Construct):
    """Column beta[j] is 0 when the binary z[j] is 0, and within [lower[j], upper[j]] when it is 1.

    The bounds are the big-M values. They may be infinite, and need not include 0.
    """

    label = "link"

    beta: Ints
    z: Ints
    lower: Floats
    upper: Floats

    @classmethod
    def joined(cls, parts: Sequence[Links]) -> Links:
        return cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def only(self, kept: Bools) -> Links:
        return Links(self.beta[kept], self.z[kept], self.lower[kept], self.upper[kept])

    @property
    def size(self) -> int:
        return len(self.beta)

    def broken(self, x: Floats) -> Bools:
        on, beta = x[self.z] > 0.5, x[self.beta]
        return outside(beta, np.where(on, self.lower, 0), np.where(on, self.upper, 0), abs(beta))

    def describe(self, position: int, column_name: Callable[[int], str]) -> str:
        return f"the link of {column_name(self.beta[position])}"


@dataclass(frozen=True, eq=False)
class OrderedSets(Construct):
    """Special ordered sets, one a row of `sets`, whose values give the members' order."""

    kind: ClassVar[int]

    name: str
    sets: SparseRows

    @property
    def size(self) -> int:
        return self.sets.n_rows

    @property
    def members(self) -> Ints:
        """The columns, set by set, each set in its order."""
        return self.sets.indices[np.lexsort((self.sets.data, self.sets.row_of_entries()))]

    def broken(self, x: Floats) -> Bools:
        owner, position = (
            self.sets.row_of_entries(),
            np.flatnonzero(abs(x[self.members]) > TOLERANCE),
        )
        first = np.full(self.size, len(owner))
        np.minimum.at(first, owner[position], position)
        too_far = position[position - first[owner[position]] >= self.kind]
        return np.bincount(owner[too_far], minlength=self.size) > 0

    def describe(self, position: int, column_name: Callable[[int], str]) -> str:
        return f"the {self.label} {self.name}[{position}]"


class SOS1(OrderedSets):
    """At most one member of each set is nonzero."""

    label, kind = "SOS1", 1


class SOS2(OrderedSets):
    """At most two members of each set are nonzero, and they are neighbours."""

    label, kind = "SOS2", 2


@dataclass(frozen=True, eq=False)
class LogisticLoss(Construct):
    """The objective term `multiplier` times the loss of `design` at the model columns `beta`."""

    label = "logistic loss"

    beta: Ints  # the intercept first
    design: Any  # a `Problem.design`, which the IR only asks for its value
    multiplier: float
    margin_lower: Floats | float = -np.inf  # proven limits on each row's margin at the optimum
    margin_upper: Floats | float = np.inf
    refinement: Any = None  # a `Problem.refinement`. Without it, the model is a relaxation
    across: Any = None  # the rules across coefficients, as a fit reads them. They are rows too

    def broken(self, x: Floats) -> Bools:
        return np.zeros(1, bool)

    def cost(self, x: Floats) -> float:
        return self.multiplier * float(self.design.loss_at(x[self.beta]))


Construct.LINK, Construct.LOGISTIC_LOSS = Links, LogisticLoss
Construct.SOS1, Construct.SOS2 = SOS1, SOS2

Constructs = frozenset[type[Construct]]
