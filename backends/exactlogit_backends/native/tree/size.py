"""Estimates the size of a search tree from random paths down it.

A path that reaches a node with probability p counts 1/p for it, which is unbiased (Knuth, 1975).
The tree is lopsided, and which way depends on the problem, so fair coins would miss most of it.
The odds at each depth are therefore learned from the paths so far.
"""

import random
from collections import defaultdict, deque
from itertools import accumulate, islice

import numpy as np

from exactlogit.numerics import SubsetProblem
from exactlogit.plugin import Bools, Floats
from exactlogit_backends.native.proof.pool import Node
from exactlogit_backends.native.steering.state import FLIP_BOUND, LAST_PICKS_BOUND
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.dive import Dive

LEAST_ODDS = 0.1
POOLING = 3.0  # the odds at one depth lean on those of all depths, by this many depths' worth
PRIOR_PATHS = 30  # the first guess at the odds counts for this many paths
PRIOR_BANS = 4  # about how many blocks a typical path bans, for each `picks` that it takes
FORGOTTEN = 0.2  # the share of paths, the earliest, that had poor odds or a poor incumbent
PATH_RANGE = (30, 10_000)
LARGEST = 1e100


class TreeSize:
    """It explores on its own stack and only reads `cutoffs`, so it cannot change the search."""

    def __init__(
        self,
        problem: SubsetProblem,
        strategy: Strategy,
        root: Node,
        cutoffs: Floats,
        halt: Bools,
        with_flips: bool = False,
    ) -> None:
        self._dive, self._halt = Dive(problem, strategy, cutoffs, halt), halt
        self._dive.load(root)
        (self._root,) = self._dive.give_away(1)  # now with its minorant, if it has one
        self.with_flips = with_flips
        # A path never waits long enough to ask for these, and they can shrink a tree manyfold.
        self._dive.apply_at_every_node(LAST_PICKS_BOUND, *[FLIP_BOUND] * with_flips)
        self._random = random.Random(0)
        self._sizes: deque[float] = deque(maxlen=PATH_RANGE[1])
        # By depth, the nodes seen below the child that bans a block and the one that takes it.
        self._below: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._all_below = [1.0, 1.0]

    @property
    def is_ready(self) -> bool:
        return len(self._sizes) >= PATH_RANGE[0]

    def nodes(self) -> float | None:
        if not self.is_ready:
            return None
        return float(np.mean(list(islice(self._sizes, int(FORGOTTEN * len(self._sizes)), None))))

    def sample(self, picks: int) -> None:
        """Follow one more path from the root. `picks` is the size of the best subset known."""
        self._dive.load(self._root)
        weights, turns, depth = [1.0], [], 0
        while self._branches():
            odds = self._odds_of_taking(depth, picks)
            takes = bool(self._random.random() < odds)
            self._dive.keep_one_child(takes)
            weights.append(min(weights[-1] / (odds if takes else 1 - odds), LARGEST))
            turns.append((depth, takes))
            depth += takes
        *subtrees, size = accumulate(reversed(weights))
        self._sizes.append(size)
        for (depth, takes), subtree in zip(reversed(turns), subtrees, strict=True):
            self._below[depth][takes] += subtree
            self._all_below[takes] += subtree

    def _branches(self) -> bool:
        """Visit the one node held."""
        dive = self._dive
        while not self._halt[0]:
            done = dive.run(1)
            if done.nodes:
                return dive.depth == 2
            if done.full:
                dive.load(*dive.give_away(1))
        return False

    def _odds_of_taking(self, depth: int, picks: int) -> float:
        (banning, taking), pooled = self._below[depth], POOLING / len(self._below)
        taking += pooled * self._all_below[1]
        banning += pooled * self._all_below[0]
        trust = len(self._sizes) / (len(self._sizes) + PRIOR_PATHS)
        odds = trust * taking / (taking + banning) + (1 - trust) * picks / (picks + PRIOR_BANS)
        return min(max(odds, LEAST_ODDS), 1 - LEAST_ODDS)
