"""One best subset, as a scikit-learn classifier and feature selector."""

from typing import Any, Unpack

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.keywords import EstimatorKeywords, spelled_out
from exactlogit.api.options import Options
from exactlogit.api.result import Result
from exactlogit.api.select import final_model
from exactlogit.estimator.base import SubsetClassifier, Unseen
from exactlogit.problem.problem import Problem


class BestSubsetLogit(SubsetClassifier):
    """Logistic regression on the provably best subset of the features.

    Give `k` for the likeliest model of at most k variables, `criterion="aic"` or `"bic"` for the
    best by that criterion, or both. With neither, it is BIC. The other parameters are the keywords
    of `select`. A fit that ends without a proof gives a `ConvergenceWarning`. With
    `unseen="reference"`, a level that `fit` did not see is scored as the reference level.

    After `fit`, `selected_` names the variables, `coef_` and `intercept_` are in the data's units,
    and `result_` holds the bound, the status and the summary. A pickle leaves `result_` out.
    """

    @spelled_out(Options, immutable=True)
    def __init__(
        self,
        k: int | None = None,
        *,
        unseen: Unseen = "error",
        **options: Unpack[EstimatorKeywords],
    ) -> None:
        """Keep the parameters. `fit` validates them."""
        self._store({"k": k, **options})
        self.unseen = unseen

    def _select(
        self, X: Any, y: Any, whole: Problem, options: Options, deadline: Deadline
    ) -> Result:
        return final_model(whole, options, deadline)
