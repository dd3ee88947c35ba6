"""Ctrl-C and SIGTERM as a request to stop, which costs no work that is already done.

    with signals_held():
        best = something_safe
        with suppress(KeyboardInterrupt), interruptible():
            best = search()
        return checked(best), stop_requested()

Only the main thread hears signals. In the others, these blocks change nothing.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

SIGNALS = (signal.SIGINT, signal.SIGTERM)
ECHO_SECONDS = 0.1  # `timeout` and batch systems signal a process, and then its whole group


@dataclass
class _Listener:
    """Notes each signal, and raises KeyboardInterrupt unless it is the first and is held."""

    holding: bool = False
    received: list[int] = field(default_factory=list)
    last: float = 0.0

    def __call__(self, number: int, _: object) -> None:
        if self.received and time.monotonic() - self.last < ECHO_SECONDS:
            return
        self.received.append(number)
        self.last = time.monotonic()
        if not self.holding or len(self.received) > 1:
            raise KeyboardInterrupt


_listener = _Listener()


def stop_requested() -> bool:
    """Whether a signal has come since the outermost `signals_held` began."""
    return bool(_listener.received)


@contextmanager
def signals_held() -> Iterator[None]:
    """Within this block, the first Ctrl-C or SIGTERM is only noted. A second one is raised.

    Blocks nest. A program's own handlers are left alone, and a SIGTERM that would have ended the
    program does so when the outermost block ends.
    """
    with _holding(True), ExitStack() as stack:
        if _in_main_thread() and _listener not in map(signal.getsignal, SIGNALS):
            stack.enter_context(_listening())
        yield


@contextmanager
def interruptible() -> Iterator[None]:
    """For work that can be dropped: a signal raises KeyboardInterrupt, even one noted earlier."""
    with _holding(False):
        if stop_requested():
            raise KeyboardInterrupt
        yield


def treat_sigterm_as_ctrl_c() -> None:
    """For a command, which prints its best model and then ends anyway."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def _listening() -> Iterator[None]:
    usual = (signal.SIG_DFL, signal.default_int_handler)
    previous = {n: signal.signal(n, _listener) for n in SIGNALS if signal.getsignal(n) in usual}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        received, _listener.received = _listener.received, []
        for number, handler in previous.items():
            if number in received and handler == signal.SIG_DFL:
                signal.raise_signal(number)


@contextmanager
def _holding(holding: bool) -> Iterator[None]:
    listener = _listener if _in_main_thread() else _Listener()
    before = listener.holding
    try:
        listener.holding = holding
        yield
    finally:
        listener.holding = before


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
