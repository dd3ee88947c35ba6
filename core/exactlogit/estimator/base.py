"""What both estimators share: checking input, and predicting with the subset that was chosen."""

import warnings
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from exactlogit.analysis.samples import canonical
from exactlogit.api.options import Options
from exactlogit.api.result import Result
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.data.expressions import columns_read
from exactlogit.data.frames import as_value, require_aligned
from exactlogit.data.prepare import prepare
from exactlogit.errors import InputError, listed
from exactlogit.estimator.parameters import stated_options

Unseen = Literal["error", "reference"]


class SubsetClassifier(ClassifierMixin, SelectorMixin, BaseEstimator):
    """A binary classifier, and a selector of the columns that its model reads."""

    @abstractmethod
    def _select(self, X: Any, y: Bools, dataset: Dataset, options: Options) -> Result:
        """Choose a model for the dataset, which was prepared from X and y."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select and fit. Weights are frequencies: 2 is the row twice, and 0 is no row."""
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **extra: Any) -> Self:
        self.__dict__.pop("model_", None)  # a fit that fails must not pair it with new classes
        if not isinstance(self.offset, str | None):
            raise InputError("An estimator's `offset` must name a column, for new rows to have it.")
        if self.unseen not in ("error", "reference"):
            raise InputError(f"`unseen` must be 'error' or 'reference', not {self.unseen!r}.")
        require_aligned(X=X, y=y, sample_weight=sample_weight)
        self._matches_by_name = _has_names(X)
        X, is_event = self._table(X, reset=True), self._learn_classes(y)
        options = Options.parse(stated_options(self) | {"weights": _weights(sample_weight)})
        dataset = self._labelled(prepare(X, is_event, options))
        result = self._select(X, is_event, canonical(dataset), options, **extra)
        self._adopt(replace(result, problem=replace(result.problem, dataset=dataset)))
        return self

    @property
    def result_(self) -> Result:
        """The whole result, which holds the training rows."""
        check_is_fitted(self)
        if "_result" not in vars(self):
            raise AttributeError(
                "A pickled or copied estimator leaves `result_` behind, since that holds the "
                "training rows. Pickle `result_` itself to keep it."
            )
        return self._result

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of `classes_[1]`."""
        check_is_fitted(self)
        table = self._columns_read(self._table(X, reset=False))
        return self.model_.log_odds(table, decimal=self.decimal, unseen=self.unseen)

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        return logistic(np.outer(self.decision_function(X), [-1, 1]))

    def predict_log_proba(self, X: Any) -> Floats:
        return -np.logaddexp(0, np.outer(self.decision_function(X), [1, -1]))

    def predict(self, X: Any) -> np.ndarray:
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(int)]

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def _table(self, X: Any, reset: bool) -> Any:
        """A frame keeps its names and types. Anything else passes scikit-learn's array checks."""
        if self._matches_by_name and _has_names(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        holds_text = self._matches_by_name or self.categorical is not None or _has_text(X)
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=["csc", "csr"],
            dtype=None if holds_text else np.float64,
            ensure_all_finite=not holds_text and self.missing == "error",
        )

    def _columns_read(self, X: Any) -> Any:
        """Without the columns that the model ignores, which would cost more than the scoring."""
        encoder = self.model_.encoder
        read = {*encoder.sources(), *columns_read([encoder.offset_expression])}
        kept = [j for j, name in enumerate(encoder.inputs) if name in read] or [0]
        if _has_names(X):
            return _safe_indexing(X, kept, axis=1) if hasattr(self, "feature_names_in_") else X
        x = X[:, kept].toarray() if issparse(X) else X[:, kept]
        return {encoder.inputs[j]: column for j, column in zip(kept, x.T, strict=True)}

    def _learn_classes(self, y: Any) -> Bools:
        if y is None:
            raise InputError("Fitting requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(
                f"Only binary classification is supported, but y has {found}: "
                f"{listed(self.classes_.tolist())}."
            )
        return y == self.classes_[1]

    def _labelled(self, dataset: Dataset) -> Dataset:
        """The dataset with the user's labels, for the summary and a saved model to show."""
        assert dataset.encoder is not None
        labels: Any = dict(zip(("non_event", "event"), map(as_value, self.classes_), strict=True))
        return replace(dataset, encoder=replace(dataset.encoder, **labels), **labels)

    def _adopt(self, result: Result) -> None:
        data = result.problem.dataset
        assert data.encoder is not None
        self._result, self.model_ = result, result.model
        self.selected_, self.status_ = result.selected, result.status
        self.coef_names_ = np.array(data.column_names, object)
        self.coef_ = np.array([[result.coef.get(name, 0.0) for name in data.column_names]])
        self.intercept_ = np.array([result.intercept])
        used = set(data.encoder.sources(result.selected))
        self.support_ = np.array([name in used for name in data.encoder.inputs])
        if result.status != "optimal":
            warnings.warn(
                f"The subset is not proven best: the status is {result.status!r}, with a gap of "
                f"{result.gap:.2%}. Allow more time, or lower k.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model travels, and must not take its training rows along."""
        return {name: value for name, value in super().__getstate__().items() if name != "_result"}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _weights(given: Any) -> np.ndarray | None:
    weights = None if given is None else np.asarray(given)
    if weights is not None and not weights.any():
        raise InputError("Every sample weight is zero, so there are no rows to fit.")
    return weights


def _has_names(X: Any) -> bool:
    return hasattr(X, "columns")


def _has_text(X: Any) -> bool:
    if issparse(X):
        return False
    array = np.asarray(X)
    is_mixed = array.dtype == object and any(isinstance(cell, str) for cell in array.flat)
    return is_mixed or array.dtype.kind == "U"
