"""What a back end is given, and what it gives back."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.errors import PluginError, unknown_name
from exactlogit.ir.constructs import Constructs
from exactlogit.ir.model import Model
from exactlogit.runtime.optionset import OptionSet
from exactlogit.runtime.progress import Progress as Progress
from exactlogit.runtime.solver_calls import collector_paused

ABSOLUTE_GAP = 1e-6
"""A solver may stop this close to its bound whatever the relative gap: well inside a proof."""

DUAL_TOLERANCE = 1e-9
"""A solver ignores slopes below this. At its usual 1e-6 they can add up to a false bound."""


class Capability(Enum):
    """A setting that a back end honours, or a fact that it reports."""

    DUAL_BOUND = "dual bound"
    NODE_COUNT = "node count"
    TIME_LIMIT = "time limit"
    NODE_LIMIT = "node limit"
    WARM_START = "warm start"
    PROGRESS = "progress"
    INTERRUPT = "Ctrl-C"  # it stops a solve at once, and the best point survives
    TOP_N = "top N"
    CHECKPOINT = "checkpoint"
    CLUSTER = "cluster"


class Termination(Enum):
    """Why a back end stopped. It is a claim about the Model, and never the result's status."""

    SOLVED = "solved"  # to within the gap that was asked for
    TIME_LIMIT = "time_limit"
    NODE_LIMIT = "node_limit"
    INTERRUPTED = "interrupted"
    INFEASIBLE = "infeasible"
    FAILED = "failed"  # the solver gave up, and its notes say why
    UNBOUNDED = "unbounded"  # or "infeasible or unbounded", which the core then settles


class Checkpoint(NamedTuple):
    """A file to resume from and save to, and the fingerprints that it must carry."""

    path: str
    data: str
    problem: str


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
    margin: float = np.inf  # of those, only the ones this close to the best objective are wanted
    cutoff: float = np.inf  # no point above it is wanted. With none under it, say INFEASIBLE
    log: bool = False  # show the solver's own output, on stderr
    solver_options: Mapping[str, Any] = field(default_factory=dict)
    report: Callable[[Progress], None] = lambda progress: None
    tolerance: float = 1e-6  # how far from whole an integer column may be, down to 1e-9
    checkpoint: Checkpoint | None = None
    cluster: Any = None  # a `distributed.Client`
    forecast: bool = False  # someone is watching, so `Progress.seconds_left` is worth some work
    stop_if_hopeless: bool = False  # the user set no limit, so give up on a proof that is far off
    threads_now: Callable[[], float] = lambda: np.inf  # fewer, while other solves share the cores
    spare: float = 0.0  # the limit's last seconds, better left unused if a proof is out of reach

    def after(self, seconds: float, nodes: int = 0) -> Self:
        """The same settings, with what is left of the limits."""
        node_limit = None if self.node_limit is None else max(self.node_limit - nodes, 0)
        return replace(self, time_limit=max(self.time_limit - seconds, 0.0), node_limit=node_limit)


@dataclass(frozen=True, eq=False)
class Solution:
    """Why a solve ended, its best point if any, and its bound: three separate facts."""

    termination: Termination
    x: Floats | None = None
    bound: float = -np.inf  # on the model's objective, its constant included
    nodes: int | None = None
    fits: int | None = None
    cuts: int = 0  # that separation added, in a callback or in a loop, but not the solver's own
    root_bound: float = -np.inf  # what was proven before any branching
    runners_up: tuple[Floats, ...] = ()  # the next best points, when `Settings.top` asks for them
    outside_bound: float = -np.inf  # on every point but `x` and the runners-up
    notes: tuple[str, ...] = ()
    lowerings: tuple[str, ...] = ()  # those that the model went through
    relaxation: Model | None = None  # the last model that a loop of cuts solved
    load_seconds: float = 0.0  # rewriting the model and handing it to the library
    solve_seconds: float = 0.0
    workers: int | None = None  # the most that `Settings.cluster` had at one time
    rough: Floats | None = None  # a point that breaks the model, but whose subset is worth a refit


@dataclass(frozen=True)
class Solver:
    """A solver that a back end reaches, and what it adds to the back end's own declarations."""

    name: str
    requires: tuple[str, ...] = ()
    install: str = ""
    constructs: Constructs = frozenset()
    capabilities: frozenset[Capability] = frozenset()


class Backend(OptionSet):
    """Solves a Model, and knows no statistics. Its fields are its options."""

    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()  # modules that must be importable
    install: ClassVar[str] = ""  # the command that installs them
    constructs: ClassVar[Constructs] = frozenset()
    capabilities: ClassVar[frozenset[Capability]] = frozenset()
    solvers: ClassVar[tuple[Solver, ...]] = ()  # the first is the default
    subsets_only: ClassVar[bool] = False  # it is a search of its own, and no general solver

    @classmethod
    def solver(cls, name: str | None = None) -> Solver:
        """The named or default solver, with all that the back end takes and does through it."""
        choices = {solver.name.lower(): solver for solver in cls.solvers or (Solver(cls.name),)}
        chosen = choices.get(name.lower()) if name else next(iter(choices.values()))
        if chosen is None:
            raise unknown_name(f"{cls.name} solver", name, choices)
        return replace(
            chosen,
            constructs=cls.constructs | chosen.constructs,
            capabilities=cls.capabilities | chosen.capabilities,
        )

    def version(self, solver: str | None) -> str | None:
        """The solver's own name and version, such as "HiGHS 1.16.1"."""
        return None

    def load(self, model: Model, settings: Settings) -> Any:
        """The model as the library's own object, not yet solved."""
        raise PluginError(f"The back end {self.name!r} has no model object of its own.")

    def read(self, loaded: Any, model: Model) -> list[float | None] | None:
        """The columns' values in what `load` gave, after a user's own solve, or else None."""
        raise PluginError(f"The back end {self.name!r} cannot read a solution from its own object.")

    def prepare(self) -> None:
        """Import libraries and compile kernels. It runs before the clock starts."""

    @abstractmethod
    def solve(self, model: Model, settings: Settings) -> Solution:
        """Minimise a model that holds only this back end's `constructs`.

        Ctrl-C should end the solve with `Termination.INTERRUPTED` and the best point so far.
        """


class MilpBackend(Backend):
    """A back end over a MILP library. Loading is timed, and counts against the time limit."""

    @abstractmethod
    def load(self, model: Model, settings: Settings) -> Any:
        """The model as the library's own object, not yet solved."""

    @abstractmethod
    def run(self, loaded: Any, model: Model, settings: Settings) -> Solution:
        """Apply the settings to what `load` returned, solve it, and read the answer."""

    def solve(self, model: Model, settings: Settings) -> Solution:
        began = time.perf_counter()
        with collector_paused():
            loaded = self.load(model, settings)
        loading = time.perf_counter() - began
        solution = self.run(loaded, model, settings.after(loading))
        loading += solution.load_seconds
        solving = time.perf_counter() - began - loading
        return replace(solution, load_seconds=loading, solve_seconds=solving)
