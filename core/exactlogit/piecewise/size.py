"""Estimates a model's size before it is built, and refuses one that cannot fit in memory."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exactlogit.errors import InputError

# What the IR, a solver's copy and its simplex work space take together, at the least.
BYTES_A_LINE = 400
BYTES_A_NONZERO = 120
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
ASSUMED_MEMORY = 16 * 2**30  # where the system does not tell


class Size(NamedTuple):
    columns: int
    rows: int
    nonzeros: int

    def require_room(self, remedy: str) -> None:
        needed = BYTES_A_LINE * (self.columns + self.rows) + BYTES_A_NONZERO * self.nonzeros
        if needed > (memory := _memory()):
            raise InputError(
                f"The model would have about {self.columns:,} columns, {self.rows:,} rows and "
                f"{self.nonzeros:,} nonzeros, and need {needed / 2**30:,.0f} GB of the "
                f"{memory / 2**30:,.0f} GB of memory here. {remedy} The default, 'exact' on the "
                "'native' back end, builds no such model."
            )


def _memory() -> int:
    memory = ASSUMED_MEMORY
    with suppress(AttributeError, ValueError, OSError):
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(ValueError, OSError):
        memory = min(memory, int(CONTAINER_LIMIT.read_text()))
    return memory
