"""The compiled fit, and the reasoning on rules. Public: a plugin's own kernels may call these."""

from exactlogit.numerics.kernels.design import MASS, SNAP_CHARGE
from exactlogit.numerics.kernels.dual import MOST_STRAIN, SAFETY
from exactlogit.numerics.kernels.jit import (
    aligned_zeros,
    bundle,
    entry_kernel,
    kernel,
    summing_kernel,
)
from exactlogit.numerics.kernels.labels import BANNED, FREE, Labels, Slots, count_slots, least_total
from exactlogit.numerics.kernels.newton import (
    CONVERGED,
    StopRule,
    expand,
    load_columns,
    minimise,
)
from exactlogit.numerics.kernels.products import ColumnSet, choose_columns, combine, correlate, dot
from exactlogit.numerics.kernels.propagation import INFEASIBLE, propagate
from exactlogit.numerics.kernels.rounding import skipped_charge
from exactlogit.numerics.kernels.rowloss import evaluate_rows
from exactlogit.numerics.kernels.shortfall import Shortfall, least_owed
from exactlogit.numerics.kernels.step import gradient_noise, newton_step
from exactlogit.numerics.kernels.triangular import subtract_rows
from exactlogit.numerics.kernels.workspace import (
    BETA,
    CURVATURE,
    FITS,
    GRADIENT,
    GRAMS,
    LOWER,
    MARGIN,
    MISS,
    MULTIPLIER,
    RESIDUAL,
    SHIFT,
    STEP,
    TARGET,
    UPPER,
    Workspace,
    padded_width,
)

__all__ = [
    "BANNED",
    "BETA",
    "CONVERGED",
    "CURVATURE",
    "FITS",
    "FREE",
    "GRADIENT",
    "GRAMS",
    "INFEASIBLE",
    "LOWER",
    "MARGIN",
    "MASS",
    "MISS",
    "MOST_STRAIN",
    "MULTIPLIER",
    "RESIDUAL",
    "SAFETY",
    "SHIFT",
    "SNAP_CHARGE",
    "STEP",
    "TARGET",
    "UPPER",
    "ColumnSet",
    "Labels",
    "Shortfall",
    "Slots",
    "StopRule",
    "Workspace",
    "aligned_zeros",
    "bundle",
    "choose_columns",
    "combine",
    "correlate",
    "count_slots",
    "dot",
    "entry_kernel",
    "evaluate_rows",
    "expand",
    "gradient_noise",
    "kernel",
    "least_owed",
    "least_total",
    "load_columns",
    "minimise",
    "newton_step",
    "padded_width",
    "propagate",
    "skipped_charge",
    "subtract_rows",
    "summing_kernel",
]
