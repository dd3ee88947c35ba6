"""Bertsimas, Pauphilet and Van Parys's cuts in z alone, from the dual of the ridge fit."""

from collections.abc import Callable

import numpy as np

from exactlogit.plugin import (
    Bools,
    Cuts,
    Floats,
    Formulation,
    InputError,
    Model,
    Problem,
    curve,
    hookimpl,
    margins,
)
from exactlogit_formulations.z_alone import ZAlone, plane, settling


class DualCuts(ZAlone):
    """Under the tangents at any margins, the coefficients can be minimised out one by one.

    That leaves a plane in z, which is exact at a subset if the margins are those of its fit.
    The smaller the ridge, the steeper and weaker the planes.
    After Bertsimas, Pauphilet and Van Parys, arXiv 1710.01352.
    """

    name = "dual-cuts"

    def check(self, problem: Problem) -> None:
        if not problem.ridge:
            raise InputError(
                f"The formulation {self.name!r} needs a ridge, such as ridge=1. "
                "Without one, use 'union-cuts' or 'outer'."
            )

    def separation(self, problem: Problem, model: Model) -> Callable[[Bools], Cuts]:
        from exactlogit.numerics import Fitter

        fitter = Fitter(problem.design)

        def cuts_at(selected: Bools) -> Cuts:
            found = problem.subsets.evaluate(fitter, selected)
            return settling(found, _dual_plane(problem, found.fit.beta))

        return cuts_at


def _dual_plane(problem: Problem, beta: Floats) -> Cuts:
    design, limits, n = problem.design, problem.restrictions, problem.design.n_rows
    weight, positive = design.weight[:n], design.columns[0, :n] > 0
    dual = curve.miss(margins(design, beta))
    # The intercept has no ridge, so the two classes must pull on it equally, to the last digit.
    pulls = np.bincount(positive, weight * dual, 2).clip(min=1e-300)
    dual *= (pulls.min() / pulls)[positive.astype(int)]
    height = weight @ (curve.tangent_height(dual) - dual * design.offset[:n])
    pull = design.columns[1:, :n] @ (weight * dual)
    best = np.clip(pull / (2 * problem.ridge), limits.beta_lower, limits.beta_upper)
    gains = best * (problem.ridge * best - pull)
    slopes = np.bincount(problem.owner, gains, problem.subsets.n_variables)
    return plane(float(height), slopes.astype(float))


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [DualCuts]
