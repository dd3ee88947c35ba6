"""Notices when a kernel is not in the cache, and can have another process compile it."""

import atexit
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from exactlogit.runtime.aside import Aside

OUTLIVING = "exactlogit is still compiling a kernel for later runs. That ends in a few seconds."


@contextmanager
def at_first_compile(react: Callable[[], object]) -> Iterator[None]:
    """Within this block, call `react` before this thread first compiles anything."""
    waiting = {threading.get_ident()}

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if threading.get_ident() in waiting:
                waiting.clear()
                react()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


class LateKernel:
    """A kernel that a search can do without while another process compiles it.

    `load` is a module's function that calls the kernel. The process is left to finish, or a
    series of short runs would never get the kernel.
    """

    def __init__(self, load: Callable[[], object]) -> None:
        self._load, self._lock = load, threading.Lock()
        self._compiler: Aside | None = None
        self._is_loaded = False

    def is_ready(self) -> bool:
        """The first call starts the loading."""
        with self._lock:
            if not self._is_loaded and self._compiler is None:
                self._load_from_cache()
            if not self._is_loaded and self._compiler and not self._compiler.is_running:
                self.load()
        return self._is_loaded

    def load(self) -> None:
        """Wait for the kernel, and compile it here if need be."""
        self._load()
        self._is_loaded = True

    def _load_from_cache(self) -> None:
        try:
            with at_first_compile(_refuse):
                self.load()
        except _NotCached:
            self._compiler = Aside(self._load)
            atexit.register(_announce, self._compiler)


class _NotCached(Exception):
    pass


def _refuse() -> None:
    raise _NotCached


def _announce(compiler: Aside) -> None:
    if compiler.is_running:
        print(OUTLIVING, file=sys.stderr)
