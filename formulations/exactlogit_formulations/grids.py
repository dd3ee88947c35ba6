"""Where Venter's knots go. All values are in the units of the linear predictor."""

from dataclasses import replace

import numpy as np

from exactlogit.plugin import Floats, Problem, curve

STEPS_TRIED = np.geomspace(1e-4, 40, 2000)


def knots_by_curvature(error: float) -> Floats:
    """Symmetric knots, each as far from the last as a chord within `error` of the loss allows.

    Past the outer ones the loss is within `error` of its asymptotes.
    """
    knots = [0.0]
    while curve.row_loss(knots[-1]) > error:
        ends = knots[-1] + STEPS_TRIED
        close = curve.chord_error(np.full(len(ends), knots[-1]), ends) <= error
        knots.append(float(ends[close][-1]))
    return np.concatenate([np.negative(knots[:0:-1]), knots])


def range_by_size(problem: Problem, buffer: float) -> tuple[float, float]:
    """Rule 6.1: (1 + buffer) q on each side of 0, where q is k or else every variable."""
    size = len(problem.dataset.variables)
    reach = (1 + buffer) * max(size if problem.k is None else min(problem.k, size), 1)
    return -reach, reach


def range_by_full_fit(problem: Problem, buffer: float, alpha: float) -> tuple[float, float]:
    """Rule 6.2: the full model's predictors from quantile alpha to 1 - alpha, and a buffer."""
    from exactlogit.numerics import Fitter

    design, data = replace(problem, reduction=None).design, problem.dataset
    margin = Fitter(design).fit(np.ones(len(design.columns), bool)).margin[: len(data.y)]
    predictor = np.where(data.y, margin, -margin)
    low, high = np.quantile(
        predictor, [alpha, 1 - alpha], weights=data.weights, method="inverted_cdf"
    )
    return float(low - buffer), float(high + buffer)
