"""The moment at which a whole call should end, which its solves and statistics share."""

import math
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Self, TypeVar

from exactlogit.runtime.interrupts import interruptible, stop_requested
from exactlogit.solve.options import SolveOptions

Given = TypeVar("Given", bound=SolveOptions)

GRACE_SECONDS, GRACE_SHARE = 0.5, 0.05  # for the statistics of a search that used all its time
NEGLIGIBLE_SECONDS = 0.05
FLOPS = 2e10  # of one core, on dense matrices


@dataclass(frozen=True)
class Deadline:
    """It is on the wall clock, so that other processes can read it. Ctrl-C brings it forward."""

    end: float = math.inf
    grace: float = GRACE_SECONDS
    heeds_signals: bool = True

    @classmethod
    def after(cls, seconds: float | None) -> Self:
        if seconds is None or seconds == math.inf:
            return cls()
        return cls(time.time() + seconds, max(GRACE_SECONDS, GRACE_SHARE * seconds))

    @property
    def left(self) -> float:
        stopped = self.heeds_signals and stop_requested()
        return 0.0 if stopped else max(self.end - time.time(), 0.0)

    def share(self, part: float) -> "Deadline":
        """The end of this part of the time left."""
        return Deadline.after(part * self.left)

    def limit(self, options: Given) -> Given:
        """The options for a solve that may use all the time left."""
        left = self.left
        return options.model_copy(update={"time_limit": left} if left < math.inf else {})

    def with_grace(self) -> "Deadline":
        """A little later, even after Ctrl-C, so that the best model so far can be finished."""
        if stop_requested():
            return Deadline(time.time() + GRACE_SECONDS, heeds_signals=False)
        return Deadline(max(self.end, time.time()) + self.grace)

    def interruptible(self) -> AbstractContextManager[None]:
        return interruptible() if self.heeds_signals else nullcontext()

    def affords_factoring(self, rows: int, columns: int) -> bool:
        """Whether a Gram matrix and its SVD would end in time. Neither can be stopped halfway."""
        seconds = (rows * columns * (2 * columns + 200) + 30 * columns**3) / FLOPS
        return seconds < max(self.left, NEGLIGIBLE_SECONDS)
