"""Solves a large model in a process of its own, which can be ended at any moment.

Neither a library that loads a model nor a solver inside one long step can be stopped from within.
"""

import atexit
import gc
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE
from tempfile import mkdtemp
from typing import IO, Any, cast

from exactlogit.plugin import (
    InputError,
    MilpBackend,
    Model,
    PluginError,
    Progress,
    Settings,
    Solution,
    Termination,
)
from exactlogit_backends.processes import Child
from exactlogit_backends.solvers.common import Standing

LONGEST_KEPT = 10.0  # seconds: after a longer solve, a new worker costs less than an idle one holds

# Until it serves, Ctrl-C ends it without a traceback.
_PROGRAM = f"""
import signal; signal.signal(signal.SIGINT, signal.SIG_DFL)
from {__name__} import serve; serve()
"""
_idle: list["_Worker"] = []  # a loop of cuts solves many models, and should pay for one start
if os.name == "posix":
    os.register_at_fork(after_in_child=_idle.clear)


def solve_in_worker(backend: MilpBackend, model: Model, settings: Settings) -> Solution:
    began, worker = time.perf_counter(), _take_worker()
    try:
        answer, stop = worker.child.supervise(
            lambda: worker.ask(backend, model, settings), settings.time_limit
        )
    except BaseException:
        worker.close()
        raise
    seconds = time.perf_counter() - began
    if isinstance(answer, Solution) and stop is None and seconds < LONGEST_KEPT:
        _idle.append(worker)
    else:
        worker.close()
    if isinstance(answer, Standing):
        return replace(_salvaged(answer, stop, model), solve_seconds=seconds)
    return replace(answer, load_seconds=seconds - answer.solve_seconds)


def _salvaged(last: Standing, stop: Termination | None, model: Model) -> Solution:
    x = None if last.x is None else last.x[: model.n_columns]
    if stop is not None:
        return Solution(stop, x, last.bound, last.nodes)
    note = "The solver's process died, so it proved nothing. It may have run out of memory."
    return Solution(Termination.FAILED, x, notes=(note,))


class _Worker:
    def __init__(self) -> None:
        self._folder = mkdtemp(prefix="exactlogit-")
        ours = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._folder}
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self.child = Child(command, Path(self._folder), stdin=PIPE, env=os.environ | ours)

    def ask(self, backend: MilpBackend, model: Model, settings: Settings) -> Solution | Standing:
        """Its answer, or how things stood when it ended without one."""
        process, last = self.child.process, Standing()
        plain = {name: value for name, value in vars(settings).items() if not callable(value)}
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            _send((backend, model, plain | {"cluster": None}, time.time()), process.stdin)
            while isinstance(message := pickle.load(cast(IO[bytes], process.stdout)), Progress):
                settings.report(message)
                if isinstance(message, Standing):
                    last = replace(message, x=last.x) if message.x is None else message
            if isinstance(message, Exception):
                raise message
            return message
        return last

    def close(self) -> None:
        self.child.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _take_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).child.process.poll() is not None:
            worker.close()
        return worker
    return _Worker()


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def serve() -> None:
    """The worker's side: answer each request on stdin, until a signal comes."""
    answers, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # what a solver prints must not mix with the answers

    def send(message: object) -> None:
        with lock:
            _send(message, answers)

    def stop_once(*_: object) -> None:
        """A terminal signals the worker, and so does its parent."""
        if not signalled.is_set():
            signalled.set()
            raise KeyboardInterrupt

    signalled = threading.Event()
    gc.disable()
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop_once)
        while not signalled.is_set():
            send(_answer(send, *pickle.load(sys.stdin.buffer)))
            gc.collect()
    except (KeyboardInterrupt, EOFError, BrokenPipeError, MemoryError):
        pass
    os._exit(0)  # freeing a large model takes seconds


def _answer(
    report: Callable, backend: MilpBackend, model: Model, plain: dict[str, Any], sent: float
) -> Solution | Exception:
    try:
        backend.prepare()
        settings = Settings(**plain, report=report).after(time.time() - sent)
        return MilpBackend.solve(backend, model, settings)
    except (InputError, PluginError, MemoryError) as error:
        return error


def _send(message: object, stream: Any) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()
