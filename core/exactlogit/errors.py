"""Errors whose message is meant for the user. The command line prints them and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

MOST_NAMES_LISTED = 12


class ExactLogitError(Exception):
    """The base of every error that exactlogit raises on purpose."""


class InputError(ExactLogitError, ValueError):
    """The data or the options cannot be used as given."""


class RuleConflict(InputError):
    """No subset satisfies all the rules."""


class Unsettled(InputError):
    """A table that can be used once the options in `remedy` are given too."""

    def __init__(self, faults: str, remedy: dict[str, Any]) -> None:
        super().__init__(faults, remedy)
        self.faults, self.remedy = faults, remedy

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.remedy.items())
        return f"{self.faults}\nOne way to go on is to add: {keywords}"


class TooLarge(InputError):
    """The work does not fit in the memory that this process may use."""


class PluginError(ExactLogitError):
    """A formulation, back end or solver is missing or broken, or cannot take the model."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a name that does not exist, which offers the nearest one that does."""
    by_folded_case = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name).casefold(), by_folded_case, n=1)
    if nearest:
        return InputError(f"Unknown {kind} {name!r}. Did you mean {by_folded_case[nearest[0]]!r}?")
    return InputError(f"Unknown {kind} {name!r}. Choose from: {listed(by_folded_case.values())}.")


def listed(names: Iterable[object]) -> str:
    """Names quoted for a message, cut short when there are many."""
    quoted = [repr(name) for name in names]
    rest = len(quoted) - MOST_NAMES_LISTED
    shown = ", ".join(quoted[:MOST_NAMES_LISTED]) or "(none)"
    return shown + (f" and {rest} more" if rest > 0 else "")
