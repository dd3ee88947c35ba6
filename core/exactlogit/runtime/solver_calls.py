"""What every back end needs around a call into a solver: Ctrl-C, its log, and raw options."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import (
    AbstractContextManager,
    ExitStack,
    contextmanager,
    nullcontext,
    redirect_stdout,
    suppress,
)
from typing import IO, Any, TypeVar

from exactlogit.runtime.interrupts import interruptible

Answer = TypeVar("Answer")

STDOUT, STDERR = 1, 2
POLL_SECONDS = 0.1

_lock, _diversion, _diverting = threading.Lock(), ExitStack(), 0


def run_stoppably(work: Callable[[], Answer], stop: Callable[[], object]) -> Answer:
    """Run `work` in a thread, since Python hears Ctrl-C only outside native code.

    The first Ctrl-C calls `stop` and waits for the work to wind down. A second one is raised.
    This holds inside `signals_held` too.
    """
    answer: Future[Answer] = Future()

    def wait(listening: Callable[[], AbstractContextManager[None]]) -> None:
        while not answer.done():
            with suppress(TimeoutError), listening():
                answer.exception(POLL_SECONDS)

    try:
        _start(work, answer)
        wait(interruptible)
    except KeyboardInterrupt:
        stop()
        wait(nullcontext)
    return answer.result()


def run_within(seconds: float, work: Callable[[], Answer]) -> Answer:
    """For work that cannot be stopped: raise TimeoutError in time, and leave it to run out."""
    if seconds > threading.TIMEOUT_MAX:
        return work()
    answer: Future[Answer] = Future()
    _start(work, answer)
    return answer.result(seconds)


def _start(work: Callable[[], Answer], answer: Future[Answer]) -> None:
    def run() -> None:
        try:
            answer.set_result(work())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()


@contextmanager
def stdout_to(descriptor: int, stream: IO[str]) -> Iterator[None]:
    """Send native code's stdout to a file descriptor, and Python's to a stream."""
    _flush_stdout()
    saved = os.dup(STDOUT)
    try:
        os.dup2(descriptor, STDOUT)
        with redirect_stdout(stream):
            yield
    finally:
        _flush_stdout()
        os.dup2(saved, STDOUT)
        os.close(saved)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send all that the process prints, native code included, to stderr. Stdout is for results."""
    global _diverting
    # Solves in several threads share one diversion, and the last to finish ends it.
    with _lock:
        if not _diverting:
            _diversion.enter_context(stdout_to(STDERR, sys.stderr))
        _diverting += 1
    try:
        yield
    finally:
        with _lock:
            _diverting -= 1
            if not _diverting:
                _diversion.close()


def _flush_stdout() -> None:
    sys.stdout.flush()
    (ctypes.cdll.ucrtbase if os.name == "nt" else ctypes.CDLL(None)).fflush(None)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes very many lasting objects, which the collector would only rescan."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def typed_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Raw solver options, with the numbers and truth values that arrived as text parsed."""
    return {name: _typed(value) for name, value in options.items()}


def _typed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return {"true": True, "false": False}.get(value.lower(), value)
