"""What a lowering is: the way to run a construct on a back end that does not take it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from exactlogit.ir.constructs import Construct, Constructs
from exactlogit.ir.model import Model
from exactlogit.plugins.backend import Settings, Solution

Solve = Callable[[Model, Settings], Solution]


class Lowering:
    """Subclass `Rewrite` or `Loop`. Each lowering gets at most one turn at a model."""

    name: ClassVar[str]  # as `Run.lowerings` lists it
    construct: ClassVar[type[Construct]]
    needs: ClassVar[Constructs] = frozenset()  # it runs only if the back end takes these itself
    order: ClassVar[int] = 0  # the lowest goes first, and the built-in ones begin at 100


class Rewrite(Lowering, ABC):
    """Writes a construct with rows, columns and other constructs."""

    @abstractmethod
    def rewrite(self, model: Model) -> Model:
        """An equivalent model, whose first columns are these. What it leaves goes to the next."""


class Loop(Lowering, ABC):
    """Solves a series of models that lack the construct, as cutting planes or branching do."""

    @abstractmethod
    def solve(self, model: Model, settings: Settings, inner: Solve) -> Solution:
        """Minimise the model. `inner` lowers and solves another, and checks the point it gives."""
