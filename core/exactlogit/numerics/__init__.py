"""The logistic fit and what is built on it. Public: plugins may import these names.

Importing this package imports numba, so do it inside the method that needs it.
"""

from exactlogit.numerics.blas import single_threaded_blas
from exactlogit.numerics.design import DEPENDENCE_TOLERANCE, Design, Scaling, standardise
from exactlogit.numerics.fitter import Fit, Fitter, load_kernels
from exactlogit.numerics.jit import aligned_zeros, entry_kernel, kernel
from exactlogit.numerics.newton import Question, expand, minimise, place
from exactlogit.numerics.triangular import subtract_rows
from exactlogit.numerics.workspace import *
from exactlogit.numerics.local_search import LocalSearch, best_by_local_search
from exactlogit.numerics.subsets import TIE, Candidate, SubsetProblem

__all__ = [
    "DEPENDENCE_TOLERANCE",
    "TIE",
    "Candidate",
    "Design",
    "Fit",
    "Fitter",
    "LocalSearch",
    "Scaling",
    "SubsetProblem",
    "best_by_local_search",
    "load_kernels",
    "standardise",
]
