"""One worker's depth-first search below a node: the Python face of the tree's kernels."""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import SubsetProblem
from exactlogit.numerics.kernels import BETA, FITS, FREE, GRAMS
from exactlogit.plugin import Bools, Floats, require_memory
from exactlogit_backends.native.proof.apply import apply_minorant
from exactlogit_backends.native.proof.bounds.minorant import Minorant
from exactlogit_backends.native.proof.pool import Node, NodeTable
from exactlogit_backends.native.proof.prover import Prover, gap_at_top
from exactlogit_backends.native.proof.stack import BOTTOM, NO_MINORANT, NODES, TIE_NODES, TOP
from exactlogit_backends.native.steering.state import (
    FLIP_BOUND,
    LAST_PICKS_BOUND,
    PERSPECTIVE_BOUND,
    Steering,
    tableau_at,
)
from exactlogit_backends.native.steering.tableau import KINDS, MINORANT, NO_MODEL
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.explore import FULL, LEAF, WANTS_BOUND, WANTS_ROOM, explore
from exactlogit_backends.native.tree.relaxed import KERNEL, RelaxedTree, smallest_problem
from exactlogit_backends.native.tree.schedules import (
    NEVER,
    ROWS_A_NODE,
    FlipSchedule,
    LastPicksSchedule,
    MinorantSchedule,
    PerspectiveSchedule,
    Schedule,
)

TABLEAU_BYTES = 256e6  # a stack too shallow for its search spills into the node pool
DEPTH_RANGE = (3, 128)
FIRST_WIDTH = 1024  # columns; the square arrays are widened once a node needs more
SAMPLING_GAIN = 4
TURN_FITS = 4000  # a dive of this many fits' work makes the cold start of the next one negligible


class Slice(NamedTuple):
    """What one call of `Dive.run` did."""

    nodes: int
    tie_nodes: int
    full: bool  # the stack has no room left, so its nodes must be given away
    leaf: tuple[Bools, Floats] | None  # a subset that no bound rules out, and its coefficients


