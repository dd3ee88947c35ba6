"""How many threads a solve may use, so that solves side by side do not fight over the cores."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_running: set[object] = set()


def usable_cores() -> int:
    """The cores that this process and its container may use, or its share of them in a pool."""
    from multiprocessing import parent_process

    from joblib import cpu_count

    # joblib and Dask tell a worker its share through these variables.
    names = ["NUMBA_NUM_THREADS", *(["OMP_NUM_THREADS"] if parent_process() else [])]
    shares = [int(text) for name in names if (text := os.environ.get(name, "")).isdecimal()]
    return min(filter(None, [cpu_count(), *shares]))


@contextmanager
def share_of_cores(threads: int | None) -> Iterator[Callable[[], int]]:
    """The threads that a solve may use at any moment: as asked, or an equal share of the cores."""
    cores, solve = usable_cores(), object()
    _running.add(solve)
    try:
        yield lambda: threads or max(cores // max(len(_running), 1), 1)
    finally:
        _running.remove(solve)
