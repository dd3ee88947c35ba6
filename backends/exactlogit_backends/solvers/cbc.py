"""What holds for CBC both as a program and as a library."""

import re
import subprocess
import time

from exactlogit.plugin import ABSOLUTE_GAP, DUAL_TOLERANCE, Settings
from exactlogit_backends.solvers.common import LARGEST_INT

ALWAYS_SET = {
    "timeMode": "elapsed",
    "increment": ABSOLUTE_GAP,
    "dualTolerance": DUAL_TOLERANCE,
    "lift": "off",  # these cuts abort the whole process when they meet a free column
}


def version(program: str) -> str:
    banner = subprocess.run([program, "-quit"], input="", capture_output=True, text=True).stdout
    found = re.search(r"(?:Version:|CBC) +(v?\d[\d.]+|devel \(\S+\))", banner)
    return f"CBC {found[1]}" if found else "CBC"


def seed(settings: Settings) -> int:
    return settings.seed % LARGEST_INT + 1  # 0 would mean the clock


def cutoff_increment(settings: Settings) -> float:
    """CBC passes over improvements smaller than this, and leaves that out of its bound."""
    options = settings.solver_options
    given = [float(value) for name, value in options.items() if name.lower().startswith("inc")]
    return max([ABSOLUTE_GAP, *given])


def is_late(began: float, settings: Settings) -> bool:
    """Whether CBC may have met its time limit: it can stop a little short of it."""
    return time.perf_counter() - began >= 0.8 * settings.time_limit
