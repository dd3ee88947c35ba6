"""The best score of one lattice, by fixing one column's points at a time.

Each column's points are tried outwards from its real value, as in Schnorr and Euchner (1994),
doi:10.1007/BF01581144. The loss is convex, so the first value ruled out on a side ends that side.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.integer_scores.lattice import Lattice, Score
from exactlogit.integer_scores.relaxation import SCALE, Node, Relaxation
from exactlogit.numerics import TIE

TINY = 1e-300
OVERSHOOT = 4.0  # in the distance at which a column's points should just reach the cutoff

# Columns in extreme units can overflow the covariance, which only steers.
quietly = np.errstate(over="ignore", invalid="ignore")


class Best(NamedTuple):
    """The best score that was found, if any, and a bound on every score of the lattice."""

    score: Score | None = None
    loss: float = np.inf
    bound: float = 0.0
    finished: bool = False


class Enumeration:
    """Looks for a score that is at or under `cutoff`, and better than the `known` one."""

    def __init__(self, lattice: Lattice, known: Best, cutoff: float, halt: Bools | None) -> None:
        self._lattice, self._relaxation, self._halt = lattice, Relaxation(lattice, halt), halt
        self._best, self._cutoff = known, min(cutoff, known.loss - TIE)
        self._closed = np.inf  # a bound on the scores that have been dealt with

    @quietly
    def run(self, most_fits: float) -> Best:
        """`most_fits` applies once there is a cutoff, so a first call does find a score."""
        if (self._lattice.fewest > self._lattice.most).any():
            return Best(bound=np.inf, finished=True)
        root = self._root()
        root = root._replace(bound=max(root.bound, self._bound_by_range(root)))
        path: list[Iterator[Node]] = [iter([root])]
        while path:
            is_spent = self._relaxation.fits > most_fits and self._cutoff < np.inf
            if is_spent or (self._halt is not None and self._halt[0]):
                return self._best._replace(bound=root.bound)
            if (node := next(path[-1], None)) is None:
                path.pop()
            elif not len(self._lattice.undecided(node.fixed)):
                self._settle(node)
            elif not self._closes(node):
                path.append(self._children(node))
        return self._best._replace(bound=max(self._closed, root.bound), finished=True)

    @quietly
    def ruled_out_signs(self, stopped: Callable[[], bool]) -> Bools:
        """For a fixed scale: the columns that no score under the cutoff gives positive points,
        and those that none gives negative points."""
        root, scale = self._root(), self._lattice.scale or 0.0
        covariance, real = self._relaxation.covariance(root), _real_points(root)
        distances = scale * np.array([1 - real, real + 1])
        spread = np.sqrt(np.abs(covariance.diagonal()[:SCALE]) * max(self._cutoff - root.loss, 0))
        ruled_out = np.zeros(distances.shape, bool)
        for side, position in np.argwhere(distances > spread).tolist():
            if position and not stopped():
                nearest = self._reach(root, covariance, position, (1, -1)[side])
                ruled_out[side, position] = nearest is None
        return ruled_out[:, 1:]

    def _root(self) -> Node:
        size = len(self._lattice.variable)
        nothing = np.zeros(size), np.zeros(size, bool), np.zeros(size + 1)
        return self._relaxation.fit(*nothing, self._cutoff)

    def _bound_by_range(self, root: Node) -> float:
        """A column that needs points has at least one, so no coefficient is many times its own.

        If the real fit breaks that limit, the best fit that keeps it lies right on it. This
        quickly rules out most subsets whose columns have very different units.
        """
        lattice, sizes = self._lattice, np.abs(root.vector[:SCALE])
        if lattice.scale is not None or not root.bound < self._cutoff < np.inf:
            return 0.0
        reach = np.maximum(-lattice.fewest, lattice.most)[:, None]
        excess = (sizes[:, None] - reach * sizes) * lattice.needs_points(root.points, root.fixed)
        excess[0] = 0.0
        if not (excess > 0).any():
            return 0.0
        variance = np.abs(self._relaxation.covariance(root).diagonal()[:SCALE]) + TINY
        surely = excess / np.sqrt(variance[:, None] + reach**2 * variance)
        large, small = np.unravel_index(surely.argmax(), surely.shape)
        most, bound = math.copysign(reach[large, 0], root.vector[large]), np.inf
        start = np.append(root.vector[:SCALE], sizes[small])
        for one in (1, -1):
            points = root.points.copy()
            points[large], points[small] = most, math.copysign(1, root.vector[small]) * one
            bound = min(bound, self._relaxation.fit(points, points != 0, start, self._cutoff).bound)
            if bound < max(root.loss, self._cutoff):
                return 0.0
        return bound

    def _settle(self, node: Node) -> None:
        self._closed = min(self._closed, node.bound)
        if node.loss <= self._cutoff:
            self._best = Best(self._relaxation.score(node), node.loss)
            self._cutoff = node.loss - TIE

    def _closes(self, node: Node) -> bool:
        """Whether the node is ruled out. The lattice's bound then takes it in."""
        if is_ruled_out := node.bound >= self._cutoff:
            self._closed = min(self._closed, node.bound)
        return is_ruled_out

    def _children(self, node: Node) -> Iterator[Node]:
        """The nodes that fix one more column, the likeliest first."""
        lattice, covariance = self._lattice, self._relaxation.covariance(node)
        position, node = self._choose(node, covariance)
        fewest, most = int(lattice.fewest[position]), int(lattice.most[position])
        above = math.ceil(np.clip(_real_points(node)[position], fewest, most + 1))
        sides = range(above, most + 1), range(above - 1, fewest - 1, -1)
        walks = [self._walk(node, covariance, position, values) for values in sides]
        return heapq.merge(*walks, key=lambda child: child.loss)

    def _walk(self, node: Node, covariance: Floats, position: int, values: range) -> Iterator[Node]:
        needs_points = self._lattice.needs_points(node.points, node.fixed)[position]
        for value in values:
            if self._closes(node):
                return
            if value == 0 and needs_points:
                continue
            if (child := self._reach(node, covariance, position, value)) is None:
                return
            yield child

    def _reach(self, node: Node, covariance: Floats, position: int, value: int) -> Node | None:
        """The child with this value, or None if that and all values beyond it are ruled out.

        A score beyond a value, mixed with the node's own fit, gives a fit at that value. So it is
        no better than the value's bound, if the node's fit is no worse.
        """
        for tried in (*self._shortcut(node, covariance, position, value), value):
            points, fixed = node.points.copy(), node.fixed.copy()
            points[position], fixed[position] = tried, True
            start = _predicted(node.vector, covariance, position, tried)
            child = self._relaxation.fit(points, fixed, start, self._cutoff)
            if child.bound >= node.loss and self._closes(child):
                return None
        return child

    def _shortcut(self, node: Node, covariance: Floats, position: int, value: int) -> list[float]:
        """A nearer value that should be ruled out too, since a fit far from the best is slow.

        A free scale needs none, for it shrinks until any points make a sensible model.
        """
        if (scale := self._lattice.scale) is None:
            return []
        real, room = node.vector[position] / scale, max(self._cutoff - node.loss, 1.0)
        reach = OVERSHOOT * math.sqrt(2 * room * max(covariance[position, position], TINY)) / scale
        return [real + math.copysign(reach, value - real)] if 2 * reach < abs(value - real) else []

    def _choose(self, node: Node, covariance: Floats) -> tuple[int, Node]:
        """The column whose rounding should cost most, and the node with a scale to measure by."""
        lattice, undecided = self._lattice, self._lattice.undecided(node.fixed)
        if lattice.scale is None and not node.points.any():
            # Every scale fits as well. Take the one that gives the largest column the most points.
            surely = np.abs(node.vector) - np.sqrt(np.abs(covariance.diagonal()))
            position, vector = int(undecided[surely[undecided].argmax()]), node.vector.copy()
            reach = max(-lattice.fewest[position], lattice.most[position], 1)
            vector[SCALE] = abs(vector[position]) / reach
            return position, node._replace(vector=vector)
        real = _real_points(node)
        nearest = np.clip(real.round(), lattice.fewest, lattice.most)
        is_barred = (nearest == 0) & lattice.needs_points(node.points, node.fixed)
        nearest[is_barred] = np.copysign(1, real[is_barred])
        miss = node.vector[:SCALE] - nearest * node.vector[SCALE]
        variance = covariance.diagonal()[:SCALE] + nearest * (
            nearest * covariance[SCALE, SCALE] - 2 * covariance[SCALE, :SCALE]
        )
        cost = np.abs(miss[undecided]) / np.sqrt(np.abs(variance[undecided]) + TINY)
        return int(undecided[cost.argmax()]), node


def _real_points(node: Node) -> Floats:
    """At a scale of 0, a coefficient lies beyond all points of its sign."""
    return node.vector[:SCALE] / max(node.vector[SCALE], TINY)


def _predicted(vector: Floats, covariance: Floats, position: int, value: float) -> Floats:
    """Where the loss's quadratic model puts the fit, once this column has `value` points."""
    direction = covariance[position] - value * covariance[SCALE]
    variance = direction[position] - value * direction[SCALE]
    miss = vector[position] - value * vector[SCALE]
    return vector - direction * (miss / variance) if variance > 0 else vector
