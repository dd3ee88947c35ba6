"""Keeps BLAS on one thread while the search runs its own, which BLAS's would spin against."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_controller = ThreadpoolController()
_limit = ExitStack()
_lock = threading.Lock()
_users = 0


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is process-wide, so the first caller sets it and the last one lifts it."""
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
