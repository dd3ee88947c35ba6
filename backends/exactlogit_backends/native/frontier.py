"""The open nodes that no thread is working on."""

import heapq
import itertools
import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from exactlogit_backends.native.kernels.node import Labels
from exactlogit_backends.native.minorant import Minorant

MOST_BYTES = 200e6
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


class Frontier:
    """Hands out the node of lowest bound, and knows when the search is over."""

    def __init__(self, root: Node) -> None:
        self._serial = itertools.count(0, -1)  # among equal bounds, the newest first
        self._heap = [(root.bound, next(self._serial), root)]
        self._held: dict[int, float] = {}  # the lowest bound that each busy worker holds
        self._bytes = root.nbytes
        self._waiting = 0
        self._closed = False
        self._changed = threading.Condition()

    @property
    def starving(self) -> bool:
        return self._waiting > len(self._heap)

    @property
    def crowded(self) -> bool:
        """Whether workers should finish what they hold instead of handing it back."""
        return self._bytes > MOST_BYTES

    @property
    def exhausted(self) -> bool:
        with self._changed:
            return not self._heap and not self._held

    def lowest_bound(self) -> float:
        with self._changed:
            return min([self._heap[0][0] if self._heap else np.inf, *self._held.values()])

    def take(self, worker: int) -> Node | None:
        """Wait for a node. None means that the search is finished or closed."""
        with self._changed:
            self._waiting += 1
            self._changed.wait_for(lambda: self._heap or not self._held or self._closed)
            self._waiting -= 1
            if self._closed or not self._heap:
                return None
            self._held[worker], _, node = heapq.heappop(self._heap)
            self._bytes -= node.nbytes
            return node

    def update(self, worker: int, given: Iterable[Node], still_held: float | None) -> None:
        """Take nodes from a worker, with the lowest bound of those that it keeps, if any."""
        with self._changed:
            for node in given:
                heapq.heappush(self._heap, (node.bound, next(self._serial), node))
                self._bytes += node.nbytes
            if still_held is None:
                del self._held[worker]
            else:
                self._held[worker] = still_held
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
