"""Tells when a solver's tolerances are too coarse for its bound to be a proof.

A solver takes a small enough difference for zero. That is harmless while the coefficients are
moderate, but a coefficient with no proven limit can be large enough to turn it into a signal.
"""

import numpy as np

from exactlogit.arrays import Floats
from exactlogit.ir.links import LARGEST_BIG_M
from exactlogit.numerics import Fitter
from exactlogit.plugins.formulation import proven_box
from exactlogit.problem.problem import Problem

NULL = 1e-13  # a difference below this share is rounding
RESOLVED = 1e-6  # the least singular value, as a share of the largest, that a solver can see
LEAST_SPREAD = 1e-5  # of a standardised column's ordinary values
SEPARATED = 12.0  # a row beyond this margin no longer holds any coefficient back

UNRESOLVED = (
    "The solver's bound was discarded: some columns with no proven big-M hold wild values or are "
    "dependent up to rounding, so their best coefficients may be too large for its tolerances."
)


def is_beyond_solvers(problem: Problem) -> bool:
    """Whether large coefficients can gain from a difference that a solver takes for zero."""
    design, n = problem.design, problem.design.n_rows
    used = np.count_nonzero(design.columns, axis=1) > 0
    wide = np.append(True, np.abs(proven_box(problem)).max(axis=0) > LARGEST_BIG_M)
    loose = used & wide & (design.ridge * LARGEST_BIG_M**2 < design.weight.sum())
    if loose.sum() < 2:
        return False
    columns = design.columns[loose, :n]
    if is_squeezed(columns) or _has_near_twins(columns) or _is_nearly_dependent(columns):
        return True
    # A few rows can be all that tells columns apart, and separation then takes them away.
    return _is_nearly_dependent(columns[:, Fitter(design).fit(used).margin[:n] < SEPARATED])


def is_squeezed(columns: Floats) -> bool:
    """Whether wild values leave most others of some column all but equal. The intercept leads."""
    for column in columns[1:]:
        values = np.unique(column * columns[0])
        gaps = np.diff(values)
        gaps = np.sort(gaps[gaps > NULL * np.abs(values[1:])])
        if len(gaps) and len(gaps) * gaps[(len(gaps) - 1) // 2] < LEAST_SPREAD:
            return True
    return False


def _is_nearly_dependent(columns: Floats) -> bool:
    sizes = np.linalg.svd(columns, compute_uv=False)
    return _is_faint(sizes / sizes.max(initial=1.0))


def _has_near_twins(columns: Floats) -> bool:
    """Among dependent columns, as in a wide table, no singular value shows such a pair."""
    units = columns / np.linalg.norm(columns, axis=1, keepdims=True)
    for position, unit in enumerate(units):
        cosines = units[:position] @ unit
        close = np.flatnonzero(np.abs(cosines) > 1 - RESOLVED)
        if _is_faint(np.linalg.norm(units[close] - np.outer(cosines[close], unit), axis=1)):
            return True
    return False


def _is_faint(shares: Floats) -> bool:
    return bool(((shares > NULL) & (shares < RESOLVED)).any())
