"""The logistic fit and what is built on it. Public: plugins may import these names.

Importing this package imports numba, so do it inside the method that needs it. The pieces of the
fit that a plugin's own kernels can call are in `exactlogit.numerics.kernels`.
"""

from exactlogit.numerics.blas import ROW_BLOCK, single_threaded_blas, weighted_gram_of
from exactlogit.numerics.dependence import Swamped
from exactlogit.numerics.fitter import Fit, Fitter, load_kernels, wrong_label_probability
from exactlogit.numerics.kernels.design import Design
from exactlogit.numerics.level_set import Growth, enclose_level_set
from exactlogit.numerics.local_search import LocalSearch, best_by_local_search
from exactlogit.numerics.quadratic import QuadraticModel
from exactlogit.numerics.sampling import with_sample
from exactlogit.numerics.standardise import Scaling, standardise
from exactlogit.numerics.subsets import TIE, Candidate, Refinement, SubsetProblem, load_propagation

__all__ = [
    "ROW_BLOCK",
    "TIE",
    "Candidate",
    "Design",
    "Fit",
    "Fitter",
    "Growth",
    "LocalSearch",
    "QuadraticModel",
    "Refinement",
    "Scaling",
    "SubsetProblem",
    "Swamped",
    "best_by_local_search",
    "enclose_level_set",
    "load_kernels",
    "load_propagation",
    "single_threaded_blas",
    "standardise",
    "weighted_gram_of",
    "with_sample",
    "wrong_label_probability",
]
