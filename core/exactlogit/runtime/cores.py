"""How many threads a solve may use, so that solves side by side do not fight over the cores."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_running: set[object] = set()


def usable_cores() -> int:
    """The cores that this process may run on, or the share that its pool has given it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # joblib and Dask tell a worker its share through these variables.
    names = ["NUMBA_NUM_THREADS", *(["OMP_NUM_THREADS"] if _is_a_worker() else [])]
    shares = [int(text) for name in names if (text := os.environ.get(name, "")).isdecimal()]
    return min(filter(None, [cores or 1, *shares]))


@contextmanager
def share_of_cores(threads: int | None) -> Iterator[Callable[[], int]]:
    """The threads that a solve may use at any moment: as asked, or an equal share of the cores."""
    cores, solve = usable_cores(), object()
    _running.add(solve)
    try:
        yield lambda: threads or max(cores // max(len(_running), 1), 1)
    finally:
        _running.remove(solve)


def _is_a_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None
