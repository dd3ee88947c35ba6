"""Loads libraries and kernels before the clock starts, and says so when it must compile."""

import sys
from contextlib import nullcontext
from typing import Any

from exactlogit.plugins.backend import Backend
from exactlogit.runtime.solver_calls import collector_paused

NOTICE = "exactlogit is compiling its kernels for this machine. They are cached for later runs."

ROOMY_FRAME = 2**16  # slots; the block that holds such a frame has as many to spare

_ready: set[type[Backend]] = set()


def start_up(backend: Backend, announce: bool) -> None:
    if type(backend) not in _ready:
        with collector_paused():
            _load(backend, announce)
        _ready.add(type(backend))


def _load(backend: Backend, announce: bool) -> None:
    from numba.core import event

    from exactlogit.numerics import load_kernels, load_propagation

    class Announcer(event.Listener):
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                print(NOTICE, file=sys.stderr, flush=True)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()) if announce else nullcontext():
        load_kernels()
        if not backend.takes_loss(None):  # presolve will run
            load_propagation()
        backend.prepare()


# CPython keeps frames in blocks of 16 kB, and maps and unmaps one each time that a call crosses
# an edge. The compiler's recursion would spend seconds on that, unless it starts in a large block.
_load.__code__ = _load.__code__.replace(co_stacksize=ROOMY_FRAME)
