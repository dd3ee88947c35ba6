"""What both estimators share: checking input, and predicting with the subset that was chosen."""

import warnings
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from exactlogit.analysis.deadline import Deadline
from exactlogit.api.keywords import EstimatorKeywords, immutable_default
from exactlogit.api.options import Options
from exactlogit.api.result import Result, warn_of
from exactlogit.api.samples import canonical
from exactlogit.api.select import state_problem
from exactlogit.arrays import Bools, Floats, logistic
from exactlogit.data.dataset import Dataset
from exactlogit.data.encoding.expressions import columns_read
from exactlogit.data.encoding.labels import is_a_guess
from exactlogit.data.encoding.sources import match_levels
from exactlogit.data.prepare import prepare
from exactlogit.data.reading.columns import as_value
from exactlogit.data.reading.frames import require_aligned
from exactlogit.errors import InputError, listed
from exactlogit.numerics.loss import row_loss
from exactlogit.problem.problem import Problem
from exactlogit.runtime.memory import memory_errors_explained

Unseen = Literal["error", "reference"]
PARAMETERS = ("k", *EstimatorKeywords.__annotations__)  # those that are options of `select`


class SubsetClassifier(ClassifierMixin, SelectorMixin, BaseEstimator):
    """A binary classifier, and a selector of the columns that its model reads."""

    @abstractmethod
    def _select(
        self, X: Any, y: Any, whole: Problem, options: Options, deadline: Deadline
    ) -> Result:
        """Choose a model for the problem, which was stated on X and y."""

    def _store(self, given: Mapping[str, Any]) -> None:
        """Keep the values as they are. `fit` validates them."""
        for name in given.keys() - PARAMETERS:
            raise TypeError(f"{type(self).__name__} has no parameter {name!r}.")
        for name in PARAMETERS:
            setattr(self, name, given.get(name, immutable_default(Options, name)))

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
        given = {name: getattr(self, name) for name in PARAMETERS}
        stated = {name: value for name, value in given.items() if value is not None}
        options = Options.parse(stated | {"weights": _weights(sample_weight)})
        deadline = Deadline.after(options.time_limit)
        with memory_errors_explained():
            X, y = self._table(X, reset=True), self._learn_classes(y)
            if options.event is None:
                options = options.model_copy(update={"event": self.classes_[1]})
            dataset = self._labelled(prepare(X, y, options))
            whole = state_problem(canonical(dataset), options)
            result = self._select(X, y, whole, options, deadline, **extra)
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
        return self._sign * self.model_.log_odds(table, decimal=self.decimal, unseen=self.unseen)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, with a column for each of `classes_`."""
        return logistic(np.outer(self.decision_function(X), [-1, 1]))

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`, which stay finite where that rounds to 0."""
        return -row_loss(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """The likelier label of each row."""
        is_event = self.decision_function(X) > 0
        return self.classes_[is_event.astype(int)]

    def transform(self, X: Any) -> Any:
        """The columns that the model reads. What the other columns of a frame hold is ignored."""
        check_is_fitted(self)
        if hasattr(X, "iloc") and X.shape[1] == len(self.support_):
            X = X.copy(deep=False)
            for position in np.flatnonzero(~self.support_):
                X.isetitem(position, np.zeros(len(X), np.int8))
        with config_context(assume_finite=_has_names(X) or self._leaves_out_columns):
            return super().transform(X)

    @property
    def _leaves_out_columns(self) -> bool:
        """If so, gaps are refused only in the columns that are used, by whatever reads them."""
        return any(given is not None for given in (self.columns, self.drop, self.formula))

    @property
    def _sign(self) -> int:
        """scikit-learn's log-odds are those of `classes_[1]`, whichever label is the event."""
        return 1 if self.model_.event == as_value(self.classes_[1]) else -1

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
            ensure_all_finite=self.missing == "error"
            and not (holds_text or self._leaves_out_columns),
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

    def _learn_classes(self, y: Any) -> np.ndarray:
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
        return y

    def _labelled(self, dataset: Dataset) -> Dataset:
        """The dataset with the labels as they were given, and who made one of them the event."""
        assert dataset.encoder is not None
        classes = [as_value(label) for label in self.classes_]
        if self.event is not None and match_levels([self.event], classes) == [0]:
            classes.reverse()
        labels: Any = dict(zip(("non_event", "event"), classes, strict=True))
        guessed = self.event is None and is_a_guess(
            dataset.encoder.event, dataset.encoder.non_event
        )
        encoder = replace(dataset.encoder, **labels)
        return replace(dataset, encoder=encoder, event_is_a_guess=guessed, **labels)

    def _adopt(self, result: Result) -> None:
        data = result.problem.dataset
        assert data.encoder is not None
        self._result, self.model_ = result, result.model
        self.selected_, self.status_ = result.selected, result.status
        entries = _coefficients(data, result.coef)
        self.coef_names_ = np.array([name for name, _ in entries], object)
        self.coef_ = self._sign * np.array([[value for _, value in entries]]) + 0.0
        self.intercept_ = self._sign * np.array([result.intercept])
        used = set(data.encoder.sources(result.selected))
        self.support_ = np.array([name in used for name in data.encoder.inputs])
        warn_of(result.warnings, stacklevel=5)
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


def _coefficients(data: Dataset, coef: dict[str, float]) -> list[tuple[str, float]]:
    """In the order of X's columns, with 0 for one that is no candidate. Other terms follow."""
    assert data.encoder is not None
    columns = {variable.name: variable.columns for variable in data.variables}
    names = dict.fromkeys([*data.encoder.inputs, *columns])
    return [
        (column, coef.get(column, 0.0)) for name in names for column in columns.get(name, [name])
    ]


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
