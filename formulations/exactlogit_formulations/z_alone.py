"""What the formulations in z alone share. Their columns are z, and then t for the loss."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.plugin import (
    Bools,
    Cuts,
    Floats,
    Formulated,
    Formulation,
    LazyCuts,
    Model,
    Problem,
    SparseRows,
    selection_start,
    subset_model,
)

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate

SHORTFALL = 1e-6  # of loss: a plane that is further below its subset's own bound gets a companion
FAINT = 1e-7  # a solver may drop a smaller slope, which would raise the plane


class ZAlone(Formulation):
    """The model has no coefficients, so it needs no big-M. Separation fits them."""

    @abstractmethod
    def separation(self, problem: Problem, model: Model) -> Callable[[Bools], Cuts]:
        """A function from a subset to its cuts. `model` is the model without them."""

    def build(self, problem: Problem) -> Formulated:
        builder = subset_model(problem)
        z = builder.columns["z"].indices
        builder.add_columns("t", 1, lower=0, cost=problem.multiplier)
        cuts_at = self.separation(problem, builder.build())
        builder.add(LazyCuts(lambda x: cuts_at(x[z] > 0.5)))
        if (start := selection_start(problem)) is not None:
            start = cuts_at(start[-len(z) :] > 0.5).point
        return Formulated(builder.build(start), excess=0.0, exact=True)


def plane(height: float, slopes: Floats) -> Cuts:
    """t >= height + slopes.z. No slope need be steeper than takes the plane to 0 on its own."""
    slopes = np.maximum(slopes, -max(height + slopes.clip(min=0).sum(), 0.0))
    faint = abs(slopes) < FAINT
    row = SparseRows.rectangular(np.arange(len(slopes) + 1), np.r_[-slopes * ~faint, 1])
    return Cuts(row, height + slopes[faint].clip(max=0).sum())


def settling(found: Candidate, cuts: Cuts) -> Cuts:
    """These cuts, with one for this subset alone if they fall short, as when they ignore a rule."""
    selected, loss = found.selected, found.fit.bound
    flips = np.where(selected, -1.0, 1.0)  # flips.z + the subset's size counts what z changes
    if loss == np.inf:  # no coefficients meet the rules
        return Cuts(SparseRows.rectangular(np.arange(len(flips)), flips), 1.0 - selected.sum())
    if (cuts.rows.times(np.r_[selected, loss - SHORTFALL]) > cuts.lower).all():
        cuts = Cuts.joined([cuts, plane(loss * (1 - selected.sum()), -loss * flips)])
    return Cuts(cuts.rows, cuts.lower, np.r_[selected, found.fit.loss])
