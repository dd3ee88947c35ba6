"""What a back end is given, and what it gives back."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.model import Construct, Model
from exactlogit.optionset import OptionSet


class Capability(Enum):
    """A setting that a back end honours, or a fact that it reports."""

    DUAL_BOUND = "dual bound"
    NODE_COUNT = "node count"
    TIME_LIMIT = "time limit"
    NODE_LIMIT = "node limit"
    WARM_START = "warm start"
    PROGRESS = "progress"
    TOP_N = "top N"


class Termination(Enum):
    """Why a back end stopped. It is a claim about the Model, and never the result's status."""

    SOLVED = "solved"  # to within the gap that was asked for
    TIME_LIMIT = "time_limit"
    NODE_LIMIT = "node_limit"
    INTERRUPTED = "interrupted"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"


@dataclass(frozen=True)
class Progress:
    """The state of a running solve, in the units of the model's objective."""

    objective: float = np.inf
    bound: float = -np.inf
    nodes: int | None = None


@dataclass(frozen=True)
class Settings:
    """How to run one solve."""

    solver: str | None = None
    time_limit: float = np.inf  # seconds
    node_limit: int | None = None
    gap: float = 0.0  # relative to the objective, its constant included
    threads: int = 1
    seed: int = 0
    top: int = 1  # how many of the best points to prove
    log: bool = False  # show the solver's own output, on stderr
    solver_options: Mapping[str, Any] = field(default_factory=dict)
    report: Callable[[Progress], None] = lambda progress: None


@dataclass(frozen=True, eq=False)
class Solution:
    """Why a solve ended, its best point if any, and its bound: three separate facts."""

    termination: Termination
    x: Floats | None = None
    bound: float = -np.inf  # on the model's objective, its constant included
    nodes: int | None = None
    fits: int | None = None
    runners_up: tuple[Floats, ...] = ()  # the next best points, when `Settings.top` asks for them
    notes: tuple[str, ...] = ()


class Backend(OptionSet):
    """Solves a Model, and knows no statistics. Its fields are its options."""

    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()  # modules that must be importable
    install: ClassVar[str] = ""  # the command that installs them
    constructs: ClassVar[frozenset[Construct]] = frozenset()
    capabilities: ClassVar[frozenset[Capability]] = frozenset()

    def prepare(self) -> None:
        """Import libraries and compile kernels. It runs before the clock starts."""

    @abstractmethod
    def solve(self, model: Model, settings: Settings) -> Solution:
        """Minimise a model that holds only this back end's `constructs`.

        Ctrl-C should end the solve with `Termination.INTERRUPTED` and the best point so far.
        """
