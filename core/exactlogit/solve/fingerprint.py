"""Digests that tell one table, and one question about it, from every other."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from exactlogit.data.dataset import Dataset
from exactlogit.plugins.formulation import Formulation
from exactlogit.problem.problem import Problem

ROW_BLOCK = 4096


def data_fingerprint(data: Dataset) -> str:
    """Of the numbers in the user's units, which every machine reads alike. Names play no part."""
    blocks = (data.x[first : first + ROW_BLOCK] for first in range(0, len(data.x), ROW_BLOCK))
    return _digest(*map(np.asarray, (data.starts, data.y, data.weights, data.offset)), *blocks)


def problem_fingerprint(problem: Problem, formulation: Formulation) -> str:
    """Of the objective and of what the size limit and the rules allow."""
    allowed = problem.restrictions
    goal = f"{problem.criterion} {formulation.name} {sorted(dict(formulation).items())}"
    goal += "".join(f" {extra}" for extra in extras_of(problem))
    return _digest(
        np.frombuffer(goal.encode(), np.uint8),
        [problem.ridge],
        *allowed.rows,
        allowed.row_lower,
        allowed.row_upper,
        _rounded(allowed.beta_lower),
        _rounded(allowed.beta_upper),
    )


def extras_of(problem: Problem) -> list[str]:
    """What tells problems apart beside their numbers, criterion, ridge, rows and bounds."""
    data, extras = problem.dataset, [repr(rule) for rule in problem.checked]
    if problem.criterion in ("gic", "ebic"):
        extras.append(f"{problem.own_penalty} {problem.ebic_gamma}")
    if (data.degrees != np.diff(data.starts)).any():
        extras.append(_digest(data.degrees))
    if data.sampling is not None:
        extras.append(_digest(_rounded(data.sampling)))
    if across := problem.restrictions.across:
        extras.append(_digest(*map(_rounded, across)))
    return extras


def _rounded(values: ArrayLike) -> ArrayLike:
    """Standardised values differ between machines in their last digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(fraction.round(10), exponent)


def _digest(*parts: ArrayLike) -> str:
    digest = hashlib.sha256()
    for part in parts:
        values = np.ascontiguousarray(part, "<f8") + 0.0  # which turns -0.0 into 0.0
        digest.update(f"{values.shape}".encode() + values.tobytes())
    return digest.hexdigest()
