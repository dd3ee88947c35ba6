"""Enforces links that have no usable big-M by branching on their z outside the solver.

A node is the model without those links, and with some of their z fixed. It is a relaxation, so
its bound holds. Only the links that a node's best point breaks are branched on.
"""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from exactlogit.arrays import Floats, Ints
from exactlogit.ir.check import if_feasible
from exactlogit.ir.constructs import Links
from exactlogit.ir.model import Model
from exactlogit.lowering.cuts import Solves
from exactlogit.plugins.backend import ABSOLUTE_GAP, Progress, Settings, Solution, Termination
from exactlogit.plugins.lowering import Loop, Solve

_STOPS = (Termination.TIME_LIMIT, Termination.NODE_LIMIT, Termination.INTERRUPTED)


class LinksToBranching(Loop):
    """Branches on z outside the solver, which needs no bound on beta."""

    name, construct, order = "link to branching", Links, 500

    def solve(self, model: Model, settings: Settings, inner: Solve) -> Solution:
        return _Branching(model, Links.joined(model.all(Links)), settings, inner).solve()


@dataclass(frozen=True)
class _Node:
    on: tuple[int, ...] = ()  # columns of z fixed to 1
    off: tuple[int, ...] = ()
    bound: float = -np.inf


@dataclass
class _Branching:
    """A depth-first search over the z of `links`, which are all the links of `model`."""

    model: Model
    links: Links
    settings: Settings
    inner: Solve
    _open: list[_Node] = field(default_factory=lambda: [_Node()])
    _closed_bound: float = np.inf
    _best: Floats | None = None
    _objective: float = np.inf
    _nodes: int = 0
    _solves: Solves = field(default_factory=Solves)

    def solve(self) -> Solution:
        self._offer(self.model.start)
        try:
            termination = self._search()
        except KeyboardInterrupt:
            termination = Termination.INTERRUPTED
        total = self._solves.summed(termination, self._best, self._bound())
        return replace(total, nodes=self._nodes)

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
            solution = self._solve_node(node, time.perf_counter() - began)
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

    def _solve_node(self, node: _Node, spent: float) -> Solution:
        model = self._relaxation(node)
        settings = replace(self.settings.after(spent, self._nodes), report=self._report_from_node)
        solution = self.inner(replace(model, start=if_feasible(model, self._best)), settings)
        self._nodes += max(solution.nodes or 0, 1)
        self._solves.add(solution)
        self._offer(solution.x)
        return solution

    def _relaxation(self, node: _Node) -> Model:
        lower, upper = self.model.lower.copy(), self.model.upper.copy()
        zero = np.r_[node.off, self.links.beta[np.isin(self.links.z, node.off)]].astype(int)
        lower[zero], upper[zero] = np.maximum(lower[zero], 0), np.minimum(upper[zero], 0)
        lower[list(node.on)] = 1
        return replace(self.model.without(Links), lower=lower, upper=upper)

    def _to_branch_on(self, node: _Node, solution: Solution) -> Ints:
        """The z of the broken links, the largest coefficient first."""
        if solution.termination is Termination.UNBOUNDED:
            return np.setdiff1d(self.links.z, node.on + node.off)[:1]
        if solution.x is None:
            return np.empty(0, np.int64)
        order = np.argsort(-abs(solution.x[self.links.beta]), kind="stable")
        z = self.links.z[order[self.links.broken(solution.x)[order]]]
        return np.array([j for j in dict.fromkeys(z) if j not in node.on + node.off], np.int64)

    def _settle(self, bound: float, children: list[_Node]) -> None:
        if not children:
            self._closed_bound = min(self._closed_bound, bound)
        self._open[-1:] = children

    def _offer(self, x: Floats | None) -> None:
        x = if_feasible(self.model, x)
        if x is not None and (objective := self.model.objective(x)) < self._objective:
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


def _children(node: _Node, z: list[int]) -> list[_Node]:
    """Split on which of z is the first to be 1. "None is" goes on top: it yields a point."""
    if not z:
        return []
    first_on = [
        _Node((*node.on, column), (*node.off, *z[:position]), node.bound)
        for position, column in enumerate(z)
    ]
    return [*reversed(first_on), _Node(node.on, (*node.off, *z), node.bound)]
