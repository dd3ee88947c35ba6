"""One best subset, as a scikit-learn classifier and feature selector."""

from typing import Any

from exactlogit.api.options import Options
from exactlogit.api.result import Result, solve
from exactlogit.api.select import state_problem
from exactlogit.arrays import Bools
from exactlogit.data.dataset import Dataset
from exactlogit.estimator.base import SubsetClassifier, Unseen
from exactlogit.estimator.parameters import store_options, with_options


class BestSubsetLogit(SubsetClassifier):
    """Logistic regression on the provably best subset of the features.

    Give `k` for the likeliest model of at most k variables, `criterion="aic"` or `"bic"` for the
    best by that criterion, or both. With neither, it is BIC. The other parameters are the keywords
    of `select`. A fit that ends without a proof gives a `ConvergenceWarning`. With
    `unseen="reference"`, a level that `fit` did not see is scored as the reference level.

    After `fit`, `selected_` names the variables, `coef_` and `intercept_` are in the data's units,
    and `result_` holds the bound, the status and the summary. A pickle leaves `result_` out.
    """

    @with_options
    def __init__(self, k: int | None = None, *, unseen: Unseen = "error", **options: Any) -> None:
        store_options(self, options | {"k": k})
        self.unseen = unseen

    def _select(self, X: Any, y: Bools, dataset: Dataset, options: Options) -> Result:
        return solve(state_problem(dataset, options), options)
