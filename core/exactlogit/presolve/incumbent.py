"""Finds a good subset to start from, refits one, and drops variables that add nothing."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from exactlogit.arrays import Bools, Floats
from exactlogit.numerics import TIE, Candidate, Fitter, SubsetProblem, best_by_local_search

SETTLED = 1e-4  # between a fit's objective and its bound


def refitted(
    subsets: SubsetProblem, fitter: Fitter, selected: Bools, near: Floats | None
) -> Candidate:
    """A fit starts cold if it can, so that the coefficients do not depend on a search's path.

    `near` holds coefficients to fall back on, if that fit is halted or does not settle.
    """
    cold = subsets.evaluate(fitter, selected)
    if near is None or cold.objective - cold.bound <= SETTLED:
        return cold
    both = cold, subsets.evaluate(fitter, selected, near)
    best = min(both, key=lambda each: each.objective)
    return replace(best, bound=min(max(each.bound for each in both), best.objective))


def improved(subsets: SubsetProblem, known: Candidate, stopped: Callable[[], bool]) -> Candidate:
    """The better of a subset that meets the rules and what local search finds."""
    found = None if stopped() else best_by_local_search(subsets, stopped)
    best = found if found is not None and found.beats(known) else known
    return without_idle_variables(subsets, Fitter(subsets.design), best)


def without_idle_variables(subsets: SubsetProblem, fitter: Fitter, best: Candidate) -> Candidate:
    """Drop variables, the latest first, while the rules allow it and the tie rule prefers it."""
    reached = best.objective
    while True:
        before = best
        for variable in np.flatnonzero(best.selected)[::-1]:
            fewer = best.selected.copy()
            fewer[variable] = False
            if not (fitter.halt[0] or subsets.violation(fewer)):
                smaller = subsets.evaluate(fitter, fewer, cutoff=reached + TIE)
                if smaller.objective <= reached + TIE and smaller.beats(best):
                    best, reached = smaller, min(reached, smaller.objective)
        if best is before:
            return best
