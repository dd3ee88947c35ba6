"""The last digits of the reported coefficients."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactlogit.arrays import Floats

if TYPE_CHECKING:
    from exactlogit.numerics import Fit
    from exactlogit.problem import Problem

SMALL_MOVE = 1e-2  # of a row's log-odds: within it, the quadratic model can be trusted


def polished(problem: Problem, fit: Fit) -> Floats:
    """A fit's coefficients after one more Newton step.

    A loss within 1e-8 of its minimum settles only about five digits of them, and the step doubles
    that. Coefficients at 0 or on a bound stay, and a step that is not small is not taken.
    """
    from exactlogit.numerics import single_threaded_blas, wrong_label_probability

    design, limits, n = problem.design, problem.restrictions, len(problem.dataset.y)
    lower, upper = np.append(-np.inf, limits.beta_lower), np.append(np.inf, limits.beta_upper)
    free = (fit.beta != 0) & (lower < fit.beta) & (fit.beta < upper)
    free[0] = True
    columns, ridge = design.columns[free, :n], 2 * design.ridge[free]
    miss = wrong_label_probability(fit.margin[:n])
    pull = design.weight[:n] * miss
    with single_threaded_blas():
        hessian = columns * (pull * (1 - miss)) @ columns.T + np.diag(ridge)
        step = np.linalg.lstsq(hessian, columns @ pull - ridge * fit.beta[free], rcond=1e-12)[0]
        small = np.abs(step @ columns).max() < SMALL_MOVE
    beta = fit.beta.copy()
    beta[free] += step
    return beta if small and ((lower <= beta) & (beta <= upper))[free].all() else fit.beta
