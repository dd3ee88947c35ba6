"""Finds a good subset to start from, and strips a subset of variables that add nothing."""

from collections.abc import Callable

import numpy as np

from exactlogit.numerics import TIE, Candidate, Fitter, SubsetProblem, best_by_local_search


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
            if not subsets.violation(fewer):
                smaller = subsets.evaluate(fitter, fewer, cutoff=reached + TIE)
                if smaller.objective <= reached + TIE and smaller.beats(best):
                    best, reached = smaller, min(reached, smaller.objective)
        if best is before:
            return best
