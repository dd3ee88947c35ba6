"""Cover rows: blocks of variables that no good model can do without altogether."""

from bisect import bisect_left
from copy import copy

import numpy as np

from exactlogit.arrays import Bools, SparseRows
from exactlogit.presolve.effort import Effort
from exactlogit.presolve.probing import Prober

LARGEST_COVER = 40


def find_covers(prober: Prober, effort: Effort) -> SparseRows:
    """A cover around each of the incumbent's undecided variables, where one can be proven."""
    prober.effort, free, chosen = effort, prober.case.free, prober.best.selected

    def cover(seed: int | None, candidates: Bools) -> Bools:
        if effort.spent() or not candidates.any() or prober.union.fit.bound <= 0:
            return np.zeros_like(free)
        return _shortest_cover(prober, _most_missed(prober, seed, candidates))

    found = [cover(seed, free & ~chosen) for seed in np.flatnonzero(free & chosen).tolist()]
    # A row of no members is no cover. If there are only those, any block at all will do.
    covers = np.array(found if np.any(found) else [cover(None, free)])
    return SparseRows.rectangular(np.arange(len(free)), covers[covers.any(axis=1)])


def _most_missed(prober: Prober, seed: int | None, candidates: Bools) -> list[int]:
    """The seed, and then each time the candidate that best stands in for those dropped so far."""
    union, left = prober.union, candidates.copy()
    model = copy(union.quadratic)
    order = [] if seed is None else [seed]
    while left.any() and len(order) < LARGEST_COVER:
        for position in np.flatnonzero(np.isin(union.owner, order[-1:])).tolist():
            model.switch(position)
        order.append(int(np.argmax(np.where(left, union.drop_costs(model), -np.inf))))
        left[order[-1]] = False
    return order


def _shortest_cover(prober: Prober, order: list[int]) -> Bools:
    """The fewest leading variables whose loss rules a model out, or none if all are too few."""

    def leading(count: int) -> Bools:
        return np.isin(np.arange(prober.subsets.n_variables), order[:count])

    def is_cover(count: int) -> bool:
        return prober.rules_out(prober.case.deciding(leading(count), False))

    if not is_cover(len(order)):
        return leading(0)
    return leading(bisect_left(range(len(order)), True, lo=1, key=is_cover))
