"""Runs independent solves side by side, each on its share of the cores and of the time limit."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from exactlogit.api.result import Result
from exactlogit.runtime.cores import usable_cores
from exactlogit.runtime.progress import QUIET_SECONDS
from exactlogit.solve.options import SolveOptions

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Given = TypeVar("Given", bound=SolveOptions)

POOL_SECONDS = 4.0  # less work than this does not repay starting other processes


def run_all(
    function: Callable[[Task, Given], Outcome], tasks: Sequence[Task], options: Given
) -> list[Outcome]:
    """`function(task, its_options)` for each task, in order. Ctrl-C returns those that are done.

    The function and the tasks may be sent to other processes.
    """
    place = _on_this_machine if options.scheduler is None else _on_cluster
    return gather(place(function, tasks, options), len(tasks), options.progress)


def gather(coming: Iterable[Outcome], total: int, progress: bool) -> list[Outcome]:
    """The outcomes that arrive before a Ctrl-C, counted aloud if they are slow."""
    began, pause = time.perf_counter(), QUIET_SECONDS
    outcomes: list[Outcome] = []
    with suppress(KeyboardInterrupt):
        for outcome in coming:
            outcomes.append(outcome)
            if progress and (elapsed := time.perf_counter() - began) > pause:
                print(f"{elapsed:.0f} s | {len(outcomes)} of {total} done", file=sys.stderr)
                pause = elapsed + max(QUIET_SECONDS, elapsed / 2)
    return outcomes


def finished(result: Result) -> Result:
    """A solve takes Ctrl-C as meant for itself alone. In a task, this passes it on to the run."""
    if result.status == "interrupted":
        raise KeyboardInterrupt
    return result


def _on_this_machine(
    function: Callable[[Task, Given], Outcome], tasks: Sequence[Task], options: Given
) -> Iterator[Outcome]:
    """Work in this process for as long as the tasks left look quick, and then in a pool."""
    from joblib import Parallel, cpu_count, delayed

    cores, began = options.threads or min(cpu_count(), usable_cores()), time.perf_counter()
    durations: list[float] = []
    for done, task in enumerate(tasks):
        left, spent = len(tasks) - done, time.perf_counter() - began
        workers = min(cores, left)
        if workers > 1 and min(durations, default=0.0) * left > POOL_SECONDS:
            share = _share(options, cores // workers, spent, turns=-(-left // workers))
            pool = Parallel(workers, return_as="generator")
            yield from pool(delayed(function)(each, share) for each in tasks[done:])
            return
        outcome = function(task, _share(options, cores, spent, turns=left))
        # The first task may have had to load the kernels, so its time says little.
        durations += [time.perf_counter() - began - spent] if done else []
        yield outcome


def _on_cluster(
    function: Callable[[Task, Given], Outcome], tasks: Sequence[Task], options: Given
) -> Iterator[Outcome]:
    from exactlogit.runtime.cluster import connect, map_in_order, thread_count

    client = connect(options.scheduler, options.threads)
    share = _share(options, 1, 0.0, turns=max(-(-len(tasks) // thread_count(client)), 1))
    return map_in_order(client, partial(_apply, function, share), tasks)


def _apply(function: Callable[[Task, Given], Outcome], options: Given, task: Task) -> Outcome:
    return function(task, options)


def _share(options: Given, threads: int, spent: float, turns: int) -> Given:
    alone = {"threads": threads, "progress": False, "scheduler": None, "checkpoint": None}
    return options.share(spent, turns).model_copy(update=alone)
