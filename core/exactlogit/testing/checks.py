"""A named check, and how to run several."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from unittest import SkipTest

PRECISION = 1e-4


@dataclass(frozen=True)
class Check:
    """Call it. It raises AssertionError on a fault, and SkipTest if it does not apply."""

    name: str
    run: Callable[[], None]

    def __call__(self) -> None:
        self.run()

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
            failures.append(f"{check}: {error}")
            print(f"FAILED  {failures[-1]}")
        else:
            print(f"passed  {check}")
    require(not failures, "\n".join(failures))


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def require_close(what: str, found: float, expected: float) -> None:
    require(abs(found - expected) <= PRECISION, f"{what} is {found:.6f}, not {expected:.6f}")
