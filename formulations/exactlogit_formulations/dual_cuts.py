"""Bertsimas, Pauphilet and Van Parys's cuts in z alone, from the dual of the ridge fit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from exactlogit.plugin import Formulation, InputError, Problem, curve, hookimpl, margins
from exactlogit_formulations.z_alone import Planes, ZAlone

if TYPE_CHECKING:
    from exactlogit.numerics import Candidate, Fitter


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

    def cutter(self, problem: Problem, fitter: Fitter) -> Callable[[Candidate], Planes]:
        return partial(_dual_plane, problem)


def _dual_plane(problem: Problem, found: Candidate) -> Planes:
    design, limits, n = problem.design, problem.restrictions, problem.design.n_rows
    weight, positive = design.weight[:n], design.columns[0, :n] > 0
    dual = curve.miss(margins(design, found.fit.beta))
    # The intercept has no ridge, so the two classes must pull on it equally, to the last digit.
    pulls = np.bincount(positive, weight * dual, 2).clip(min=1e-300)
    dual *= (pulls.min() / pulls)[positive.astype(int)]
    height = weight @ (curve.tangent_height(dual) - dual * design.offset[:n])
    pull = design.columns[1:, :n] @ (weight * dual)
    best = np.clip(pull / (2 * problem.ridge), limits.beta_lower, limits.beta_upper)
    slopes = np.bincount(problem.owner, best * (problem.ridge * best - pull), len(found.selected))
    return np.array([height]), slopes[None]


@hookimpl
def register_formulations() -> list[type[Formulation]]:
    return [DualCuts]
