"""The open nodes: those that wait for a worker, and a copy of those that each worker holds."""

import heapq
import itertools
import threading
from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

import numpy as np

from exactlogit.numerics.kernels import Labels
from exactlogit.plugin import Floats
from exactlogit_backends.native.proof.bounds.minorant import Minorant

MOST_BYTES = 200e6
MOST_NODES = 50_000  # more would only make a checkpoint slow to write
BYTES_A_NODE = 400  # beside its labels and its minorant


class Node(NamedTuple):
    labels: Labels
    loss_bound: float
    paid: float  # the least penalty of its subsets, in units of loss
    relaxed_bound: float = 0.0  # on loss and penalty together
    minorant: Minorant | None = None

    @property
    def bound(self) -> float:
        return max(self.loss_bound + self.paid, self.relaxed_bound)

    @property
    def nbytes(self) -> int:
        return (
            BYTES_A_NODE
            + self.labels.nbytes
            + (self.minorant.matrix.nbytes if self.minorant else 0)
        )


class NodeTable(NamedTuple):
    """Nodes without their minorants, as two arrays: quick to copy and to save."""

    labels: Labels  # a row for each node
    bounds: Floats  # a column for each node: its loss bound, paid and relaxed bound

    @classmethod
    def of(cls, nodes: list[Node]) -> Self:
        labels = np.array([node.labels for node in nodes], np.int32)
        return cls(labels, np.reshape([node[1:4] for node in nodes], (-1, 3)).T)

    def lowest_bound(self) -> float:
        loss_bound, paid, relaxed_bound = self.bounds
        return float(np.maximum(loss_bound + paid, relaxed_bound).min())

    def nodes(self) -> list[Node]:
        rows = zip(self.labels, self.bounds.T.tolist(), strict=True)
        return [Node(labels, loss, paid, relaxed) for labels, (loss, paid, relaxed) in rows]


class NodePool:
    """Hands out the node of lowest bound, and knows when the search is over.

    Past its room it hands out the newest node. The search is then depth first, and stops growing.
    """

    def __init__(self, nodes: Iterable[Node], depth_first: bool = False) -> None:
        self._serial = itertools.count(0, -1)  # among equal bounds, the newest first
        self._heap: list[tuple[float, int, Node]] = []
        self._overflow: list[tuple[float, Node]] = []  # each with the lowest bound up to it
        self._held: dict[Hashable, NodeTable] = {}
        self._bytes_left = 0.0 if depth_first else MOST_BYTES
        self._waiting = 0
        self._closed = False
        self._changed = threading.Condition()
        for node in nodes:
            self._push(node)

    def __len__(self) -> int:
        """The number of nodes that wait for a worker."""
        return len(self._heap) + len(self._overflow)

    @property
    def starving(self) -> bool:
        return self._waiting > len(self)

    @property
    def crowded(self) -> bool:
        """Whether workers should finish what they hold instead of handing it back."""
        return self._bytes_left <= 0 or len(self._heap) >= MOST_NODES

    @property
    def exhausted(self) -> bool:
        with self._changed:
            return not len(self) and not self._held

    def lowest_bound(self) -> float:
        with self._changed:
            waiting = [bound for bound, _, _ in self._heap[:1]]
            waiting += [bound for bound, _ in self._overflow[-1:]]
            held = list(self._held.values())
        return min([np.inf, *waiting, *(table.lowest_bound() for table in held)])

    def open_nodes(self) -> list[Node]:
        """All of them at one moment, in an order that rebuilds this pool."""
        with self._changed:
            waiting = [node for _, _, node in self._heap] + [node for _, node in self._overflow]
            held = list(self._held.values())
        return waiting + [node for table in held for node in table.nodes()]

    def take(self, worker: Hashable, most: int = 1, wait: bool = True) -> list[Node]:
        """After a wait, no nodes at all means that the search is finished or closed."""
        with self._changed:
            self._waiting += 1
            self._changed.wait_for(lambda: len(self) or self._is_over() or not wait)
            self._waiting -= 1
            if self._is_over() or not len(self):
                return []
            nodes = [self._pop() for _ in range(min(most, len(self)))][::-1]
            self._held[worker] = NodeTable.of(nodes)
            return nodes

    def update(self, worker: Hashable, given: Iterable[Node], kept: NodeTable | None) -> None:
        """Replace what a worker held by the nodes that it gives back and those that it keeps."""
        with self._changed:
            for node in given:
                self._push(node)
            if kept is None:
                del self._held[worker]
            else:
                self._held[worker] = kept
            self._changed.notify_all()

    def recall(self, worker: Hashable) -> None:
        """Take back what a lost worker held."""
        self.update(worker, self._held[worker].nodes(), None)

    def ends_within(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(self._is_over, seconds)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _is_over(self) -> bool:
        return self._closed or self.exhausted

    def _push(self, node: Node) -> None:
        if self.crowded:
            below = self._overflow[-1][0] if self._overflow else np.inf
            self._overflow.append((min(below, node.bound), node))
        else:
            heapq.heappush(self._heap, (node.bound, next(self._serial), node))
            self._bytes_left -= node.nbytes

    def _pop(self) -> Node:
        if self._overflow:
            return self._overflow.pop()[-1]
        node = heapq.heappop(self._heap)[-1]
        self._bytes_left += node.nbytes
        return node
