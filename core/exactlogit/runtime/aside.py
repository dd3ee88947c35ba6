"""Runs a function in a second process, for what it leaves in a cache on disk."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

# The collector would only rescan what a compiler builds.
PROGRAM = "import gc; gc.disable(); from {module} import {name}; {name}()"


@contextmanager
def running_aside(work: Callable[[], object]) -> Iterator[None]:
    """The process is silent and ends with the block. Nothing may depend on its success."""
    with ExitStack() as stack:
        if sys.executable and not hasattr(sys, "frozen"):  # a frozen program would start itself
            with suppress(OSError):
                stack.callback(stack.enter_context(_start(work)).kill)
        yield


def _start(work: Callable[[], object]) -> subprocess.Popen[bytes]:
    program = PROGRAM.format(module=work.__module__, name=work.__name__)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
