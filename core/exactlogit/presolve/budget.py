"""Limits on presolve's work. Arithmetic is counted, and not time, so that a run repeats."""

import time
from dataclasses import dataclass

import numpy as np

WORK_A_UNIT = 3e11  # multiplications, in an effort of 1
WORK_A_CALL = 2e6  # what a fit costs however small it is
WORK_A_CELL = 60  # an exponential, in multiplications


@dataclass
class Budget:
    effort: float = np.inf
    deadline: float = np.inf  # on time.perf_counter()

    def charge(self, rows: int, columns: int) -> None:
        """Count one fit."""
        self.effort -= (WORK_A_CALL + rows * columns * (columns + WORK_A_CELL)) / WORK_A_UNIT

    def spent(self) -> bool:
        return self.effort <= 0 or time.perf_counter() >= self.deadline
