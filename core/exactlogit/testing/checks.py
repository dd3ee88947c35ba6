"""A named check, and how to run several."""

import os
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from unittest import SkipTest

import numpy as np

PRECISION = 1e-4
_NOT_THE_PLUGIN = (
    f"{Path(__file__).parents[1]}{os.sep}",
    f"{Path(np.__file__).parent}{os.sep}",
    *(f"{Path(os.__file__).parent / name}" for name in ("concurrent", "contextlib", "threading")),
)


@dataclass(frozen=True)
class Check:
    """Call it. It raises AssertionError on a fault, and SkipTest if it does not apply."""

    name: str
    run: Callable[[], None]
    case: str = ""  # what it tries, in words

    def __call__(self) -> None:
        try:
            self.run()
        except Exception as error:
            if self.case and not isinstance(error, SkipTest):
                error.add_note(f"The case: {self.case}.")
            raise

    def __str__(self) -> str:
        return self.name


def run_checks(checks: Iterable[Check]) -> None:
    """Run every check, print how each went, and raise AssertionError if any failed."""
    failures = []
    for check in checks:
        try:
            check()
        except SkipTest as reason:
            print(f"skipped {check}: {reason}")
        except Exception as error:
            failures.append(f"{check}: {_explained(error)}")
            print(f"FAILED  {failures[-1]}")
        else:
            print(f"passed  {check}")
    require(not failures, "\n".join(failures))


def _explained(error: Exception) -> str:
    """A fault in words. Any other error gets its type, and the plugin's line that it came from."""
    words = [str(error)]
    if not isinstance(error, AssertionError):
        frames = traceback.extract_tb(error.__traceback__)
        foreign = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_PLUGIN)]
        words = [f"{type(error).__name__}: {error}"]
        words += [f"At {f.filename}:{f.lineno}, in {f.name}: {f.line}" for f in foreign[-1:]]
    return "\n        ".join([*words, *getattr(error, "__notes__", ())])


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def require_close(what: str, found: float, expected: float) -> None:
    require(abs(found - expected) <= PRECISION, f"{what} is {found:.6f}, not {expected:.6f}")
