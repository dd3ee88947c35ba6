"""What the workers of one search share: open nodes, incumbents and counts, and so its bound."""

import threading
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from exactlogit.numerics import TIE, Candidate, SubsetProblem
from exactlogit.numerics.kernels import BANNED, FREE
from exactlogit.plugin import Settings, Termination
from exactlogit_backends.native.proof.incumbents import Incumbents
from exactlogit_backends.native.proof.pool import Node, NodePool


class Counts(NamedTuple):
    nodes: int = 0
    fits: int = 0
    tie_nodes: int = 0  # those of the nodes that could only tie


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A search at one moment. It is what a checkpoint holds, and what a cluster passes around.

    Every subset is in an open node, or is an incumbent, or is covered by `passed_over`.
    """

    open_nodes: list[Node]
    incumbents: list[Candidate] = field(default_factory=list)
    settled: float = np.inf  # a lower bound on every subset outside the open nodes
    passed_over: float = np.inf  # and on those of them that are not incumbents
    counts: Counts = field(default_factory=Counts)
    first: list[Candidate] = field(default_factory=list)  # the incumbents before the first node

    @classmethod
    def at_root(cls, problem: SubsetProblem, top: int) -> Self:
        """Everything is free, but for constants that no row asks for: they could only ever tie."""
        useful = np.zeros(problem.n_variables + 1, bool)
        useful[problem.owner[problem.design.columns.any(axis=1)]] = True
        useful[problem.rows.indices[problem.rows.data < 0]] = True
        useful |= top > 1 or problem.is_refined
        labels = np.where(useful[:-1], FREE, BANNED).astype(np.int32)
        return cls([Node(labels, 0.0, 0.0)])


class SearchState:
    def __init__(
        self, problem: SubsetProblem, settings: Settings, start: Snapshot, depth_first: bool = False
    ) -> None:
        self.problem, self._settings = problem, settings
        self.pool = NodePool(start.open_nodes, depth_first)
        self.incumbents = Incumbents(problem, settings)
        self.counts = Counts()
        self.first = start.first
        self.halt = np.zeros(1, bool)
        self.stop_reason: Termination | None = None
        self._settled = np.inf
        self._last: Snapshot | None = None
        self._lock = threading.Lock()
        self.absorb(start)
        # A wider gap than the saved search's must not take back what that had proven.
        self._inherited = min(self._still_open(), start.settled)
        self._nodes_left = np.inf if settings.node_limit is None else settings.node_limit
        self._last_node = self.counts.nodes + self._nodes_left

    def bound(self) -> float:
        """Every subset is in an open node, was pruned above the cutoff, or was fitted as a leaf."""
        proven = max(min(self._still_open(), self._closed_bound()), self._inherited)
        return min(proven, self.incumbents.objective - TIE)

    def outside_bound(self) -> float:
        """The same, for every subset that is not among the incumbents."""
        return min(self._still_open(), self.incumbents.passed_over)

    def snapshot(self) -> Snapshot:
        """Consistent while the workers run.

        A worker records what a node led to before it lets go of the node, and the open nodes are
        read first. So whatever is missing from them is covered by what is read afterwards.
        """
        open_nodes, ranked = self.pool.open_nodes(), self.incumbents.ranked
        bounds = self._closed_bound(), self.incumbents.passed_over
        now = Snapshot(open_nodes, ranked, *bounds, self.counts, self.first)
        return self._last or now

    def detached(self) -> "SearchState":
        """A copy of a stopped search, which workers that are still running cannot change."""
        copy = SearchState(self.problem, self._settings, self.snapshot())
        copy.stop_reason, copy._inherited = self.stop_reason, self._inherited
        return copy

    def absorb(self, other: Snapshot) -> None:
        """Take over all that another search has settled. Its open nodes are the caller's job."""
        for found in other.incumbents:
            self.incumbents.offer(found)
        self.incumbents.passed_over = min(self.incumbents.passed_over, other.passed_over)
        self.settle(other.settled)
        self.count(other.counts)

    def settle(self, bound: float) -> None:
        """Record a lower bound on subsets that leave the open nodes without being pruned."""
        with self._lock:
            self._settled = min(self._settled, bound)

    def settle_leaf(self, leaf: Candidate) -> bool:
        """Record the fit of a leaf. True if it is the new best."""
        self.settle(leaf.bound)
        return self.incumbents.offer(leaf)

    def reserve_nodes(self, wanted: int) -> int:
        """Reserve nodes under the node limit, and end the search once all are visited."""
        if self.counts.nodes >= self._last_node:
            self.stop(Termination.NODE_LIMIT)
        with self._lock:
            granted = int(min(wanted, self._nodes_left))
            self._nodes_left -= granted
            return granted

    def release_nodes(self, unused: int) -> None:
        with self._lock:
            self._nodes_left += unused

    def count(self, done: Counts) -> None:
        self.incumbents.spend_on_ties(done.tie_nodes)
        with self._lock:
            self.counts = Counts(*map(sum, zip(self.counts, done, strict=True)))

    def stop(self, reason: Termination | None = None) -> None:
        """Halting cuts fits short, and their weak bounds must not outlive this run."""
        self.stop_reason = self.stop_reason or reason
        with self._lock:
            self._last = self._last or self.snapshot()
        self.halt[0] = True
        self.pool.close()

    def _still_open(self) -> float:
        return self.problem.constant + self.problem.multiplier * self.pool.lowest_bound()

    def _closed_bound(self) -> float:
        return min(self.incumbents.cutoff, self._settled)


def without_margins(found: list[Candidate]) -> list[Candidate]:
    """Candidates that are small enough to send: only a local search reads their margins."""
    return [replace(each, fit=replace(each.fit, margin=np.empty(0))) for each in found]
