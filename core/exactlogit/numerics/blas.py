"""What Python callers take from BLAS: Gram matrices, on a thread count that we control."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

from exactlogit.arrays import Floats, Ints

ROW_BLOCK = 4096
"""How many rows are worked on at a time, so that their copy stays in cache."""

_controller = ThreadpoolController()
_limit = ExitStack()
_lock = threading.Lock()
_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS's threads from spinning against the search's own.

    The limit is process-wide, so the first caller sets it and the last one lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def weighted_gram_of(x: Floats, weight: Floats, columns: Ints | slice = slice(None)) -> Floats:
    """x[columns] diag(weight) x[columns]', where x holds one array row a column."""
    gram = np.zeros(2 * x[columns, :0].shape[:1])
    for first in range(0, len(weight), ROW_BLOCK):
        rows = slice(first, first + ROW_BLOCK)
        block = x[columns, rows] * np.sqrt(weight[rows])
        gram += block @ block.T
    return gram
