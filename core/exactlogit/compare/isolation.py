"""Runs one job in a process of its own, which may crash or hang at the cost of its row alone."""

import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from exactlogit.compare.measure import hides_its_root, measure, root_bound, root_relaxation, warm_up
from exactlogit.compare.plan import Job
from exactlogit.compare.row import Row

Answer = TypeVar("Answer")

WARM_UP_SECONDS = 300.0  # the very first run compiles the kernels
POLL_SECONDS = 0.2
THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def run_isolated(job: Job, stop: threading.Event | None = None) -> tuple[Row, str]:
    """The job's row and all that it printed, however it ends.

    Setting `stop` kills it, and raises CancelledError.
    """
    with TemporaryDirectory(prefix="exactlogit-") as folder:
        log = Path(folder, "log")
        log.touch()
        with _Process(job.row.threads, stop or threading.Event(), log) as process:
            row = _row_of(job, process)
        return row, log.read_text("utf-8", errors="replace")


def _row_of(job: Job, process: "_Process") -> Row:
    try:
        process.call(warm_up, job.method, WARM_UP_SECONDS)
        row = process.call(measure, job, job.row.deadline)
    except CancelledError:
        raise
    except (Exception, SystemExit) as error:
        return _failed(job.row, error)
    with suppress(Exception):  # extras: their failure must not cost the row
        if job.relaxation and row.surrogate_status:
            row = replace(row, root_relaxation=process.call(root_relaxation, job, row.deadline))
        if job.relaxation and row.objective is not None and hides_its_root(job.method):
            row = replace(row, root_bound=process.call(root_bound, job, row.deadline))
    return row


class _Overdue(Exception):
    """A call outlived its deadline."""


class _Process:
    """A fresh interpreter. Leaving the context kills it and all that it started."""

    def __init__(self, threads: int, stop: threading.Event, log: Path) -> None:
        limits = {f"{library}_NUM_THREADS": str(threads) for library in THREAD_VARIABLES}
        self._executor = ProcessPoolExecutor(
            1, initializer=_settle_in, initargs=(os.getpid(), log), env=limits
        )
        self._stop = stop

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(kill_workers=True)

    def call(self, function: Callable[[Any], Answer], argument: object, seconds: float) -> Answer:
        future, began = self._executor.submit(function, argument), time.monotonic()
        while not wait([future], POLL_SECONDS).done:
            if self._stop.is_set():
                raise CancelledError
            if time.monotonic() - began > seconds:
                raise _Overdue(f"It was still running at its deadline of {seconds:g} s.")
        answer: Answer = future.result()
        return answer


def _settle_in(parent: int, log: Path) -> None:
    """Print only to the log, leave Ctrl-C to the study, and do not outlive it."""
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.stdout = sys.stderr  # which is written line by line, so a killed run loses nothing
    if sys.platform != "win32":
        os.setpgid(0, 0)
        threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os.killpg(0, signal.SIGKILL)  # this process leads the group, so these are its own solvers


def _failed(row: Row, error: BaseException) -> Row:
    if isinstance(error, _Overdue):
        return replace(row, status="killed", reason=str(error))
    if isinstance(error, TerminatedWorkerError):
        codes = re.search(r"\{(.+?)\}", str(error))
        reason = f"Its process died: {codes[1]}." if codes else "Its process died."
        return replace(row, status="crashed", reason=reason)
    return replace(row, status="error", reason=f"{type(error).__name__}: {error}")
