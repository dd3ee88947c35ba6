"""Projects the speed-up on a large cluster, by replaying a measured tree through the dispatcher."""

import heapq
import time
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from exactlogit_backends.native.parallel.task import COLD_STARTS, TASKS_A_THREAD, task_size
from exactlogit_backends.native.proof.state import Snapshot
from exactlogit_backends.native.strategy import Strategy
from exactlogit_backends.native.tree.dive import Dive

# Assumed, not measured.
DISPATCH_SECONDS = 0.010  # of the one client and scheduler, for each task
LATENCY_SECONDS = 0.005  # each way


class MeasuredTree(NamedTuple):
    """The nodes in the order of one dive, so that a subtree is a range of them."""

    clock: list[float]  # processor time before each node, and after the last
    end: list[int]  # where each node's subtree ends
    bound: list[float]
    cold_start: float  # what a node costs when its parent's fit is not at hand

    @classmethod
    def of(cls, problem, cutoffs):
        dive, spare = (Dive(problem, Strategy(), cutoffs, np.zeros(1, bool)) for _ in range(2))
        dive.load(*Snapshot.at_root(problem, 1).open_nodes)
        clock, branched, bound, cold = [0.0], [], [], []
        while depth := dive.depth:
            held = dive.held()
            if len(bound) % 1000 == 0:
                spare.load(held.nodes()[-1])
                cold.append(_visit(spare))
            bound.append(held.bounds[0, -1] + held.bounds[1, -1])
            clock.append(clock[-1] + _visit(dive))
            branched.append(dive.depth > depth)
        end = list(range(1, len(bound) + 1))
        for node in reversed(np.flatnonzero(branched).tolist()):
            end[node] = end[end[node + 1]]
        return cls(clock, end, bound, float(np.mean(cold)))

    def dive(self, nodes, seconds):
        """The time that a task takes, and the open nodes that it hands back."""
        spent, left, seconds = 0.0, [], max(seconds, COLD_STARTS * self.cold_start)
        for node in nodes:
            if spent >= seconds:
                left.append(node)
                continue
            spent += self.cold_start
            until = self.clock[node] + seconds - spent
            at = bisect_left(self.clock, until, node + 1, self.end[node])
            spent += self.clock[at] - self.clock[node]
            while at < self.end[node]:
                left.append(at)
                at = self.end[at]
        return spent, left


def _visit(dive):
    began = time.thread_time()
    while not (done := dive.run(1)).nodes:
        assert not done.full
    return time.thread_time() - began


def projected_seconds(tree, workers):
    waiting, away, now = [(0.0, 0)], [], 0.0
    free_at = [0.0] * workers
    while waiting or away:
        while waiting and (idle := TASKS_A_THREAD * workers - len(away)) > 0:
            most, seconds = task_size(len(waiting), idle, len(away), now)
            took, left = tree.dive([heapq.heappop(waiting)[1] for _ in range(most)], seconds)
            now += DISPATCH_SECONDS
            done = max(now + LATENCY_SECONDS, heapq.heappop(free_at)) + took
            heapq.heappush(free_at, done)
            heapq.heappush(away, (done + LATENCY_SECONDS, left))
        back, left = heapq.heappop(away)
        now = max(now, back)
        for node in left:
            heapq.heappush(waiting, (tree.bound[node], node))
    return now
