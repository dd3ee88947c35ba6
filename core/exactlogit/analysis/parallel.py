"""Runs independent solves side by side, each on its share of the cores and of the time limit."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from exactlogit.analysis.deadline import Deadline, Given
from exactlogit.runtime.cores import usable_cores
from exactlogit.runtime.interrupts import interruptible
from exactlogit.runtime.progress import QUIET_SECONDS
from exactlogit.solve.options import SolveOptions
from exactlogit.solve.outcome import Outcome

Task = TypeVar("Task")
Answer = TypeVar("Answer")

POOL_SECONDS = 4.0  # less work than this does not repay starting other processes
TOO_LATE = 1e-3  # with fewer seconds left, no task but the first begins

# A search that was stopped holds whatever it happened to have, which says nothing about the data.
FINISHED = ("optimal", "gap_reached", "approximate")


def run_all(
    function: Callable[[Task, Given], Answer],
    tasks: Sequence[Task],
    options: Given,
    equal_shares: bool = True,
) -> list[Answer]:
    """`function(task, its_options)` for each task in order, until the time limit or Ctrl-C.

    Each task gets an equal share of the time left, or else all of it. The function and the tasks
    may be sent to other processes.
    """
    place = _on_this_machine if options.scheduler is None else _on_cluster
    batch = _Batch(function, options, Deadline.after(options.time_limit), equal_shares)
    answers: list[Answer] = []
    with suppress(KeyboardInterrupt), interruptible():
        for answer in counted_aloud(place(batch, tasks), len(tasks), options.progress):
            if answer is not None:
                answers.append(answer)
    return answers


def counted_aloud(coming: Iterable[Answer], total: int, progress: bool) -> Iterator[Answer]:
    """The same answers, with a count on stderr if they are slow."""
    began, pause = time.perf_counter(), QUIET_SECONDS
    for done, answer in enumerate(coming, 1):
        yield answer
        if progress and (elapsed := time.perf_counter() - began) > pause:
            print(f"{elapsed:.0f} s | {done} of {total} done", file=sys.stderr)
            pause = elapsed + max(QUIET_SECONDS, elapsed / 2)


def uninterrupted(outcome: Outcome) -> Outcome:
    """A solve takes Ctrl-C as meant for itself alone. In a task, this passes it on to the run."""
    if outcome.status == "interrupted":
        raise KeyboardInterrupt
    return outcome


class _Batch(NamedTuple):
    """What the tasks of one run have in common."""

    function: Callable[[Any, Any], Any]
    options: SolveOptions
    deadline: Deadline
    equal_shares: bool

    def shared(self, threads: int, turns: int) -> "_Batch":
        """For a worker that has so many threads, and so many tasks to do in the time left."""
        options = self.deadline.share(1 / turns if self.equal_shares else 1).limit(self.options)
        alone = {"threads": threads, "progress": False, "scheduler": None, "checkpoint": None}
        return self._replace(options=options.model_copy(update=alone))

    def run(self, task: Any, least_seconds: float = 0.0) -> Any:
        """The task's answer, or None if it is too late to begin."""
        if (left := self.deadline.left) < least_seconds:
            return None
        late = left < self.options.seconds_allowed
        return self.function(task, self.deadline.limit(self.options) if late else self.options)


def _on_this_machine(batch: _Batch, tasks: Sequence[Any]) -> Iterator[Any]:
    """Work in this process for as long as the tasks left look quick, and then in a pool."""
    from joblib import Parallel, delayed

    cores, quickest = batch.options.threads or usable_cores(), math.inf
    for done, task in enumerate(tasks):
        left, began = len(tasks) - done, time.perf_counter()
        workers = min(cores, left)
        if workers > 1 and done > 1 and min(quickest * left, batch.deadline.left) > POOL_SECONDS:
            run = delayed(batch.shared(cores // workers, math.ceil(left / workers)).run)
            timely = takewhile(lambda _: batch.deadline.left, tasks[done:])
            pool = Parallel(workers, return_as="generator", batch_size=1)
            yield from pool(run(each, TOO_LATE) for each in timely)
            return
        if done and batch.deadline.left < TOO_LATE:
            return
        yield batch.shared(cores, left).run(task)
        if done:  # the first task may have had to load the kernels, so its time says little
            quickest = min(quickest, time.perf_counter() - began)


def _on_cluster(batch: _Batch, tasks: Sequence[Any]) -> Iterator[Any]:
    from exactlogit.runtime.cluster import connect, map_in_order, thread_count

    client = connect(batch.options.scheduler, batch.options.threads)
    shared = batch.shared(1, max(math.ceil(len(tasks) / thread_count(client)), 1))
    return map_in_order(client, partial(shared.run, least_seconds=TOO_LATE), tasks)
