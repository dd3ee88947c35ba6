"""Cover rows: blocks of variables that no good model can do without altogether."""

from bisect import bisect_left

import numpy as np

from exactlogit.arrays import Bools, SparseRows
from exactlogit.presolve.probing import Prober
from exactlogit.presolve.quadratic import worth

LARGEST_COVER = 40


def find_covers(prober: Prober) -> SparseRows:
    """A cover around each of the incumbent's undecided variables, where one can be proven."""
    case, found = prober.case, []
    others = case.free & ~prober.best.selected
    if prober.union.fit.bound > 0:
        for seed in np.flatnonzero(case.free & prober.best.selected):
            if not prober.budget.spent():
                found.append(_shortest_cover(prober, _most_missed(prober, int(seed), others)))
        if not any(cover.any() for cover in found) and not prober.budget.spent():
            found.append(_shortest_cover(prober, _most_missed(prober, None, case.free)))
    covers = np.array([cover for cover in found if cover.any()]).reshape(-1, len(others))
    return SparseRows.rectangular(np.arange(len(others)), covers)


def _most_missed(prober: Prober, seed: int | None, candidates: Bools) -> list[int]:
    """The seed, and then each time the candidate that best stands in for those dropped so far."""
    model, left = prober.union.quadratic, candidates.copy()
    owner, beta, inverse = prober.subsets.owner[model.columns], model.beta, model.inverse
    order = [] if seed is None else [seed]
    while left.any() and len(order) < LARGEST_COVER:
        for j in np.flatnonzero(np.isin(owner, order[-1:])):
            line = inverse[j] / max(inverse[j, j], 1e-300)
            beta, inverse = beta - line * beta[j], inverse - np.outer(line, inverse[j])
        missed = worth(beta, inverse, owner, len(left))
        order.append(int(np.argmax(np.where(left, missed, -np.inf))))
        left[order[-1]] = False
    return order


def _shortest_cover(prober: Prober, order: list[int]) -> Bools:
    """The fewest leading variables whose loss rules a model out, or none if all are too few."""

    def leading(count: int) -> Bools:
        return np.isin(np.arange(prober.subsets.n_variables), order[:count])

    def is_cover(count: int) -> bool:
        return prober.rules_out(prober.case.deciding(leading(count), False))

    if not order or not is_cover(len(order)):
        return leading(0)
    return leading(bisect_left(range(len(order)), True, lo=1, key=is_cover))
