"""What every back end needs around a call into a solver: Ctrl-C, its log, and raw options."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

STDOUT, STDERR = 1, 2
POLL_SECONDS = 0.1


def run_stoppably(work: Callable[[], Outcome], stop: Callable[[], object]) -> Outcome:
    """Run `work` in a thread, since Python hears Ctrl-C only outside native code.

    The first Ctrl-C calls `stop` and waits for the work to wind down. A second one is raised.
    """
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    def wait() -> None:
        while not outcome.done():
            with suppress(TimeoutError):
                outcome.exception(POLL_SECONDS)

    try:
        threading.Thread(target=run, daemon=True).start()
        wait()
    except KeyboardInterrupt:
        stop()
        wait()
    return outcome.result()


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Send all that the process prints, native code included, to stderr. Stdout is for results."""
    flush_stdout()
    saved = os.dup(STDOUT)
    try:
        os.dup2(STDERR, STDOUT)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        flush_stdout()
        os.dup2(saved, STDOUT)
        os.close(saved)


def flush_stdout() -> None:
    sys.stdout.flush()
    (ctypes.cdll.ucrtbase if os.name == "nt" else ctypes.CDLL(None)).fflush(None)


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
