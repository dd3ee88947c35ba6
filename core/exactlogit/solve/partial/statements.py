"""Which questions to ask, in which order, to prove the most in a short time."""

import time
from collections.abc import Iterator
from itertools import compress

import numpy as np

from exactlogit.arrays import Bools
from exactlogit.numerics.moves import NOTHING, MoveModel
from exactlogit.problem.rules.base import Row
from exactlogit.solve.partial.challenge import Challenger
from exactlogit.solve.partial.proof import PartialProof

SIZE_GROWTH, CHANGE_GROWTH = 2.5, 8.0  # of a search's time, with one variable or one change more
RETRY_GROWTH = 4.0  # of the time that a variable gets, each time that it resists
NEGLIGIBLE = 0.02  # of the time left

Questions = Iterator[float]  # each step asks one, and gives the seconds expected for the next


class Statements:
    """What is proven so far. Each variable that is decided makes the later questions easier."""

    def __init__(self, challenger: Challenger, deadline: float) -> None:
        self._challenger, self._problem, self._deadline = challenger, challenger.problem, deadline
        count, k = len(self._problem.dataset.variables), self._problem.k
        self._largest = count if k is None else min(k, count)
        self._size = -1
        self._changes, self._centre = 0, challenger.best
        self._decided: Bools = np.zeros(count, bool)  # a better model agrees with the best on these
        self._last_seconds, self._least_seconds = 0.0, np.inf  # that a question took

    @property
    def complete(self) -> bool:
        """Whether every size is ruled out, so that no better model is left."""
        return self._size >= self._largest

    def prove(self) -> None:
        """The turn goes to the kind of statement that will then have had the least time."""
        kinds = [self._near(), self._sizes(), self._flips(True), self._flips(False)]
        spent, due = dict.fromkeys(kinds, 0.0), dict.fromkeys(kinds, 0.0)
        while due and self._challenger.can_ask(self._deadline) and not self.complete:
            if not self._changes_from_best and kinds[0] in due:  # a new best, so look around it
                due[kinds[0]] = -np.inf
            kind = min(due, key=due.__getitem__)
            if (expected := next(kind, None)) is None:
                del due[kind]
            else:
                spent[kind] += self._last_seconds
                due[kind] = spent[kind] + expected

    def proof(self) -> PartialProof:
        names, selected = self._problem.dataset.names, self._challenger.best.selected
        return PartialProof(
            None if self._size < 0 else self._size,
            self._changes_from_best,
            list(compress(names, self._decided & selected)),
            list(compress(names, self._decided & ~selected)),
        )

    @property
    def _changes_from_best(self) -> int:
        return self._changes if self._centre is self._challenger.best else 0

    @property
    def _negligible_seconds(self) -> float:
        return NEGLIGIBLE * (self._deadline - time.perf_counter())

    def _sizes(self) -> Questions:
        step = 2
        while self._rules_out([], k=(size := min(self._size + step, self._largest))):
            self._size = size
            step = 2 if self._last_seconds < self._negligible_seconds else 1
            yield self._last_seconds * SIZE_GROWTH**step

    def _near(self) -> Questions:
        """A better model that turns up becomes the centre, and the count starts again."""
        while (changes := self._changes_from_best + 1) <= len(self._decided):
            centre = self._challenger.best
            if self._rules_out([_within(changes, centre.selected)]):
                self._changes, self._centre = changes, centre
            elif centre is self._challenger.best:
                return
            yield self._last_seconds * CHANGE_GROWTH

    def _flips(self, selected: bool) -> Questions:
        """Try to do without a variable, or with one. One that resists lets two others go first."""
        first_seconds = max(2 * self._least_seconds, self._negligible_seconds)
        order, failures = self._dearest_first(), np.zeros(len(self._decided))
        while queue := [v for v in order if self._is_open(v, selected)]:
            variable = queue[int(np.argmin(np.arange(len(queue)) + 2 * failures[queue]))]
            seconds = first_seconds * RETRY_GROWTH ** failures[variable]
            best = self._challenger.best
            ruled_out = self._rules_out([_fixed(variable, not selected)], seconds=seconds)
            self._decided[variable] = ruled_out and best is self._challenger.best
            failures[variable] += not ruled_out
            if not ruled_out and self._last_seconds < seconds / 2:  # more time would not help
                order.remove(variable)
            yield self._last_seconds * (1 if ruled_out else RETRY_GROWTH)

    def _is_open(self, variable: int, selected: bool) -> bool:
        return self._challenger.best.selected[variable] == selected and not self._decided[variable]

    def _dearest_first(self) -> list[int]:
        """By a flip's estimated rise in the objective, or else by the variable's cost."""
        unruled = self._problem.varied(k=None, rules=()).subsets
        rise = unruled.cost.copy()
        for change, (drop, add) in MoveModel(unruled, self._challenger.best).moves(swaps=False):
            if NOTHING in (drop, add):
                rise[max(drop, add)] = change
        return np.argsort(-rise, kind="stable").tolist()

    def _rules_out(self, rows: list[Row], k: int | None = None, seconds: float = np.inf) -> bool:
        began, selected = time.perf_counter(), self._challenger.best.selected
        known = [_fixed(v, selected[v]) for v in np.flatnonzero(self._decided).tolist()]
        deadline = min(began + seconds, self._deadline)
        ruled_out = self._challenger.rules_out([*rows, *known], deadline, k)
        self._last_seconds = time.perf_counter() - began
        self._least_seconds = min(self._least_seconds, self._last_seconds)
        return ruled_out


def _fixed(variable: int, selected: bool) -> Row:
    return Row({variable: 1.0}, lower=1) if selected else Row({variable: 1.0}, upper=0)


def _within(changes: int, centre: Bools) -> Row:
    signs = np.where(centre, -1.0, 1.0).tolist()
    return Row(dict(enumerate(signs)), upper=changes - int(centre.sum()))
