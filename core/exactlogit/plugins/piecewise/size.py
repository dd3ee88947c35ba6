"""Estimates a model's size before it is built, and refuses one that cannot fit in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Ints
from exactlogit.plugins.piecewise.encodings import Encoding
from exactlogit.runtime.memory import require_memory

if TYPE_CHECKING:
    from exactlogit.numerics import Design

# What the IR, a solver's copy and its simplex work space take together, at the least.
BYTES_A_LINE = 400
BYTES_A_NONZERO = 120


def require_room(design: Design, knots: Ints, encoding: Encoding, remedy: str) -> None:
    """`knots` holds the number of knots in each row."""
    columns, rows, nonzeros = _size(design, knots, encoding)
    needed = BYTES_A_LINE * (columns + rows) + BYTES_A_NONZERO * nonzeros
    what = f"A model of about {columns:,} columns, {rows:,} rows and {nonzeros:,} nonzeros"
    require_memory(needed, what, f"{remedy} The back end 'native' builds no such model.")


def _size(design: Design, knots: Ints, encoding: Encoding) -> tuple[int, int, int]:
    n, total = len(knots), int(knots.sum())
    entries = np.count_nonzero(design.columns[:, :n], axis=0)
    if encoding == "cuts":
        return n, total, int(knots @ (entries + 1))
    if encoding == "incremental":
        return total, n, total + int(entries.sum())
    return total, 2 * n, 2 * total + int(entries.sum())