class Dive:
    def __init__(
        self, problem: SubsetProblem, strategy: Strategy, cutoffs: Floats, halt: Bools
    ) -> None:
        problem = problem.for_bounds
        columns, rows = problem.design.columns.shape
        depth = int(np.clip(TABLEAU_BYTES / (8 * KINDS * columns**2), *DEPTH_RANGE))
        self._width = min(columns, FIRST_WIDTH)
        self._prover = Prover.of(problem, cutoffs, halt, depth, self._width)
        self._steering = Steering.of(problem, strategy, depth, self._width)
        self._stack = self._prover.stack
        self._problem, self._forced = problem, strategy.all_bounds
        self._flips = FlipSchedule(problem, halt, self._forced)
        self._schedules: list[Schedule] = [  # in the order of their numbers
            PerspectiveSchedule(problem, halt),
            LastPicksSchedule(problem, halt, self._forced),
            self._flips,
            MinorantSchedule(problem, halt),
        ]
        self._minorants: dict[int, Minorant] = {}  # by level
        sampled = len(problem.design.sample.row) > 0
        self._gram_work = rows / ROWS_A_NODE / (SAMPLING_GAIN if sampled else 1)
        self._loaded_at = 0.0
        self._unasked: list[int] = []  # the bounds that every node gets without asking
        if self._forced:  # a minorant serves a whole subtree, and so keeps its schedule
            self.apply_at_every_node(PERSPECTIVE_BOUND, LAST_PICKS_BOUND, FLIP_BOUND)
        self._may_relax = RelaxedTree.applies_to(problem)
        self._relaxed: RelaxedTree | None = None

    @property
    def fits(self) -> int:
        dear = sum(schedule.fitter.fits for schedule in self._schedules)
        return int(self._prover.work.tally[FITS]) + dear

    @property
    def depth(self) -> int:
        """The number of open nodes held."""
        return int(self._stack.counts[TOP] - self._stack.counts[BOTTOM]) + 1

    @property
    def is_long(self) -> bool:
        return self._work_done() - self._loaded_at > TURN_FITS * (1 + self._gram_work)

    @property
    def trusts_flips(self) -> bool:
        return self._flips.is_trusted

    def apply_at_every_node(self, *bounds: int) -> None:
        """Put these bounds outside their schedules, if they suit the problem."""
        suited = {bound for bound in bounds if self._schedules[bound].patience != NEVER}
        self._unasked = sorted({*self._unasked, *suited})

    def load(self, node: Node) -> None:
        stack, self._loaded_at = self._stack, self._work_done()
        stack.counts[BOTTOM] = stack.counts[TOP] = 0
        stack.labels[0], stack.loss_bound[0], stack.paid[0], stack.relaxed_bound[0] = node[:4]
        stack.minorant[0] = NO_MINORANT
        self._steering.model[0], self._steering.since[:, 0] = NO_MODEL, self._loaded_at
        if node.minorant:
            self._place(node.minorant)
        for bound, schedule in enumerate(self._schedules):
            if schedule.begins_with(node) and not self._is_relaxed:
                self._apply(bound)
        if self._may_relax:
            self._choose_tree()

    def run(self, budget: int) -> Slice:
        """Visit at most `budget` nodes."""
        stack, before, leaf = self._stack, self._stack.counts.copy(), None
        for bound in self._unasked if budget else ():
            self._apply(bound)
        event, detail = self._explore(min(budget, 1) if self._unasked else budget)
        if event == WANTS_BOUND:
            self._apply(detail)
        elif event == WANTS_ROOM:
            self._make_room(detail)
        elif event == LEAF:
            leaf = stack.labels[stack.counts[TOP] + 1] > FREE, self._prover.values[BETA].copy()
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
                self._minorants.get(stack.minorant[level]),
            )
            for level in range(bottom, bottom + count)
        ]

    def held(self) -> NodeTable | None:
        """A copy of the open nodes, if there are any."""
        stack = self._stack
        levels = slice(stack.counts[BOTTOM], stack.counts[TOP] + 1)
        bounds = [stack.loss_bound[levels], stack.paid[levels], stack.relaxed_bound[levels]]
        return NodeTable(stack.labels[levels].copy(), np.array(bounds)) if self.depth else None

    def keep_one_child(self, takes_block: bool) -> None:
        """Of the two nodes that a branching has left, forget one. This is for sampling only."""
        if takes_block:
            self._stack.counts[BOTTOM] += 1
        else:
            self._stack.counts[TOP] -= 1

    @property
    def _is_relaxed(self) -> bool:
        return self._relaxed is not None and (self._forced or KERNEL.is_ready())

    def _choose_tree(self) -> None:
        """Once, at the first node that has a gap to judge by."""
        if self._forced or 0 < gap_at_top(self._prover) < np.inf:
            self._may_relax = False
            if self._forced or RelaxedTree.pays_at_top(self._problem, self._prover):
                self._relaxed = RelaxedTree(self._problem, len(self._stack.labels), self._width)

    def _explore(self, budget: int) -> tuple[int, int]:
        if self._relaxed and self._is_relaxed:
            return self._relaxed.explore(self._prover, budget), 0
        singly = (self.trusts_flips or FLIP_BOUND in self._unasked) and not self._forced
        steering = self._steering.branching_singly() if singly else self._steering
        patience = np.array([schedule.patience for schedule in self._schedules])
        patience[self._unasked] = np.inf
        return explore(self._prover, steering, budget, self._width, self._gram_work, patience)

    def _apply(self, bound: int) -> None:
        self._steering.since[bound, self._stack.counts[TOP]] = self._work_done()
        is_open = gap_at_top(self._prover) >= 0
        if is_open and (minorant := self._schedules[bound].apply(self._prover, self._steering)):
            self._place(minorant)

    def _place(self, minorant: Minorant) -> None:
        """Make the minorant the top node's, and a copy of it the source of both its tableaus."""
        self._make_room(len(minorant.columns))
        level = self._stack.counts[TOP]
        apply_minorant(self._prover, minorant)
        self._minorants[level] = minorant
        self._steering.model[level] = number = tableau_at(level, MINORANT)
        self._steering.tableaus.copy_minorant(number, minorant)

    def _make_room(self, columns: int) -> None:
        if columns > self._width:
            width = min(max(columns, 3 * self._width // 2), len(self._prover.wanted))
            squares = tableau_at(len(self._stack.labels), 0) + len(self._stack.labels) + 2
            what = f"A search that fits {columns:,} columns at once"
            require_memory(8 * squares * width**2, what, "Use fewer columns, or fewer threads.")
            self._prover, self._steering = (
                self._prover.widened(width),
                self._steering.widened(width),
            )
            self._width = width

    def _work_done(self) -> float:
        return self._stack.counts[NODES] + self._gram_work * self._prover.work.tally[GRAMS]


def load_kernels() -> None:
    """Compile the search, or load it from the cache, by running it for no nodes."""
    Dive(smallest_problem(), Strategy(), np.zeros(3), np.zeros(1, bool)).run(0)
