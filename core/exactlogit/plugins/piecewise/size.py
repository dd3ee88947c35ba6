"""Estimates a model's size before it is built, and refuses one that cannot fit in memory."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Ints
from exactlogit.errors import InputError
from exactlogit.plugins.piecewise.encodings import Encoding

if TYPE_CHECKING:
    from exactlogit.numerics import Design

# What the IR, a solver's copy and its simplex work space take together, at the least.
BYTES_A_LINE = 400
BYTES_A_NONZERO = 120
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
ASSUMED_MEMORY = 16 * 2**30  # where the system does not tell


def require_room(design: Design, knots: Ints, encoding: Encoding, remedy: str) -> None:
    """`knots` holds the number of knots in each row."""
    columns, rows, nonzeros = _size(design, knots, encoding)
    needed = BYTES_A_LINE * (columns + rows) + BYTES_A_NONZERO * nonzeros
    if needed > (memory := _memory()):
        raise InputError(
            f"The model would have about {columns:,} columns, {rows:,} rows and "
            f"{nonzeros:,} nonzeros, and need {needed / 2**30:,.0f} GB of the "
            f"{memory / 2**30:,.0f} GB of memory here. {remedy} The default, 'exact' on the "
            "'native' back end, builds no such model."
        )


def _size(design: Design, knots: Ints, encoding: Encoding) -> tuple[int, int, int]:
    n, total = len(knots), int(knots.sum())
    entries = np.count_nonzero(design.columns[:, :n], axis=0)
    if encoding == "cuts":
        return n, total, int(knots @ (entries + 1))
    if encoding == "incremental":
        return total, n, total + int(entries.sum())
    return total, 2 * n, 2 * total + int(entries.sum())


def _memory() -> int:
    memory = ASSUMED_MEMORY
    with suppress(AttributeError, ValueError, OSError):
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(ValueError, OSError):
        memory = min(memory, int(CONTAINER_LIMIT.read_text()))
    return memory
