"""Shows the incumbent, bound, gap and time left of long work, and keeps their history."""

import math
import sys
import threading
import time
from dataclasses import dataclass
from typing import NamedTuple, Self

QUIET_SECONDS = 2.0
LIVE_INTERVAL = 0.25
LONGEST_LOG_INTERVAL = 60.0
ADVICE_SECONDS = 600.0  # of work left
ADVICE = (
    "This proof is far off. A smaller k, a gap (such as 0.01), a ridge, or rules that exclude or "
    "include variables would shorten it. Ctrl-C returns the best model so far, and with a "
    "checkpoint the search can be resumed."
)
UNITS = {"years": 365.25 * 86400, "days": 86400, "hours": 3600, "minutes": 60}


@dataclass(frozen=True)
class Progress:
    """The state of a running solve, in the units of the model's objective."""

    objective: float = math.inf
    bound: float = -math.inf
    nodes: int | None = None
    seconds_left: float | None = None  # a rough estimate
    workers: int | None = None  # on a cluster


def relative_gap(objective: float, bound: float) -> float:
    return (objective - bound) / max(abs(objective), 1.0)


class Moment(NamedTuple):
    seconds: float
    objective: float
    bound: float


class ProgressDisplay:
    """One line that redraws itself in a terminal or a notebook, and ever rarer lines in a log."""

    def __init__(self, shown: bool) -> None:
        self.history: list[Moment] = []
        self._latest = Progress()
        self._started = time.perf_counter()
        self._done = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True) if shown else None

    def __enter__(self) -> Self:
        if self._painter:
            self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._painter:
            self._painter.join()

    def update(self, progress: Progress) -> None:
        self._latest = progress
        now, last = Moment(self._elapsed(), progress.objective, progress.bound), self.history[-1:]
        # The bound creeps, so it is sampled: the history grows with the logarithm of the time.
        if not last or now.objective != last[0].objective or now.seconds > 1.02 * last[0].seconds:
            self.history.append(now)

    def _elapsed(self) -> float:
        return time.perf_counter() - self._started

    def _paint(self) -> None:
        if self._done.wait(QUIET_SECONDS):
            return
        redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        width, advised = 0, False
        while not self._done.is_set():
            if not advised and (self._latest.seconds_left or 0) > ADVICE_SECONDS:
                advised = True
                _write(("\r" if redraws else "") + ADVICE.ljust(width) + "\n")
            line = describe(self._latest, self._elapsed())
            width = max(width, len(line))
            _write("\r" + line.ljust(width) if redraws else line + "\n")
            pause = min(self._elapsed() / 2, LONGEST_LOG_INTERVAL)
            self._done.wait(LIVE_INTERVAL if redraws else pause)
        if redraws:
            _write("\r" + " " * width + "\r")


def describe(progress: Progress, seconds: float) -> str:
    objective, bound = progress.objective, progress.bound
    parts = [
        f"{seconds:.0f} s",
        f"incumbent {objective:.4f}" if math.isfinite(objective) else "no incumbent yet",
        f"bound {bound:.4f}" if math.isfinite(bound) else "no bound yet",
    ]
    if math.isfinite(objective - bound):
        parts.append(f"gap {relative_gap(objective, bound):.2%}")
    if progress.nodes is not None:
        parts.append(f"{progress.nodes:,} nodes")
    if progress.workers is not None:
        parts.append(f"{progress.workers} worker{'s' * (progress.workers != 1)}")
    if progress.seconds_left is not None:
        parts.append(f"{roughly(progress.seconds_left)} left")
    return " | ".join(parts)


def roughly(seconds: float) -> str:
    """A duration to one digit, which is all that an estimate knows."""
    if seconds > 1000 * UNITS["years"]:
        return "over 1,000 years"
    unit = next((name for name, length in UNITS.items() if seconds >= 2 * length), "s")
    return f"about {float(f'{max(seconds / UNITS.get(unit, 1), 1):.1g}'):,.0f} {unit}"


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
