"""What the formulations in z alone share: a column t for the loss, above cuts at subsets."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.plugin import (
    Cuts,
    Floats,
    Formulated,
    Formulation,
    LazyCuts,
    Problem,
    SparseRows,
    selection_start,
    subset_model,
)

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate, Fitter

Planes = tuple[Floats, Floats]
"""Heights and rows of slopes, such that every subset's loss is at least height + slopes.z."""

SHORTFALL = 1e-6  # of loss: a cut that is further below its subset's own bound gets a companion
FAINT = 1e-7  # a solver may drop a smaller slope, which would raise the cut


class ZAlone(Formulation):
    """The model has no coefficients, so it needs no big-M. Separation fits them."""

    @abstractmethod
    def cutter(self, problem: Problem, fitter: Fitter) -> Callable[[Candidate], Planes]:
        """A function that gives valid planes for a fitted subset, as high at it as they can be."""

    def build(self, problem: Problem) -> Formulated:
        from exactlogit.numerics import Fitter

        builder, fitter = subset_model(problem), Fitter(problem.design)
        z, cutter = builder.columns["z"].indices, self.cutter(problem, fitter)
        t = builder.add_columns("t", 1, lower=0, cost=problem.multiplier)

        @lru_cache(4096)
        def cuts_at(subset: tuple[bool, ...]) -> Cuts:
            found = problem.subsets.evaluate(fitter, np.array(subset, bool))
            if found.fit.bound == np.inf:  # no coefficients meet the rules
                return Cuts(SparseRows.rectangular(z, _flips(found)), 1.0 - sum(subset))
            heights, slopes = _tidied(*_reaching(found, *cutter(found)))
            rows = SparseRows.rectangular(np.r_[z, t], np.c_[-slopes, np.ones(len(heights))])
            return Cuts(rows, heights, np.r_[subset, found.fit.loss])

        builder.add(LazyCuts(lambda x: cuts_at(tuple(x[z] > 0.5))))
        if (start := selection_start(problem)) is not None:
            start = cuts_at(tuple(start[-len(z) :] > 0.5)).point
        return Formulated(builder.build(start), excess=0.0, exact=True)


def _flips(found: Candidate) -> Floats:
    """flips.z + the subset's size counts the variables in which z differs from the subset."""
    return np.where(found.selected, -1.0, 1.0)


def _reaching(found: Candidate, heights: Floats, slopes: Floats) -> Planes:
    """Add a plane for this subset alone if the others fall short, as when they ignore a rule."""
    loss = found.fit.bound
    if (heights + slopes @ found.selected).max(initial=0.0) >= loss - SHORTFALL:
        return heights, slopes
    height = loss * (1 - found.selected.sum())
    return np.r_[heights, height], np.vstack([slopes, -loss * _flips(found)])


def _tidied(heights: Floats, slopes: Floats) -> Planes:
    """Keep slopes in a solver's range. None need fall below what takes a plane to 0 on its own."""
    highest = heights + slopes.clip(min=0).sum(axis=1)
    slopes = np.maximum(slopes, -highest.clip(min=0)[:, None])
    faint = abs(slopes) < FAINT
    return heights + (slopes * faint).clip(max=0).sum(axis=1), slopes * ~faint
