"""Refuses work that cannot fit in memory, before the system kills the process for it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from exactlogit.errors import TooLarge

ALWAYS_FITS = 32 * 2**20  # bytes: not worth asking the system about
REMEDY = "Use fewer columns, or a sample of the rows."
OWN_GROUPS, ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # cgroups v2 and v1


def require_memory(needed: float, what: str, remedy: str = REMEDY) -> None:
    """Raise `TooLarge` unless `needed` more bytes fit. `what` is the subject of its sentence."""
    if needed > ALWAYS_FITS and needed > (free := free_memory()):
        sizes = f"about {_size(needed)} of memory, and {_size(free)} is free"
        raise TooLarge(f"{what} would need {sizes}. {remedy}")


def free_memory() -> int:
    """The bytes that this process can still take, within the machine, its container and ulimit."""
    import psutil

    process = psutil.Process()
    held = process.memory_info()
    room = [psutil.virtual_memory().available]
    room += [limit - held.rss for limit in _container_limits()]
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - held.vms)
    return max(min(room), 0)


@contextmanager
def memory_errors_explained() -> Iterator[None]:
    """Turn a MemoryError that no estimate foresaw into `TooLarge`. It also decorates a function."""
    try:
        yield
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        raise TooLarge(f"The memory ran out{detail}. {REMEDY}") from None


def _container_limits() -> Iterator[int]:
    """The limits of this process's control group and of those above it, as Docker or Slurm set."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in LIMIT_FILES:
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int(
                        (ALL_GROUPS / controller / folder / LIMIT_FILES[controller]).read_text()
                    )


def _size(count: float) -> str:
    return f"{count / 2**30:,.1f} GB" if count >= 2**30 else f"{count / 2**20:,.0f} MB"
