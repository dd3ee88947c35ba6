"""Runs a function in a second process, for what it leaves in a cache on disk."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

# The collector would only rescan what a compiler builds.
PROGRAM = "import gc; gc.disable(); from {module} import {name}; {name}()"


class Aside:
    """The process is silent and may fail to start, so nothing may depend on its success."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        program = PROGRAM.format(module=work.__module__, name=work.__name__)
        if sys.executable and not hasattr(sys, "frozen"):  # a frozen program would start itself
            with suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", program],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
