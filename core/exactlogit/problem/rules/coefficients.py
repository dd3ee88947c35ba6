"""Rules on the coefficients of selected variables, in the user's units.

Each names a variable (all its columns), one column of a categorical, or "*" for every column
except those in `but`. A column that marks missing values is covered only by its own name.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from exactlogit.arrays import Floats, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.errors import InputError, listed
from exactlogit.numerics.recalibration import calibrating_shift
from exactlogit.problem.rules.across import CoefRule
from exactlogit.problem.rules.arguments import Name, Names, as_range, distinct_names
from exactlogit.problem.rules.base import CoefficientBound, Rule
from exactlogit.problem.rules.correlation import ROUNDING, unit_columns
from exactlogit.problem.rules.names import EVERY, columns, is_known, spelled
from exactlogit.problem.rules.wording import in_range

_POSITIVE = ("+", "positive", "1", "+1", "1.0", ">=0")
_NEGATIVE = ("-", "negative", "-1", "-1.0", "<=0")


@dataclass(frozen=True, init=False)
class Bounds(Rule):
    """A coefficient lies between `lower` and `upper` if its variable is selected."""

    name: str
    lower: float
    upper: float
    but: tuple[str, ...]

    def __init__(
        self, name: Name, lower: float | None = None, upper: float | None = None, *, but: Names = ()
    ) -> None:
        low, high = as_range(lower, upper, repr(name))
        vars(self).update(name=str(name), lower=low, upper=high, but=distinct_names(but))

    def restrictions(self, dataset: Dataset) -> Iterator[CoefficientBound]:
        covered = _covered(dataset, self.name, self.but)
        return (CoefficientBound(column, self.lower, self.upper) for column in covered)

    def on_sample(self, sample: Dataset) -> Sequence[Rule]:
        """A level that the sample lacks has no coefficient to bound."""
        if self.name != EVERY and not is_known(sample, self.name):
            return ()
        but = [name for name in self.but if is_known(sample, name)]
        return [Bounds(self.name, self.lower, self.upper, but=but)]

    def __str__(self) -> str:
        return f"{_subject(self.name, self.but)} is {in_range(self.lower, self.upper)}"


class Sign(Bounds):
    """A coefficient is at least 0 ("+") or at most 0 ("-")."""

    def __init__(self, name: Name, sign: str | int, *, but: Names = ()) -> None:
        word = str(sign).strip().lower()
        if word not in _POSITIVE + _NEGATIVE:
            raise InputError(f"The sign of {name!r} must be '+' or '-', not {sign!r}.")
        ends = (0, math.inf) if word in _POSITIVE else (-math.inf, 0)
        super().__init__(name, *ends, but=but)


@dataclass(frozen=True, init=False)
class SameSign(Rule):
    """Every coefficient has the sign that all the columns have when fitted alone.

    Weight-of-evidence columns share such a sign, whichever way they were coded. With the opposite
    sign on all of them, no subset would fit better than the intercept alone.
    """

    but: tuple[str, ...]

    def __init__(self, *, but: Names = ()) -> None:
        vars(self).update(but=distinct_names(but))

    def restrictions(self, dataset: Dataset) -> Iterator[CoefficientBound]:
        slopes = _slopes_at_zero(dataset, self.but)
        if slopes.max() > ROUNDING and slopes.min() < -ROUNDING:
            up, down = (dataset.column_names[j] for j in (slopes.argmax(), slopes.argmin()))
            raise InputError(
                f"The sign 'same' needs columns that all point one way, as weights of evidence do, "
                f"but the event grows likelier with {up!r} and less likely with {down!r}. "
                "Give the sign as '+' or '-'."
            )
        return _steepest_sign(slopes, self.but).restrictions(dataset)

    def on_sample(self, sample: Dataset) -> Sequence[Rule]:
        """A weak column may point the other way by chance, so the strongest one decides."""
        but = [name for name in self.but if is_known(sample, name)]
        return [_steepest_sign(_slopes_at_zero(sample, but), but)]

    def __str__(self) -> str:
        return f"{_subject(EVERY, self.but)} has the sign that the columns have when fitted alone"


def require_known_event(dataset: Dataset, rules: Sequence[Rule]) -> None:
    """With the other label as the event, a sign would demand the opposite of what was meant."""
    for rule in rules if dataset.event_is_a_guess else ():
        if isinstance(rule, Bounds | CoefRule) and rule.lower != -rule.upper:
            raise InputError(
                f"The rule that {rule} depends on which label is the event. Set the option "
                f"`event` to {dataset.non_event!r} or {dataset.event!r}."
            )


def _covered(dataset: Dataset, name: str, but: Sequence[str]) -> list[int]:
    spared = {column for other in but for column in columns(dataset, other)}
    gaps = {column for variable in dataset.variables for column in variable.gap_columns}
    gaps.discard(spelled(name, [*dataset.names, *gaps]))
    spared.update(j for j, column in enumerate(dataset.column_names) if column in gaps)
    named = range(len(dataset.column_names)) if name == EVERY else columns(dataset, name)
    return [column for column in named if column not in spared]


def _subject(name: str, but: tuple[str, ...]) -> str:
    subject = "every coefficient" if name == EVERY else f"the coefficient of {name!r}"
    return f"{subject} (except for {listed(but)})" if but else subject


def _steepest_sign(slopes: Floats, but: Sequence[str]) -> Sign:
    return Sign(EVERY, "-" if -slopes.min() > max(slopes.max(), ROUNDING) else "+", but=but)


def _slopes_at_zero(dataset: Dataset, but: Sequence[str]) -> Floats:
    """The log-likelihood's slope along each column at the intercept's own fit, or 0 if spared."""
    shares = dataset.weights / dataset.weights.sum()
    log_odds = dataset.offset + calibrating_shift(dataset.y, dataset.offset, dataset.weights)
    covered, slopes = _covered(dataset, EVERY, but), np.zeros(len(dataset.column_names))
    slopes[covered] = (np.sqrt(shares) * (dataset.y - logistic(log_odds))) @ unit_columns(
        dataset, covered
    )
    return slopes
