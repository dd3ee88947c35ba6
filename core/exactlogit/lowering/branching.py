"""Enforces links that have no usable big-M by branching on their z outside the solver.

A node is the model without those links, and with some of their z fixed. It is a relaxation, so
its bound holds. Only the links that a node's best point breaks are branched on.
"""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from exactlogit.arrays import Floats, Ints
from exactlogit.ir.check import broken_links, linear_objective, violation
from exactlogit.ir.model import Links, Model
from exactlogit.lowering.checked import solve_checked, with_known_point
from exactlogit.plugins.backend import (
    ABSOLUTE_GAP,
    Backend,
    Progress,
    Settings,
    Solution,
    Termination,
)

_STOPS = (Termination.TIME_LIMIT, Termination.NODE_LIMIT, Termination.INTERRUPTED)


@dataclass(frozen=True)
class _Node:
    on: tuple[int, ...] = ()  # columns of z fixed to 1
    off: tuple[int, ...] = ()
    bound: float = -np.inf


@dataclass
class LinkBranching:
    """A depth-first search over the z of `links`, which are all the links of `model`."""

    model: Model
    links: Links
    backend: Backend
    settings: Settings
    _open: list[_Node] = field(default_factory=lambda: [_Node()])
    _closed_bound: float = np.inf
    _best: Floats | None = None
    _objective: float = np.inf
    _nodes: int = 0
    _loading: float = 0.0
    _notes: tuple[str, ...] = ()

    def solve(self) -> Solution:
        self._offer(self.model.start)
        try:
            termination = self._search()
        except KeyboardInterrupt:
            termination = Termination.INTERRUPTED
        return Solution(
            termination,
            self._best,
            self._bound(),
            self._nodes,
            notes=tuple(dict.fromkeys(self._notes)),
            load_seconds=self._loading,
        )

    def _search(self) -> Termination:
        began, limit = time.perf_counter(), self.settings.node_limit
        while self._open:
            # A node stays open until it is settled, so that a stop at any moment leaves a bound.
            node = self._open[-1]
            if self._is_pruned(node.bound):
                self._settle(node.bound, [])
                continue
            if limit is not None and self._nodes >= limit:
                return Termination.NODE_LIMIT
            solution = self._solve_node(node, self.settings.after(time.perf_counter() - began))
            node = self._open[-1] = replace(node, bound=max(node.bound, solution.bound))
            if solution.termination in _STOPS:
                return solution.termination
            undecided = self._to_branch_on(node, solution)
            if solution.termination is Termination.UNBOUNDED and not len(undecided):
                return Termination.UNBOUNDED
            self._settle(node.bound, _children(node, undecided.tolist()))
            self.settings.report(Progress(self._objective, self._bound(), self._nodes))
        if self._bound() == np.inf:
            return Termination.INFEASIBLE
        return Termination.FAILED if self._best is None else Termination.SOLVED

    def _solve_node(self, node: _Node, settings: Settings) -> Solution:
        model = self._relaxation(node)
        start = self._best if self._is_feasible(model, self._best) else None
        left = None if settings.node_limit is None else settings.node_limit - self._nodes
        settings = replace(settings, node_limit=left, report=self._report_from_node)
        solution = solve_checked(replace(model, start=start), self.backend, settings)
        solution = with_known_point(solution, model, start)
        self._nodes += max(solution.nodes or 0, 1)
        self._loading += solution.load_seconds
        self._notes += solution.notes
        self._offer(solution.x)
        return solution

    def _relaxation(self, node: _Node) -> Model:
        lower, upper = self.model.lower.copy(), self.model.upper.copy()
        zero = np.r_[node.off, self.links.beta[np.isin(self.links.z, node.off)]].astype(int)
        lower[zero], upper[zero] = np.maximum(lower[zero], 0), np.minimum(upper[zero], 0)
        lower[list(node.on)] = 1
        return replace(self.model, lower=lower, upper=upper, links=None)

    def _to_branch_on(self, node: _Node, solution: Solution) -> Ints:
        """The z of the broken links, the largest coefficient first."""
        if solution.termination is Termination.UNBOUNDED:
            return np.setdiff1d(self.links.z, node.on + node.off)[:1]
        if solution.x is None:
            return np.empty(0, np.int64)
        order = np.argsort(-abs(solution.x[self.links.beta]), kind="stable")
        z = self.links.z[order[broken_links(self.links, solution.x)[order]]]
        return np.array([j for j in dict.fromkeys(z) if j not in node.on + node.off], np.int64)

    def _settle(self, bound: float, children: list[_Node]) -> None:
        if not children:
            self._closed_bound = min(self._closed_bound, bound)
        self._open[-1:] = children

    def _offer(self, x: Floats | None) -> None:
        if x is not None and self._is_feasible(self.model, x):
            objective = linear_objective(self.model, x)
            if objective < self._objective:
                self._best, self._objective = x, objective

    def _report_from_node(self, progress: Progress) -> None:
        nodes = self._nodes + (progress.nodes or 0)
        self.settings.report(Progress(self._objective, self._bound(), nodes))

    def _is_pruned(self, bound: float) -> bool:
        if self._best is None:
            return False
        allowed = max(ABSOLUTE_GAP, self.settings.gap * abs(self._objective))
        return bound >= self._objective - allowed

    def _bound(self) -> float:
        return min(self._closed_bound, self._objective, *(node.bound for node in self._open))

    @staticmethod
    def _is_feasible(model: Model, x: Floats | None) -> bool:
        return x is not None and violation(model, x) is None


def _children(node: _Node, z: list[int]) -> list[_Node]:
    """Split on which of z is the first to be 1. "None is" goes on top: it yields a point."""
    if not z:
        return []
    first_on = [
        _Node((*node.on, column), (*node.off, *z[:position]), node.bound)
        for position, column in enumerate(z)
    ]
    return [*reversed(first_on), _Node(node.on, (*node.off, *z), node.bound)]
