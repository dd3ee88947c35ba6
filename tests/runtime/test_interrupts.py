"""A signal is a request to stop: held where work must finish, raised where it may be dropped."""

import math
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from exactlogit.runtime import interrupts
from exactlogit.runtime.interrupts import interruptible, signals_held, stop_requested
from exactlogit.runtime.solver_calls import run_stoppably


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM])
def send(request):
    previous = signal.signal(request.param, signal.default_int_handler)
    yield lambda: signal.raise_signal(request.param)
    assert signal.signal(request.param, previous) is signal.default_int_handler


def test_a_held_signal_skips_what_can_be_dropped_and_is_then_forgotten(send):
    done = []
    with signals_held():
        with signals_held():
            send()
            done.append("held")
        with suppress(KeyboardInterrupt), interruptible():
            done.append("dropped")
        assert stop_requested()
    assert (done, stop_requested()) == (["held"], False)


def test_a_signal_ends_interruptible_work(send):
    with signals_held():
        with pytest.raises(KeyboardInterrupt), interruptible():
            send()
        assert stop_requested()


def test_a_second_signal_is_raised_unless_it_is_an_echo(send, monkeypatch):
    monkeypatch.setattr(interrupts, "ECHO_SECONDS", math.inf)
    with signals_held():
        send()
        send()
        monkeypatch.undo()
        time.sleep(interrupts.ECHO_SECONDS)
        with pytest.raises(KeyboardInterrupt):
            send()


def test_another_thread_does_not_release_the_hold(send):
    with signals_held(), ThreadPoolExecutor(1) as pool:
        block = interruptible()
        pool.submit(block.__enter__).result()
        send()
        pool.submit(block.__exit__, None, None, None).result()
        assert stop_requested()


def test_a_held_signal_still_stops_a_solver(send):
    stopped = threading.Event()
    with signals_held():
        send()
        assert run_stoppably(lambda: stopped.wait(20), stopped.set)


def test_sigterm_ends_a_program_once_the_work_is_safe():
    program = (
        "import signal; from exactlogit.runtime.interrupts import signals_held\n"
        "with signals_held(): signal.raise_signal(signal.SIGTERM); print('saved', flush=True)\n"
        "print('went on')"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (-signal.SIGTERM, "saved\n")
