"""Good subsets quickly, with no proof: forward selection, backward elimination and swaps."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics.fitter import Fitter
from exactlogit.numerics.moves import NOTHING, Move, MoveModel
from exactlogit.numerics.subsets import TIE, Candidate, SubsetProblem

MOVES_FITTED = 6  # how many of the most promising moves are fitted before a subset is called stuck
MOVES_SCANNED = 200
MOST_COLUMNS_BACKWARD = 300
DROPPED, ADDED, MOST_ADDED = 0.2, 0.4, 25  # a variable's chances in a shake


class LocalSearch:
    """Yields ever better subsets that satisfy the rules. The caller may stop at any time."""

    def __init__(
        self,
        problem: SubsetProblem,
        fitter: Fitter,
        stopped: Callable[[], bool] = lambda: False,
        moves_fitted: int = MOVES_FITTED,
    ) -> None:
        self._problem, self._fitter, self._stopped = problem, fitter, stopped
        self._moves_fitted = moves_fitted
        self._visited: set[bytes] = set()

    def from_scratch(self) -> Iterator[Candidate]:
        yield from self.forward()
        yield from self.backward()

    def forward(self) -> Iterator[Candidate]:
        """Improve the empty subset."""
        return self.improve(self._evaluate(np.zeros(self._problem.n_variables, bool)))

    def backward(self) -> Iterator[Candidate]:
        """Improve the full subset, if the data can support it."""
        p, n = self._problem.design.columns.shape
        if p <= min(n // 2, MOST_COLUMNS_BACKWARD) and not self._stopped():
            yield from self.improve(self._evaluate(np.ones(self._problem.n_variables, bool)))

    def improve(self, current: Candidate | None) -> Iterator[Candidate]:
        """Repair the subset if it breaks a rule, and then move until no move helps."""
        while current is not None and current.selected.tobytes() not in self._visited:
            self._visited.add(current.selected.tobytes())
            if current.objective < np.inf and not self._problem.violation(current.selected):
                yield current
            current = None if self._stopped() else self._better_than(current)

    def shake(self, current: Candidate, random: "np.random.Generator") -> Iterator[Candidate]:
        """Flood the subset with other variables, and let it drain into another local optimum."""
        selected = current.selected
        added = min(ADDED, MOST_ADDED / max(int(np.count_nonzero(~selected)), 1))
        flipped = random.random(len(selected)) < np.where(selected, DROPPED, added)
        return self.improve(self._evaluate(selected ^ flipped, current.fit.beta))

    def _better_than(self, current: Candidate) -> Candidate | None:
        broken = self._problem.violation(current.selected) > 0
        cutoff = np.inf if broken else current.objective + TIE
        for selected, start in self._proposals(current):
            if self._stopped():
                break
            proposed = self._evaluate(selected, start, cutoff)
            if broken or proposed.beats(current):
                return proposed
        return None

    def _proposals(self, current: Candidate) -> Iterator[tuple[Bools, Floats]]:
        """First a run of moves on the quadratic model, and then the best single ones.

        A move that worsens the plain fit may still pay, by as much as a refinement has cost.
        """
        plain = self._unrefined(current)
        model, cost = MoveModel(self._problem, plain), current.objective - plain.objective
        moves = self._allowed(model)
        singles = list(islice(moves, self._moves_fitted))
        singles += takewhile(lambda move: move[0] < cost, moves) if cost > TIE else ()
        run = chain(singles[:1], iter(lambda: next(self._allowed(model), None), None))
        # The model is local, so a run changes the subset by about half at most.
        for change, move in islice(run, 2 + int(current.selected.sum()) // 2):
            if change > -TIE and not self._problem.violation(model.selected):
                break
            model.apply(move)
        if (model.selected != current.selected).any():
            yield model.selected, model.coefficients()
        for _, move in singles:
            yield _moved(current.selected, move), plain.fit.beta

    def _unrefined(self, current: Candidate) -> Candidate:
        if not self._problem.is_refined:
            return current
        return self._problem.unrefined().evaluate(self._fitter, current.selected)

    def _allowed(self, model: MoveModel) -> Iterator[tuple[float, Move]]:
        """Moves that keep the rules, or that come closer to keeping them."""
        before = self._problem.violation(model.selected)
        for change, move in islice(model.moves(swaps=not before), MOVES_SCANNED):
            after = self._problem.violation(_moved(model.selected, move))
            if after == 0 or after < before:
                yield change, move

    def _evaluate(
        self, selected: Bools, start: Floats | float = 0.0, cutoff: float = np.inf
    ) -> Candidate:
        found = self._problem.evaluate(self._fitter, selected, start, cutoff)
        is_misjudged = self._problem.refinement and self._fitter.halt[0]  # on an unfinished fit
        return replace(found, objective=np.inf) if is_misjudged else found


def best_by_local_search(
    problem: SubsetProblem, stopped: Callable[[], bool] = lambda: False
) -> Candidate | None:
    """The best subset that local search finds, or None if it finds none that meets the rules."""
    best = None
    for found in LocalSearch(problem, Fitter(problem.design), stopped).from_scratch():
        if best is None or found.beats(best):
            best = found
    return best


def _moved(selected: Bools, move: Move) -> Bools:
    moved = selected.copy()
    for variable in move:
        if variable != NOTHING:
            moved[variable] ^= True
    return moved
