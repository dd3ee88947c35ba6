"""Picks the size by cross-validation, with the encoding and the selection redone in each fold."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, Unpack

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv

from exactlogit.analysis.deadline import Deadline
from exactlogit.analysis.metrics import score
from exactlogit.analysis.parallel import FINISHED, run_all
from exactlogit.api.folds import Fold, try_sizes
from exactlogit.api.keywords import EstimatorKeywords, spelled_out
from exactlogit.api.options import LONGEST_PATH, Options
from exactlogit.api.result import Result
from exactlogit.api.select import best_model
from exactlogit.arrays import Floats, logistic
from exactlogit.data.reading.frames import as_table
from exactlogit.errors import InputError, listed
from exactlogit.estimator.base import SubsetClassifier, Unseen
from exactlogit.presolve.conflict import check_rules
from exactlogit.problem.problem import Problem
from exactlogit.runtime.interrupts import signals_held

FOLDS_SHARE = 0.8  # of a time limit; the last fit has the rest

Scorer = Callable[[Fold, Floats], float]  # judges the log-odds of a fold's held-out rows


class BestSubsetLogitCV(SubsetClassifier):
    """`BestSubsetLogit` with its size chosen by cross-validation, from 0 up to `k`.

    `cv` and `scoring` are as in scikit-learn. `choose="best"` takes the size of the best mean
    score, and `"one_se"` the smallest that is within a standard error of it.

    After `fit`, `k_` is that size and `cv_results_` holds the scores and each fold's subsets.
    """

    @spelled_out(Options, immutable=True)
    def __init__(
        self,
        k: int = LONGEST_PATH,
        *,
        cv: Any = 5,
        scoring: Any = "neg_log_loss",
        choose: Literal["best", "one_se"] = "best",
        unseen: Unseen = "error",
        **options: Unpack[EstimatorKeywords],
    ) -> None:
        """Keep the parameters. `fit` validates them."""
        self._store({"k": k, **options})
        self.cv, self.scoring, self.choose, self.unseen = cv, scoring, choose, unseen

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `BestSubsetLogit.fit`. `groups` goes to a splitter such as `GroupKFold`."""
        return self._fit(X, y, sample_weight, groups=groups)

    def _select(
        self,
        X: Any,
        y: Any,
        whole: Problem,
        options: Options,
        deadline: Deadline,
        groups: Any = None,
    ) -> Result:
        if self.choose not in ("best", "one_se"):
            raise InputError(f"`choose` must be 'best' or 'one_se', not {self.choose!r}.")
        if options.k is None:
            raise InputError("`k` must be the largest size to try, not None.")
        scorer = _scorer(self.scoring, options.weights is not None)
        check_rules(whole, options.time_limit)
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        try_fold = partial(try_sizes, as_table(X, options), y)
        each = options.model_copy(update={"top": None, "margin": None})
        with signals_held():
            folds = run_all(try_fold, splits, deadline.share(FOLDS_SHARE).limit(each))
            if not folds:  # there is no model yet
                raise KeyboardInterrupt
            self.cv_results_ = _tabulated(folds, scorer)
            result, verdict = self._final_fit(whole, options, deadline)
        doubts = list(_doubts(self.cv_results_, len(folds), len(splits)))
        for doubt in doubts:
            warnings.warn(doubt, ConvergenceWarning, stacklevel=4)
        return replace(result, notes=[*result.notes, *doubts, verdict])

    def _final_fit(
        self, whole: Problem, options: Options, deadline: Deadline
    ) -> tuple[Result, str]:
        """The model of all the rows, and how its size was chosen."""
        scored = ~np.isnan(self.cv_results_["mean_test_score"])
        if scored.sum() < min(2, len(scored)):  # AIC estimates the same error, in a single search
            by_criterion = replace(whole, criterion=whole.criterion or "aic")
            result = best_model(by_criterion, options, deadline)
            self.k_, name = len(result.selected), str(by_criterion.criterion).upper()
            return result, f"No two sizes could be compared, so {name} chose k = {self.k_}."
        self.k_ = _chosen_size(self.cv_results_, self.choose)
        verdict = f"Cross-validation chose k = {self.k_}"
        if self.k_ == options.k and self.k_ < len(whole.dataset.variables):
            verdict += ", the largest size that it tried. A larger `k` may score better"
        return best_model(replace(whole, k=self.k_), options, deadline), f"{verdict}."


def _doubts(table: dict[str, Any], done: int, folds: int) -> Iterator[str]:
    if unscored := table["k"][np.isnan(table["mean_test_score"])].tolist():
        yield (
            f"In some folds the search did not finish at k = {listed(unscored)}. These sizes have "
            "no score, and were passed over. Allow more time, or lower k."
        )
    elif not table["proven"].all():
        yield "In some folds a subset is not proven best: see cv_results_['proven']."
    if done < folds:
        yield f"Cross-validation was stopped after {done} of {folds} folds."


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
    sizes = sorted(set.intersection(*(set(fold.predictions) for fold in folds)))
    scores = np.array(
        [[scorer(fold, fold.predictions[k].log_odds) for k in sizes] for fold in folds]
    )
    if not np.isfinite(scores).all():
        raise InputError("A fold has no score. Use fewer folds, so that each holds both classes.")
    statuses = np.array([[fold.predictions[k].status for k in sizes] for fold in folds])
    scores[~np.isin(statuses, FINISHED)] = np.nan
    return {
        "k": np.array(sizes),
        "mean_test_score": scores.mean(axis=0),
        "std_test_score": scores.std(axis=0),
        "standard_error": scores.std(axis=0) / np.sqrt(max(len(folds) - 1, 1)),
        **{f"split{i}_test_score": row for i, row in enumerate(scores)},
        "selected": [[fold.predictions[k].selected for fold in folds] for k in sizes],
        "proven": (statuses == "optimal").all(axis=0),
    }


def _chosen_size(table: dict[str, Any], choose: str) -> int:
    """Scores that differ only by rounding tie, and the smaller size wins. NaN loses."""
    means = np.nan_to_num(table["mean_test_score"], nan=-np.inf)
    slack = table["standard_error"][means.argmax()] if choose == "one_se" else 0.0
    return int(table["k"][np.argmax(means >= means.max() - slack - 1e-9)])
