"""Limits on presolve's work. Arithmetic is counted, and not time, so that a run repeats."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import TIMEOUT_MAX, Timer

import numpy as np

from exactlogit.arrays import Bools

WORK_A_UNIT = 3e11  # multiplications, in an effort of 1
WORK_A_CALL = 2e6  # what a fit costs however small it is
WORK_A_CELL = 60  # an exponential, in multiplications
NODES_A_FIT = 32  # the search spends less on a node than on a fit of every column


@dataclass
class Effort:
    units: float = np.inf
    deadline: float = np.inf  # on time.perf_counter()

    @property
    def seconds(self) -> float:
        return max(self.deadline - time.perf_counter(), 0.0)

    def spent(self) -> bool:
        return self.units <= 0 or self.seconds == 0

    def charge(self, rows: int, columns: int) -> None:
        """Count one fit."""
        self.units -= _cost_of_fit(rows, columns)

    def nodes(self, rows: int, columns: int) -> int | None:
        """How many nodes of the search it pays for."""
        nodes = NODES_A_FIT * self.units / _cost_of_fit(rows, columns)
        return math.ceil(nodes) if nodes < 2**62 else None


def _cost_of_fit(rows: int, columns: int) -> float:
    return (WORK_A_CALL + rows * columns * (columns + WORK_A_CELL)) / WORK_A_UNIT


@contextmanager
def halt_after(seconds: float) -> Iterator[Bools]:
    """A `Fitter`'s flag, which cuts fits short once the time is up."""
    halt = np.zeros(1, bool)
    timer = Timer(seconds, halt.fill, [True])
    if seconds < TIMEOUT_MAX:
        timer.start()
    try:
        yield halt
    finally:
        timer.cancel()
