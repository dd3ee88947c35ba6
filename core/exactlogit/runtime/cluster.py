"""Reaches the Dask cluster that the option `scheduler` names, and runs independent tasks on it."""

from __future__ import annotations

import atexit
import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from exactlogit.errors import InputError, PluginError
from exactlogit.runtime.cores import usable_cores
from exactlogit.runtime.installing import install_command

if TYPE_CHECKING:
    from distributed import Client, Event

Task = TypeVar("Task")
Answer = TypeVar("Answer")

CONNECT_SECONDS = 5
# These feed a dashboard that a local cluster lacks, and take time from the cores that it shares.
UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.tick.interval": "500ms",
}

# Kept until the process ends, so that all the solves of a path or a bootstrap share one cluster.
_clients: dict[tuple[str, int], Client] = {}
_lock = threading.Lock()


def connect(scheduler: str | Client, threads: int | None) -> Client:
    """The given client, or one for an address. "local" starts a one-thread worker for each core."""
    if not isinstance(scheduler, str):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise InputError("The option 'scheduler' needs a running, synchronous Dask client.")
        return scheduler
    key = scheduler, (threads or usable_cores()) if scheduler == "local" else 0
    with _lock:
        if key not in _clients or _clients[key].status != "running":
            with _needing_dask():
                _clients[key] = _start_local(key[1]) if key[1] else _dial(scheduler)
            atexit.register(_clients[key].close)
        return _clients[key]


def start_workers(client: Client, start_up: Callable[[], None]) -> None:
    """Load the kernels on every worker before the clock starts."""
    try:
        versions = set(client.run(version, "exactlogit").values())
    except ImportError:
        versions = {"none"}
    if others := versions - {version("exactlogit")}:
        raise PluginError(
            f"Every worker needs exactlogit {version('exactlogit')}, and some have {min(others)}. "
            "Install the same version everywhere."
        )
    client.run(start_up, on_error="ignore")  # a task reports the same error


def thread_count(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def map_in_order(
    client: Client, function: Callable[[Task], Answer], tasks: Sequence[Task]
) -> Iterator[Answer]:
    """The function, with the table that it holds, goes to the scheduler once for all the tasks."""
    shared = client.submit(_Opaque(function), pure=False)
    futures = client.map(_call, [_Opaque(task) for task in tasks], function=shared, pure=False)
    try:
        for future in futures:
            yield future.result()
    finally:
        if client.status == "running":
            client.cancel(futures)


def call_on_worker(client: Client, function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Wait for one call, which may start processes of its own."""
    call = _Opaque(partial(function, *arguments))
    answer: Answer = client.submit(_call_as_parent, call, pure=False).result()
    return answer


def shared_event(client: Client) -> Event:
    """Like `threading.Event`, but the workers see it too."""
    from distributed import Event

    return Event(client=client)


def _call_as_parent(call: _Opaque) -> Any:
    multiprocessing.current_process().daemon = False  # as a daemon, it could have no children
    return call.value()


class _Opaque:
    """Hides a value from Dask, which would look inside a tuple or a list for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _call(task: _Opaque, function: Callable[[Any], Answer]) -> Answer:
    return function(task.value)


def _start_local(workers: int) -> Client:
    import dask
    from distributed import Client

    with dask.config.set(UNWATCHED):
        client = Client(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Dask serves its health checks even without a dashboard, by default on a fixed port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            set_as_default=False,
        )
    client.run(_ignore_ctrl_c)
    return client


def _ignore_ctrl_c() -> None:
    """A terminal sends it to the workers too, and it is for the process that started them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _dial(address: str) -> Client:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r}: {str(error).rstrip('.')}. "
            "Give its address as tcp://HOST:PORT, or 'local'."
        ) from None


@contextmanager
def _needing_dask() -> Iterator[None]:
    try:
        yield
    except ImportError:
        command = install_command("distributed")
        raise PluginError(f"A cluster needs Dask. Install it with: {command}") from None
