"""Picks the size by cross-validation, with the encoding and the selection redone in each fold."""

import time
import warnings
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring, log_loss, make_scorer
from sklearn.model_selection import check_cv

from exactlogit.analysis.path import log_odds, solve_sizes
from exactlogit.api import state_problem
from exactlogit.arrays import Bools, Floats, Ints
from exactlogit.data.dataset import Dataset
from exactlogit.data.held_out import held_out
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError
from exactlogit.estimator.base import SubsetClassifier
from exactlogit.estimator.parameters import store_options, with_options
from exactlogit.estimator.rows import canonical
from exactlogit.options import Options, PathOptions
from exactlogit.parallel import finished, run_all
from exactlogit.result import Result
from exactlogit.solve import solve

FOLDS_SHARE = 0.8  # of a time limit; the last fit has the rest


class Trial(NamedTuple):
    """One size in one fold."""

    score: float
    selected: list[str]
    proven: bool


class BestSubsetLogitCV(SubsetClassifier):
    """`BestSubsetLogit` with its size chosen by cross-validation, from 0 up to `k`.

    `cv` and `scoring` are as in scikit-learn. `choose="best"` takes the size of the best mean
    score, and `"one_se"` the smallest that is within a standard error of it.

    After `fit`, `k_` is that size and `cv_results_` holds the scores and each fold's subsets.
    """

    @with_options
    def __init__(
        self,
        k: int = 10,
        *,
        cv: Any = 5,
        scoring: Any = "neg_log_loss",
        choose: Literal["best", "one_se"] = "best",
        **options: Any,
    ) -> None:
        store_options(self, options | {"k": k})
        self.cv, self.scoring, self.choose = cv, scoring, choose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `BestSubsetLogit.fit`. `groups` goes to a splitter such as `GroupKFold`."""
        return self._fit(X, y, sample_weight, groups=groups)

    def _select(
        self, X: Any, y: Bools, dataset: Dataset, options: Options, groups: Any = None
    ) -> Result:
        if self.choose not in ("best", "one_se"):
            raise InputError(f"`choose` must be 'best' or 'one_se', not {self.choose!r}.")
        began = time.perf_counter()
        self.cv_results_ = _tabulated(self._folds(X, y, options, groups))
        self.k_ = _chosen_size(self.cv_results_, self.choose)
        if not self.cv_results_["proven"].all():
            message = "In some folds a subset is not proven best: see cv_results_['proven']."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        last = options.share(time.perf_counter() - began, 1).model_copy(update={"k": self.k_})
        return solve(state_problem(dataset, last), last)

    def _folds(self, X: Any, y: Bools, options: Options, groups: Any) -> list[dict[int, Trial]]:
        scorer = _scorer(self.scoring)
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        limit = options.time_limit and FOLDS_SHARE * options.time_limit
        changes: dict[str, Any] = {"top": None, "margin": None, "time_limit": limit}
        each = PathOptions.model_construct(**dict(options) | changes)
        folds = run_all(partial(_try_sizes, X, y, scorer), splits, each)
        if len(folds) < len(splits):
            raise KeyboardInterrupt
        return folds


def _try_sizes(
    X: Any, y: Bools, scorer: Any, split: tuple[Ints, Ints], options: PathOptions
) -> dict[int, Trial]:
    """A fold gives the other rows weight 0, which removes them before anything is learned."""
    weights = np.ones(len(y)) if options.weights is None else np.ravel(options.weights)
    train, test = (
        options.model_copy(update={"weights": weights * np.bincount(rows, minlength=len(y))})
        for rows in (np.arange(len(y))[part] for part in split)
    )
    try:
        dataset = canonical(prepare(X, y, train))
        rows = held_out(dataset, X, y, test)
    except InputError as error:
        raise InputError(f"A fold of the cross-validation cannot be used. {error}") from None
    weighted = {} if options.weights is None else {"sample_weight": rows.weights}

    def trial(result: Result) -> Trial:
        odds = log_odds(finished(result), rows)[:, None]
        score = scorer(_given_log_odds(), odds, rows.y.astype(int), **weighted)
        return Trial(score, result.selected, result.status == "optimal")

    return {k: trial(result) for k, result in solve_sizes(dataset, train)}


def _scorer(scoring: Any) -> Any:
    if scoring == "neg_log_loss":  # scikit-learn's own refuses a fold that holds one class
        return make_scorer(
            log_loss, response_method="predict_proba", greater_is_better=False, labels=[0, 1]
        )
    return check_scoring(_given_log_odds(), scoring)


def _given_log_odds() -> LogisticRegression:
    """A classifier whose one feature is the log-odds, so that any scorer can judge those."""
    classifier = LogisticRegression()
    vars(classifier).update(classes_=np.arange(2), coef_=np.ones((1, 1)), intercept_=np.zeros(1))
    return classifier


def _tabulated(folds: list[dict[int, Trial]]) -> dict[str, Any]:
    """An entry for each size that the rules allow in every fold."""
    sizes = sorted(set.intersection(*map(set, folds)))
    scores: Floats = np.array([[fold[k].score for k in sizes] for fold in folds])
    if not np.isfinite(scores).all():
        raise InputError("A fold has no score. Use fewer folds, so that each holds both classes.")
    return {
        "k": np.array(sizes),
        "mean_test_score": scores.mean(axis=0),
        "std_test_score": scores.std(axis=0),
        "standard_error": scores.std(axis=0) / np.sqrt(max(len(folds) - 1, 1)),
        **{f"split{i}_test_score": row for i, row in enumerate(scores)},
        "selected": [[fold[k].selected for fold in folds] for k in sizes],
        "proven": np.array([all(fold[k].proven for fold in folds) for k in sizes]),
    }


def _chosen_size(table: dict[str, Any], choose: str) -> int:
    """Scores that differ only by rounding tie, and the smaller size wins."""
    means = table["mean_test_score"]
    slack = table["standard_error"][means.argmax()] if choose == "one_se" else 0.0
    return int(table["k"][np.argmax(means >= means.max() - slack - 1e-9)])
