"""Tells when a solver's tolerances are too coarse for its bound to be a proof."""

import numpy as np

from exactlogit.formulation import proven_box
from exactlogit.presolve.ellipsoid import NULL
from exactlogit.problem import Problem

RESOLVED = 1e-6  # the least singular value, as a share of the largest, that a solver can see

UNRESOLVED = (
    "The solver's bound was discarded: some columns are dependent up to rounding and have no "
    "proven big-M, so their best coefficients may be too large for its tolerances."
)


def is_beyond_solvers(problem: Problem) -> bool:
    """Whether unbounded coefficients can gain from a difference that a solver takes for zero."""
    (lower, upper), design = proven_box(problem), problem.design
    unbounded = np.append(True, np.isinf(upper - lower)) & design.columns.any(axis=1)
    if design.ridge.any() or unbounded.sum() < 2:
        return False
    sizes = np.linalg.svd(design.columns[unbounded], compute_uv=False)
    return bool(((sizes > NULL * sizes[0]) & (sizes < RESOLVED * sizes[0])).any())
