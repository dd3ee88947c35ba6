"""Child processes that outlive neither their time limit, nor Ctrl-C, nor their parent."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any, TypeVar

from exactlogit.plugin import Termination, run_stoppably

Answer = TypeVar("Answer")

LEAST_GRACE, GRACE_SHARE = 0.5, 0.06  # past its time limit: in seconds, and as a share of it
CTRL_C_GRACE = 2.0  # seconds
# `read` returns when the parent is gone, even if that was killed and could not tidy up.
_GUARD = 'read _; kill -9 "$1"; rm -rf "$2"'


class Child:
    """A process with its stdout piped, which keeps its files in a temporary `folder`."""

    def __init__(self, command: list[str], folder: Path, **options: Any) -> None:
        self.process = subprocess.Popen(command, stdout=PIPE, **options)
        self._all = [self.process]
        if os.name == "posix":
            guard = ["/bin/sh", "-c", _GUARD, "guard", str(self.process.pid), str(folder)]
            self._all.append(
                subprocess.Popen(
                    guard, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
                )
            )

    def supervise(
        self, read: Callable[[], Answer], time_limit: float
    ) -> tuple[Answer, Termination | None]:
        """What `read` got before the child answered or was killed, and why it had to stop."""
        began, interrupted, timers = time.perf_counter(), threading.Event(), ExitStack()

        def kill_after(seconds: float) -> None:
            timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX / 2), self.process.kill)
            timers.callback(timer.cancel)
            timer.start()

        def interrupt() -> None:
            interrupted.set()
            if os.name == "posix":  # a Windows console has told the child already
                self.process.send_signal(signal.SIGINT)
            kill_after(CTRL_C_GRACE)

        with timers:
            kill_after(time_limit + max(LEAST_GRACE, GRACE_SHARE * time_limit))
            answer = run_stoppably(read, interrupt)
        if interrupted.is_set():
            return answer, Termination.INTERRUPTED
        late = time.perf_counter() - began >= time_limit
        return answer, Termination.TIME_LIMIT if late else None

    def close(self) -> None:
        for process in self._all:
            with suppress(BrokenPipeError), process:
                process.kill()
