"""Refits the selected variables with Firth's penalty, which keeps coefficients finite.

It maximises logL + log det(information) / 2, within the rules on coefficients.
After Firth (1993), doi:10.1093/biomet/80.1.27.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.submodel import Submodel
from exactlogit.arrays import Floats
from exactlogit.numerics.linalg import weighted_root
from exactlogit.numerics.recalibration import calibrating_shift, log_likelihood

MOST_STEPS = 2000
MOST_HALVINGS = 50
LONGEST_MOVE = 10.0  # of a typical row's log-odds in one step, or half of its size if that is more
SETTLED = 1e-18  # the squared length of the last step, in standard errors
STALLED = 1e-8  # a step this short that no longer shrinks is rounding noise
FLAT = 1e-4  # and so is one this short that gains nothing
ROUNDING = 1e-13


class _Point(NamedTuple):
    beta: Floats
    loglik: float
    penalised: float
    root: Floats  # of the information, on the span of the rows


def firth_estimates(submodel: Submodel, deadline: Deadline) -> tuple[Floats | None, bool]:
    """The estimates, or None if no step could be taken, and whether they have converged."""
    point, converged = _climb(submodel, None, deadline, SETTLED)
    return point and submodel.in_user_units(point.beta), converged


def highest_point(submodel: Submodel, start: Floats) -> tuple[Floats, float]:
    """The standardised coefficients at the peak near `start`, and its penalised likelihood."""
    point, converged = _climb(submodel, start, Deadline(heeds_signals=False), STALLED)
    if point is None or not converged:
        raise ArithmeticError("the climb did not converge")
    return point.beta, point.penalised


def _climb(
    submodel: Submodel, start: Floats | None, deadline: Deadline, settled: float
) -> tuple[_Point | None, bool]:
    reached, previous = None, np.inf
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        point = _start(submodel, start)
        for _ in range(MOST_STEPS if np.isfinite(point.penalised) else 0):
            step, length = _step(submodel, point)
            if length < settled or previous <= length < STALLED:
                return point, True
            advanced = _advance(submodel, point, step)
            if advanced.penalised <= point.penalised and STALLED <= length < FLAT:
                return point, True
            if advanced is point:
                return reached, length < FLAT
            point, previous, reached = advanced, length, advanced
            if not deadline.left:
                break
    return reached, False


def _start(submodel: Submodel, near: Floats | None) -> _Point:
    """Near separation there can be several peaks, and the first fit often lies by a lower one."""
    data, origin = submodel.data, np.zeros(len(submodel.scale))
    if (beta := submodel.allowed.point_near(origin if near is None else near)) is None:
        raise ArithmeticError("the rules leave the coefficients no values")
    if near is None:
        beta[0] = calibrating_shift(data.y, submodel.rows @ beta + data.offset, data.weights)
    return _evaluate(submodel, beta)


def _evaluate(submodel: Submodel, beta: Floats, before: Floats | float = 0.0) -> _Point:
    data, beta = submodel.data, submodel.allowed.clip(beta, before)
    log_odds = submodel.rows @ beta + data.offset
    loglik = log_likelihood(data.y, log_odds, data.weights)
    root = weighted_root(submodel.rows, submodel.probability_and_curvature(log_odds)[1])
    if submodel.span.null.size:
        root = np.asarray(np.linalg.qr(root @ submodel.span.basis, mode="r"))
    return _Point(beta, loglik, loglik + np.log(np.abs(root.diagonal())).sum(), root)


def _step(submodel: Submodel, point: _Point) -> tuple[Floats, float]:
    """Newton's step for the data with each row's leverage added, half to either label."""
    data, rows, dependent = submodel.data, submodel.rows, bool(submodel.span.null.size)
    probability, curvature = submodel.probability_and_curvature(rows @ point.beta + data.offset)
    inverse = np.linalg.inv(point.root)
    whitened = rows @ (submodel.span.basis @ inverse if dependent else inverse)
    leverage = curvature * np.einsum("ij,ij->i", whitened, whitened)
    gradient = (data.weights * (data.y - probability) + leverage * (0.5 - probability)) @ rows
    root = weighted_root(rows, curvature * (1 + leverage / data.weights))
    half = np.linalg.pinv(root, rtol=1e-10) if dependent else np.linalg.inv(root)
    step = half @ (half.T @ gradient)
    if not submodel.allowed.holds(point.beta + step):
        step = submodel.allowed.best_step(point.beta, root, gradient)[0]
    return step, float(np.square(root @ step).sum())


def _advance(submodel: Submodel, point: _Point, step: Floats) -> _Point:
    """The whole step, or as much of it as loses nothing."""
    move, size = (np.abs(submodel.rows @ vector).mean() for vector in (step, point.beta))
    step = step / max(1.0, move / max(LONGEST_MOVE, size / 2))
    for halvings in range(MOST_HALVINGS):
        trial = _evaluate(submodel, point.beta + step / 2**halvings, point.beta)
        if trial.penalised >= point.penalised + ROUNDING * (point.loglik - 1):
            return trial
    return point
