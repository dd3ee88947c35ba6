"""One thread's dive below a node: the Python face of the tree's kernels."""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import Design, Fitter, SubsetProblem
from exactlogit.numerics.kernels import BETA, FITS, FREE, GRAMS
from exactlogit.plugin import Bools, Floats, SparseRows
from exactlogit_backends.native.bounds.anchors import Anchors
from exactlogit_backends.native.bounds.screening import Screening
from exactlogit_backends.native.frontier import Node, NodeTable
from exactlogit_backends.native.kernels.blocks import Chooser
from exactlogit_backends.native.kernels.stack import BOTTOM, NO_MODEL, NODES, TIE_NODES, TOP
from exactlogit_backends.native.kernels.state import Tree
from exactlogit_backends.native.kernels.tree import (
    FULL,
    LEAF,
    WANTS_MINORANT,
    WANTS_SCREENING,
    Patience,
    explore,
)
from exactlogit_backends.native.strategy import Strategy

TURN_FITS = 4000  # a dive of this many fits' work makes the cold start of the next one negligible


class Slice(NamedTuple):
    """What one call of `Explorer.run` did."""

    nodes: int
    tie_nodes: int
    full: bool  # the stack has no room left, so its nodes must be given away
    leaf: tuple[Bools, Floats] | None  # a subset that no bound rules out, and its coefficients


class Explorer:
    def __init__(
        self, problem: SubsetProblem, strategy: Strategy, goal: Floats, halt: Bools
    ) -> None:
        chooser = Chooser.of(problem.n_variables, strategy.selector, strategy.branching)
        self._tree = Tree.of(problem, chooser, goal, halt)
        self._stack = self._tree.stack
        self._fitter = Fitter(problem.design, halt)
        self._anchors = Anchors(problem, self._tree, self._fitter)
        self._screening = Screening(problem, self._tree, halt)
        self._loaded_at = 0.0

    @property
    def fits(self) -> int:
        return int(self._tree.work.tally[FITS]) + self._fitter.fits + self._screening.fitter.fits

    @property
    def depth(self) -> int:
        """The number of open nodes held."""
        return int(self._stack.counts[TOP] - self._stack.counts[BOTTOM]) + 1

    @property
    def has_dived_long(self) -> bool:
        return self._work_done() - self._loaded_at > TURN_FITS * (1 + self._anchors.gram_work)

    def load(self, node: Node) -> None:
        stack, self._loaded_at = self._stack, self._work_done()
        stack.counts[BOTTOM] = stack.counts[TOP] = 0
        stack.labels[0], stack.loss_bound[0], stack.paid[0], stack.relaxed_bound[0] = node[:4]
        stack.model[0], stack.born[0], stack.screened[0] = (
            NO_MODEL,
            self._loaded_at,
            self._loaded_at,
        )
        if self._screening.applies:
            self._screening.screen()
        if node.minorant:
            self._anchors.place(node.minorant)
        elif self._anchors.eager:
            self._anchors.renew()

    def run(self, budget: int) -> Slice:
        """Visit at most `budget` nodes."""
        stack, before, leaf = self._stack, self._stack.counts.copy(), None
        patience = Patience(*self._anchors.patience, self._screening.patience)
        event = explore(self._tree, budget, self._anchors.gram_work, patience)
        if event == WANTS_SCREENING:
            self._screening.screen()
            stack.screened[stack.counts[TOP]] = self._work_done()
        elif event == WANTS_MINORANT:
            self._anchors.renew()
            stack.born[stack.counts[TOP]] = self._work_done()
        elif event == LEAF:
            selected = stack.labels[stack.counts[TOP] + 1] > FREE
            leaf = selected, self._tree.scratch.values[BETA].copy()
        done = (stack.counts - before).tolist()
        return Slice(done[NODES], done[TIE_NODES], event == FULL, leaf)

    def give_away(self, count: int) -> list[Node]:
        """Remove nodes from the bottom of the stack, where the largest subtrees are."""
        stack, bottom = self._stack, self._stack.counts[BOTTOM]
        stack.counts[BOTTOM] += count
        return [
            Node(
                stack.labels[level].copy(),
                float(stack.loss_bound[level]),
                float(stack.paid[level]),
                float(stack.relaxed_bound[level]),
                self._anchors.at(level),
            )
            for level in range(bottom, bottom + count)
        ]

    def held(self) -> NodeTable | None:
        """A copy of the open nodes, if there are any."""
        stack = self._stack
        levels = slice(stack.counts[BOTTOM], stack.counts[TOP] + 1)
        bounds = np.array(
            [stack.loss_bound[levels], stack.paid[levels], stack.relaxed_bound[levels]]
        )
        return NodeTable(stack.labels[levels].copy(), bounds) if self.depth else None

    def keep_one_child(self, takes_block: bool) -> None:
        """Of the two nodes that a branching has left, forget one. This is for sampling only."""
        if takes_block:
            self._stack.counts[BOTTOM] += 1
        else:
            self._stack.counts[TOP] -= 1

    def _work_done(self) -> float:
        return self._stack.counts[NODES] + self._anchors.gram_work * self._tree.work.tally[GRAMS]


def load_kernels() -> None:
    """Compile the search, or load it from the cache, by running it for no nodes."""
    one, none = np.ones(1), np.empty(0)
    design = Design.of(np.ones((1, 1)), one, one, one)
    rows = SparseRows.stack([])
    problem = SubsetProblem(design, np.array([-1]), one, one, none, 0.0, 1.0, rows, none)
    Explorer(problem, Strategy(), np.zeros(3), np.zeros(1, bool)).run(0)
