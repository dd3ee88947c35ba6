"""Bertsimas and King's outer approximation: gradient cuts on the loss, added lazily."""

from functools import lru_cache

import numpy as np
from pydantic import Field

from exactlogit.plugin import (
    Cuts,
    Floats,
    Formulated,
    Formulation,
    LazyCuts,
    Problem,
    SparseRows,
    curve,
    hookimpl,
    margins,
    selection_model,
    selection_start,
)

POLISH = 1e-3  # a longer step from a fit means separation, or a rule that holds the fit back


class Outer(Formulation):
    """A column t stands for the loss of each group of rows, above that loss's tangent planes.

    The planes are added as points break them, so the model's optimum is the true one.
    After Bertsimas and King (2017), Statistical Science 32(3).
    """

    name = "outer"
    needs_big_m = True

    groups: int | None = Field(
        None,
        ge=1,
        description="How many groups of rows have a cut each. 1 is a single cut on the whole loss. "
        "By default each row has its own.",
    )

    def build(self, problem: Problem) -> Formulated:
        builder, loss = selection_model(problem), _GroupedLoss(problem, self.groups)
        beta, z = builder.columns["beta"].indices, builder.columns["z"].indices
        t = builder.add_columns("t", loss.count, lower=0, cost=problem.multiplier * loss.scale)
        columns = np.c_[t, np.tile(beta, (len(t), 1))]

        def tangents(x: Floats) -> Cuts:
            """The planes at x's coefficients, and x with each t at its loss."""
            point, (point[t], slopes) = x.copy(), loss.at(x[beta])
            rows = SparseRows.rectangular(columns, np.c_[np.ones(len(t)), -slopes])
            return Cuts(rows, point[t] - slopes @ x[beta], point)

        def separate(x: Floats) -> Cuts:
            """The planes at a subset's fit settle it at once. Those at x are the fallback."""
            fitted = x.copy()
            fitted[beta] = loss.fit(tuple(x[z] > 0.5))
            at_fit = tangents(fitted)
            return at_fit if at_fit.violated(x).any() else tangents(x)

        builder.add(LazyCuts(separate))
        if (start := selection_start(problem)) is not None:
            start = np.r_[start, loss.at(start[beta])[0]]
        return Formulated(builder.build(start), excess=0.0, exact=True)


class _GroupedLoss:
    """The rows' losses and the ridge's squares, dealt out in turn to `count` sums."""

    def __init__(self, problem: Problem, groups: int | None) -> None:
        from exactlogit.numerics import Fitter

        design = problem.design
        self._design, self._shrunk = design, np.flatnonzero(design.ridge)
        weights = np.r_[design.weight[: design.n_rows], design.ridge[self._shrunk]]
        self.count = min(groups or len(weights), len(weights))
        self._group = np.arange(len(weights)) % self.count
        # Weights go into the objective, so that their size does not reach the cuts.
        self.scale = self._summed(weights) / np.bincount(self._group)
        self._shares = weights / np.where(self.scale > 0, self.scale, 1)[self._group]
        self._subsets, self._fitter = problem.subsets, Fitter(design)
        self.fit = lru_cache(1024)(self._fit)

    def _fit(self, subset: tuple[bool, ...]) -> Floats:
        """A subset's fit, with one more Newton step: a solver follows any slope that is left."""
        from exactlogit.numerics import QuadraticModel

        subsets = self._subsets
        fit = subsets.evaluate(self._fitter, np.array(subset, bool)).fit
        free = (fit.beta != 0) & (subsets.lower < fit.beta) & (fit.beta < subsets.upper)
        slope = self.scale @ self.at(fit.beta)[1][:, free]
        step = np.zeros(len(free))
        step[free] = QuadraticModel.at_fit(self._design, fit, free).table @ slope
        return fit.beta + step if abs(step).max() < POLISH else fit.beta

    def at(self, beta: Floats) -> tuple[Floats, Floats]:
        """The height and the gradient of each sum's tangent plane."""
        design, shrunk = self._design, self._shrunk
        margin = margins(design, beta)
        steepness = curve.steepness(margin)
        heights = np.r_[curve.tangent_height(steepness) - steepness * margin, beta[shrunk] ** 2]
        squares = 2 * beta[shrunk, None] * (shrunk[:, None] == np.arange(len(beta)))
        slopes = np.vstack([-(design.columns[:, : len(margin)] * steepness).T, squares])
        return self._summed(self._shares * heights), self._summed(self._shares[:, None] * slopes)

    def _summed(self, terms: Floats) -> Floats:
        sums = np.zeros((self.count, *terms.shape[1:]))
        np.add.at(sums, self._group, terms)
        return sums


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [Outer]
