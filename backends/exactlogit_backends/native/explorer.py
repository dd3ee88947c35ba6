"""One thread's stack of nodes and scratch memory, and the Python face of the tree's kernels."""

import numpy as np

from exactlogit.numerics import FITS, Design, SubsetProblem, Workspace
from exactlogit.plugin import Bools, Floats, SparseRows
from exactlogit_backends.native.blocks import NO_MODEL, Chooser
from exactlogit_backends.native.frontier import Node
from exactlogit_backends.native.node import FREE, Slots, Space
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tableau import Tableaus
from exactlogit_backends.native.tree import BOTTOM, NODES, TIE_NODES, TOP, Scratch, Stack, explore

TABLEAU_BYTES = 256e6
DEPTH_RANGE = (2, 128)
TUNE = np.array(
    [
        0.43,
        0.0,
        0.05,
        0.0,
        0.05,
        0.5,
        9.0,
        0.0,
        0.9,
        0.9,
        1.0,
        0.1,
        1.0,
        1.0,
        1.0,
        0.9,
        0.1,
        0.1,
        0,
        0,
        0,
        0,
        0,
        0,
    ]
)


class Explorer:
    def __init__(
        self, problem: SubsetProblem, strategy: Strategy, goal: Floats, halt: Bools
    ) -> None:
        columns, variables = len(problem.owner), problem.n_variables
        depth = int(np.clip(min(TABLEAU_BYTES / (16 * columns**2), variables + 2), *DEPTH_RANGE))
        self._work = Workspace.of(problem.design, columns, halt)
        self._stack = Stack(
            np.zeros((depth, variables), np.int32),
            np.zeros(depth),
            np.zeros(depth),
            np.full((depth, 2), -1),
            np.zeros(4, np.int64),
        )
        self._scratch = Scratch(
            np.zeros(columns, bool), np.zeros(columns, bool), np.zeros((3, columns))
        )
        self._arguments = (
            problem.design,
            self._work,
            Space.of(problem),
            self._stack,
            Tableaus.with_room_for(2 * depth + 2, columns),
            Slots.with_room_for(variables),
            Chooser(
                np.zeros(variables, bool),
                np.zeros(variables),
                np.zeros(variables),
                0,
                1 if strategy.branching == "single" else variables,
                TUNE,
            ),
            self._scratch,
            goal,
        )

    @property
    def fits(self) -> int:
        return int(self._work.tally[FITS])

    @property
    def depth(self) -> int:
        return int(self._stack.counts[TOP] - self._stack.counts[BOTTOM]) + 1

    def load(self, node: Node) -> None:
        stack = self._stack
        stack.labels[0], stack.loss_bound[0], stack.paid[0] = node
        stack.model[0] = NO_MODEL
        stack.counts[BOTTOM] = stack.counts[TOP] = 0

    def run(self, budget: int) -> tuple[int, int, int]:
        """Visit up to `budget` nodes. Returns why it stopped, the nodes, and those that only tie."""
        counts = self._stack.counts
        counts[NODES] = counts[TIE_NODES] = 0
        event = explore(*self._arguments, budget)
        return event, int(counts[NODES]), int(counts[TIE_NODES])

    def leaf(self) -> tuple[Bools, Floats]:
        """The subset that `run` stopped at, and its coefficients."""
        stack = self._stack
        return stack.labels[stack.counts[TOP] + 1] > FREE, self._scratch.values[0].copy()

    def give_away(self, count: int) -> list[Node]:
        """Remove nodes from the bottom of the stack, where the largest subtrees are."""
        stack, bottom = self._stack, self._stack.counts[BOTTOM]
        stack.counts[BOTTOM] += count
        return [
            Node(
                stack.labels[level].copy(), float(stack.loss_bound[level]), float(stack.paid[level])
            )
            for level in range(bottom, bottom + count)
        ]

    def lowest_bound(self) -> float | None:
        stack = self._stack
        levels = slice(stack.counts[BOTTOM], stack.counts[TOP] + 1)
        return float((stack.loss_bound[levels] + stack.paid[levels]).min()) if self.depth else None


def load_kernels() -> None:
    """Compile the search, or load it from the cache, by running it for no nodes."""
    one, none = np.ones(1), np.empty(0)
    design = Design.of(np.ones((1, 1)), one, one, one)
    problem = SubsetProblem(
        design, np.array([-1]), one, one, none, 0.0, 1.0, SparseRows.stack([]), none
    )
    Explorer(problem, Strategy(), np.zeros(4), np.zeros(1, bool)).run(0)
