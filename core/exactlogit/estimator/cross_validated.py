"""Picks the size by cross-validation, with the encoding and the selection redone in each fold."""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from exactlogit.analysis.folds import Fold, try_sizes
from exactlogit.analysis.metrics import score
from exactlogit.api.options import LONGEST_PATH, Options
from exactlogit.api.result import Result, solve
from exactlogit.api.select import state_problem
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.data.frames import as_table
from exactlogit.errors import InputError
from exactlogit.estimator.base import SubsetClassifier, Unseen
from exactlogit.estimator.parameters import store_options, with_options
from exactlogit.problem.rules.conflict import check_rules
from exactlogit.runtime.parallel import run_all

FOLDS_SHARE = 0.8  # of a time limit; the last fit has the rest

Scorer = Callable[[Fold, Floats], float]  # judges the log-odds of a fold's held-out rows


class BestSubsetLogitCV(SubsetClassifier):
    """`BestSubsetLogit` with its size chosen by cross-validation, from 0 up to `k`.

    `cv` and `scoring` are as in scikit-learn. `choose="best"` takes the size of the best mean
    score, and `"one_se"` the smallest that is within a standard error of it.

    After `fit`, `k_` is that size and `cv_results_` holds the scores and each fold's subsets.
    """

    @with_options
    def __init__(
        self,
        k: int = LONGEST_PATH,
        *,
        cv: Any = 5,
        scoring: Any = "neg_log_loss",
        choose: Literal["best", "one_se"] = "best",
        unseen: Unseen = "error",
        **options: Any,
    ) -> None:
        store_options(self, options | {"k": k})
        self.cv, self.scoring, self.choose, self.unseen = cv, scoring, choose, unseen

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `BestSubsetLogit.fit`. `groups` goes to a splitter such as `GroupKFold`."""
        return self._fit(X, y, sample_weight, groups=groups)

    def _select(
        self, X: Any, y: Bools, dataset: Dataset, options: Options, groups: Any = None
    ) -> Result:
        if self.choose not in ("best", "one_se"):
            raise InputError(f"`choose` must be 'best' or 'one_se', not {self.choose!r}.")
        if options.k is None:
            raise InputError("`k` must be the largest size to try, not None.")
        began, scorer = time.perf_counter(), _scorer(self.scoring, options.weights is not None)
        whole = state_problem(dataset, options)
        check_rules(whole, options.time_limit)
        self.cv_results_ = _tabulated(self._folds(X, y, options, groups), scorer)
        self.k_ = _chosen_size(self.cv_results_, self.choose)
        if not self.cv_results_["proven"].all():
            message = "In some folds a subset is not proven best: see cv_results_['proven']."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        result = solve(replace(whole, k=self.k_), options.share(time.perf_counter() - began, 1))
        note = f"Cross-validation chose k = {self.k_}"
        if self.k_ == options.k < len(dataset.variables):
            note += ", the largest size that it tried. A larger `k` may score better"
        return replace(result, notes=[*result.notes, f"{note}."])

    def _folds(self, X: Any, y: Bools, options: Options, groups: Any) -> list[Fold]:
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        limit = options.time_limit and FOLDS_SHARE * options.time_limit
        each = options.model_copy(update={"top": None, "margin": None, "time_limit": limit})
        folds = run_all(partial(try_sizes, as_table(X, options), y), splits, each)
        if len(folds) < len(splits):
            raise KeyboardInterrupt
        return folds


def _scorer(scoring: Any, weighted: bool) -> Scorer:
    """A scikit-learn scorer is shown a classifier whose one feature is the log-odds."""
    if scoring == "neg_log_loss":  # scikit-learn's own refuses a fold that holds one class
        return _mean_loglik
    if not (isinstance(scoring, str | None) or callable(scoring)):
        raise InputError(f"`scoring` must be one scorer or its name, not {scoring!r}.")
    classifier = LogisticRegression()
    vars(classifier).update(classes_=np.arange(2), coef_=np.ones((1, 1)), intercept_=np.zeros(1))
    scorer = check_scoring(classifier, scoring)

    def judge(fold: Fold, log_odds: Floats) -> float:
        weights = {"sample_weight": fold.weights} if weighted else {}
        return scorer(classifier, log_odds[:, None], fold.y.astype(int), **weights)

    return judge


def _mean_loglik(fold: Fold, log_odds: Floats) -> float:
    return score(fold.y, logistic(log_odds), fold.weights).loglik / fold.weights.sum()


def _tabulated(folds: list[Fold], scorer: Scorer) -> dict[str, Any]:
    """An entry for each size that the rules allow in every fold."""
    sizes = sorted(set.intersection(*(set(fold.trials) for fold in folds)))
    scores = np.array([[scorer(fold, fold.trials[k].log_odds) for k in sizes] for fold in folds])
    if not np.isfinite(scores).all():
        raise InputError("A fold has no score. Use fewer folds, so that each holds both classes.")
    return {
        "k": np.array(sizes),
        "mean_test_score": scores.mean(axis=0),
        "std_test_score": scores.std(axis=0),
        "standard_error": scores.std(axis=0) / np.sqrt(max(len(folds) - 1, 1)),
        **{f"split{i}_test_score": row for i, row in enumerate(scores)},
        "selected": [[fold.trials[k].selected for fold in folds] for k in sizes],
        "proven": np.array([all(fold.trials[k].proven for fold in folds) for k in sizes]),
    }


def _chosen_size(table: dict[str, Any], choose: str) -> int:
    """Scores that differ only by rounding tie, and the smaller size wins."""
    means = table["mean_test_score"]
    slack = table["standard_error"][means.argmax()] if choose == "one_se" else 0.0
    return int(table["k"][np.argmax(means >= means.max() - slack - 1e-9)])
