"""The compiled fit. Public: a plugin's own kernels may call these."""

from exactlogit.numerics.kernels.dual import SAFETY
from exactlogit.numerics.kernels.jit import aligned_zeros, entry_kernel, flow_kernel, kernel
from exactlogit.numerics.kernels.newton import (
    CONVERGED,
    Question,
    expand,
    load_columns,
    minimise,
    place,
)
from exactlogit.numerics.kernels.products import choose_columns, correlate, dot
from exactlogit.numerics.kernels.step import newton_step
from exactlogit.numerics.kernels.triangular import subtract_rows
from exactlogit.numerics.kernels.workspace import (
    BETA,
    FITS,
    GRADIENT,
    GRAMS,
    LOWER,
    PRESSURE,
    PULL,
    STEP,
    TARGET,
    UPPER,
    Workspace,
    padded_width,
)

__all__ = [
    "BETA",
    "CONVERGED",
    "FITS",
    "GRADIENT",
    "GRAMS",
    "LOWER",
    "PRESSURE",
    "PULL",
    "SAFETY",
    "STEP",
    "TARGET",
    "UPPER",
    "Question",
    "Workspace",
    "aligned_zeros",
    "choose_columns",
    "correlate",
    "dot",
    "entry_kernel",
    "expand",
    "flow_kernel",
    "kernel",
    "load_columns",
    "minimise",
    "newton_step",
    "padded_width",
    "place",
    "subtract_rows",
]
